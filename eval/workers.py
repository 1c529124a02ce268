"""Where renders and jobs are done: on this machine, or through a Dask scheduler."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import TYPE_CHECKING, NamedTuple, Protocol

from cubesplat.progress import OnFrame
from eval.cores import own_cores
from eval.renders import Render

if TYPE_CHECKING:
    from eval.job import Task

Progress = Callable[[str], OnFrame]  # starts a bar with a title
OnNote = Callable[[str], None]


class Machine(NamedTuple):
    device: str
    hardware: str
    why_cpu: str | None


def this_machine(device: str) -> Machine:
    from cubesplat.runs.provenance import hardware
    from cubesplat.splatting.devices import choose_device

    device, why_cpu = choose_device(device)
    return Machine(device, hardware(device), why_cpu)


class Workers(Protocol):
    def machine(self, device: str) -> Machine: ...

    def render(self, renders: list[Render]) -> None: ...

    def perform(self, tasks: list["Task"], on_done: Callable[["Task", str | None], None]) -> None:
        """`on_done` gets each task as it ends, with the reason if it failed."""


class Local:
    def __init__(self, progress: Progress, on_note: OnNote) -> None:
        self._progress, self._on_note = progress, on_note

    def machine(self, device: str) -> Machine:
        return this_machine(device)

    def render(self, renders: list[Render]) -> None:
        for render in renders:
            with own_cores(self._on_note) if render.for_benchmark else nullcontext():
                render.make(self._progress(f"rendering {render.folder.name}"), self._on_note)

    def perform(self, tasks: list["Task"], on_done: Callable[["Task", str | None], None]) -> None:
        from eval.job import perform
        from eval.launcher import Launcher

        with closing(Launcher(self._on_note)) as launcher:
            for task in tasks:
                on_done(task, perform(task, launcher, self._progress(task.name)))


@contextmanager
def open_workers(scheduler: str | None, progress: Progress, on_note: OnNote) -> Iterator[Workers]:
    if scheduler is None:
        yield Local(progress, on_note)
        return
    from eval.cluster import Cluster

    with closing(Cluster(scheduler, progress, on_note)) as cluster:
        yield cluster
