"""Renders and jobs on Dask workers, which must see this machine's folders under the same paths."""

import logging
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import Any

from distributed import Client, KilledWorker, Status, as_completed, get_worker

from cubesplat.errors import CubeSplatError
from eval.cores import own_cores
from eval.job import Task, perform
from eval.launcher import Launcher
from eval.renders import Render
from eval.workers import Machine, OnNote, Progress, this_machine

_CONNECT_SECONDS = 10
_ended: set[str] = set()  # in a worker, the commands whose work is no longer wanted


class Cluster:
    def __init__(self, address: str, progress: Progress, on_note: OnNote) -> None:
        self._progress, self._on_note, self._command = progress, on_note, uuid.uuid4().hex
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # its tracebacks say no more than our errors
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise CubeSplatError(
                f"no Dask scheduler answers at '{address}': give its address, such as tcp://node1:8786"
            ) from None
        if not self._client.nthreads():
            on_note(f"Waiting for a worker to join {address}.")

    def machine(self, device: str) -> Machine:
        return self._client.submit(this_machine, device, pure=False).result()

    def render(self, renders: list[Render]) -> None:
        failures = []
        for render, failure in self._each("rendering", _render, [render.absolute() for render in renders]):
            failures += [f"{render.folder.name}: {failure}"] if failure else []
        for failure in failures[1:]:
            self._on_note(failure)
        if failures:
            raise CubeSplatError(failures[0])

    def perform(self, tasks: list[Task], on_done: Callable[[Task, str | None], None]) -> None:
        for task, failure in self._each("jobs", _perform, tasks):
            on_done(task, failure)

    def close(self) -> None:
        """Dask cannot stop a task that has begun, so the tasks watch for this."""
        with self._client, suppress(OSError):
            if self._client.status == "running":
                self._client.run(_end, self._command, on_error="ignore")

    def _each(self, title: str, function: Callable[[Any, str], Any], items: list[Any]) -> Iterator[tuple[Any, Any]]:
        """Each item with its failure or None, as they end. Dask gives a dead worker's task to another."""
        if not items:
            return
        futures = {self._client.submit(function, item, self._command, pure=False): item for item in items}
        advance = self._progress(title)
        advance(0, len(items))
        for done, future in enumerate(as_completed(futures, loop=self._client.loop), 1):
            if future.cancelled():
                raise CubeSplatError("the scheduler has gone: finished work is kept, so run the same command again")
            try:
                failure = future.result()
            except KilledWorker:
                failure = "each worker that took it died, perhaps for lack of memory"
            except (CubeSplatError, OSError) as error:
                failure = str(error)
            yield futures[future], failure
            advance(done, len(items))


def _end(command: str) -> None:
    _ended.add(command)


def _is_unwanted(command: str) -> bool:
    return command in _ended or get_worker().status in (Status.closing, Status.closed)


def _render(render: Render, command: str) -> None:
    def stop_if_ended(*_: object) -> None:
        if _is_unwanted(command):
            raise CubeSplatError("interrupted")

    with own_cores():
        render.make(stop_if_ended, stop_if_ended)


def _perform(task: Task, command: str) -> str | None:
    if not task.request.source.exists():
        raise CubeSplatError(f"a worker cannot see {task.request.source}: use a file system that all workers share")
    if (hardware := this_machine(task.request.device).hardware) != task.hardware:
        raise CubeSplatError(f"a worker has {hardware}, not {task.hardware}: use workers of one kind")
    with closing(Launcher(print, lambda: _is_unwanted(command))) as launcher:
        return perform(task, launcher, lambda done, total: None)
