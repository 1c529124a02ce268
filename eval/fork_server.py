"""A process that loads one method once and then forks for each job, so that no job pays for imports or kernels.

It has a session of its own and watches its connection: whatever kills the caller, the job and its locks go too.
Nothing heavy is imported before the cores are its own.
"""

import gc
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn

from cubesplat.errors import CubeSplatError
from cubesplat.progress import OnFrame
from eval.cores import own_cores

LOG = "job.log"
_FROM_OUTSIDE = (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)

Stage = Literal["run", "score"]


class Request(NamedTuple):
    folder: Path
    working_folder: Path  # that relative paths start from
    source: Path
    options: dict[str, Any]
    method: str
    settings: dict[str, Any]
    device: str
    timeout: float
    work: dict[str, Any]  # as the caller sees it


class Ending(NamedTuple):
    failure: str | None
    lasting: bool
    timeout: float | None = None
    seconds: float = 0
    peak_memory_bytes: int = 0


class _OtherWorkError(CubeSplatError):
    """The job's process and its caller disagree, which says nothing of the work itself."""


INTERRUPTED = Ending("interrupted: run the same command again", lasting=False)


def serve(caller: Connection) -> None:
    """Answer each `(stage, request)` with any notes, the job's process id, its `(done, total)`s, and an `Ending`."""
    stages = None
    with suppress(EOFError, ConnectionError):
        while True:
            stage, request = caller.recv()
            with own_cores(caller.send):
                if caller.poll():  # it left during the wait, and its job may be another's by now
                    return
                os.chdir(request.working_folder)
                _log_to(request.folder / LOG, "w" if stage == "run" else "a")
                stages = stages or _load(request.method)
                ending = _supervise(stages[stage], request, caller)
            caller.send(ending)


def _log_to(path: Path, mode: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode) as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)


def _load(method_name: str) -> dict[Stage, Callable[[Request, OnFrame], None]]:
    import cv2
    from PIL import Image

    from baselines import find_method
    from cubesplat.runs.code_hash import code_hash
    from cubesplat.runs.job import Job
    from cubesplat.runs.runner import run
    from cubesplat.runs.warmup import warm_up
    from cubesplat.sequences.sequence import open_sequence
    from eval.protocol import evaluate
    from eval.scores import HOLD_OUT

    method, threads = find_method(method_name), cv2.getNumThreads()
    code_hash(method)  # cached now, so that it is of the code that was loaded
    cv2.setNumThreads(0)  # its threads would not survive a fork
    os.register_at_fork(after_in_child=lambda: cv2.setNumThreads(threads))
    warm_up(method, method.defaults, "cpu")  # nor would CUDA
    Image.init()
    gc.freeze()  # or each job's collector would copy every page

    def run_job(request: Request, on_frame: OnFrame) -> None:
        job = Job(open_sequence(request.source, **request.options), method, request.settings, HOLD_OUT, request.device)
        if job.work().model_dump() != request.work:
            raise _OtherWorkError("the job sees other code or frames than its command did: run the command again")
        record = run(job, request.folder, overwrite=True, on_frame=on_frame, resume=False)  # timed in one sitting
        if (record.reason or "").startswith("interrupted"):
            raise KeyboardInterrupt

    def score(request: Request, _: OnFrame) -> None:
        evaluate(request.folder, open_sequence(request.source, **request.options))

    return {"run": run_job, "score": score}


def _supervise(stage: Callable[[Request, OnFrame], None], request: Request, caller: Connection) -> Ending:
    (reports, reporter), start = Pipe(duplex=False), time.monotonic()
    if not (job := os.fork()):
        caller.close()
        reports.close()
        _be_job(stage, request, reporter)
    os.setpgid(job, job)  # the job does the same, so that it holds whichever goes first
    reporter.close()
    try:
        caller.send(job)
        ending = _relay(reports, caller, start, request.timeout)
    finally:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of the dead
            os.killpg(job, signal.SIGKILL)
        _, status, usage = os.wait4(job, 0)
        reports.close()
    memory = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    ending = ending or sudden_end(os.waitstatus_to_exitcode(status))
    return ending._replace(seconds=time.monotonic() - start, peak_memory_bytes=memory)


def _relay(reports: Connection, caller: Connection, start: float, timeout: float) -> Ending | None:
    """Pass the job's progress on until it ends. None if it dies without a word."""
    while (left := start + timeout - time.monotonic()) > 0:
        ready = wait([reports, caller], min(left, 3600))
        if caller in ready:
            raise EOFError
        if ready:
            try:
                report = reports.recv()
            except EOFError:
                return None
            if isinstance(report, Ending):
                return report
            caller.send(report)
    return Ending(f"timed out after {timeout:g} s: raise --timeout", lasting=True, timeout=timeout)


def sudden_end(status: int) -> Ending:
    """Of a process that gave no reason, from its exit status or its negated signal."""
    if -status in _FROM_OUTSIDE:
        return Ending(f"stopped by {signal.Signals(-status).name}, perhaps for lack of memory", lasting=False)
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return Ending(f"crashed ({cause}): see {LOG}", lasting=True)


def _be_job(stage: Callable[[Request, OnFrame], None], request: Request, reporter: Connection) -> NoReturn:
    try:
        os.setpgid(0, 0)
        stage(request, lambda done, total: reporter.send((done, total)))
        reporter.send(Ending(None, lasting=True))
    except KeyboardInterrupt:
        reporter.send(INTERRUPTED)
    except BaseException as error:
        traceback.print_exc()
        words = str(error).partition("\n")[0]
        reason = words if isinstance(error, CubeSplatError) else f"crashed ({type(error).__name__}: {words}): see {LOG}"
        reporter.send(Ending(reason, lasting=not isinstance(error, OSError | MemoryError | _OtherWorkError)))
    finally:
        os._exit(0)
