"""One job of the benchmark: a run and then its scores, each in a process of its own, and the record of how it ended."""

from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from cubesplat.errors import CubeSplatError
from cubesplat.files import write_json
from cubesplat.progress import OnFrame
from cubesplat.runs.record import MAP, TRAJECTORY, Work, read_record
from cubesplat.sequences.sequence import Sequence
from eval.fingerprint import is_scored
from eval.fork_server import Request
from eval.launcher import Launcher
from eval.scores import read_metrics

OUTCOME = "job.json"

Need = Literal["run", "score", "nothing"]


class Outcome(BaseModel):
    """`job.json`. A job that was cut off before its run ended has none."""

    work: Work
    hardware: str
    failure: str | None  # a crash or a timeout. A lost track is in the run's own record
    lasting: bool  # whether the same work would end the same way
    timeout: float | None  # the limit, if the run hit it
    seconds: float  # the whole process
    peak_memory_bytes: int


class Task(NamedTuple):
    name: str  # its folder under the results
    request: Request
    hardware: str
    need: Need


def read_outcome(folder: Path) -> Outcome | None:
    try:
        return Outcome.model_validate_json((folder / OUTCOME).read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def assess(task: Task, sequence: Sequence, retry: bool) -> tuple[Need, str | None]:
    """What the task's folder still needs, and if it needs nothing, why its cell has failed."""
    folder, work = task.request.folder, Work(**task.request.work)
    outcome = read_outcome(folder)
    if not outcome or not outcome.lasting or (outcome.work, outcome.hardware) != (work, task.hardware):
        return "run", None
    if outcome.timeout and outcome.timeout < task.request.timeout:
        return "run", None
    failure = outcome.failure
    if not failure:
        if not _holds(folder, work):
            return "run", None
        if not is_scored(folder, sequence):
            return "score", None
        failure = _verdict(folder)
    return ("run", None) if failure and retry else ("nothing", failure)


def perform(task: Task, launcher: Launcher, on_frame: OnFrame) -> str | None:
    """Do what the task needs, and return why its cell has failed."""
    request, folder = task.request, task.request.folder
    if task.need == "run":
        (folder / OUTCOME).unlink(missing_ok=True)
        ending = launcher.call("run", request, on_frame)
        write_json(folder / OUTCOME, {"work": request.work, "hardware": task.hardware, **ending._asdict()})
        if ending.failure:
            return ending.failure
    if failure := launcher.call("score", request, on_frame).failure:
        return f"scoring failed: {failure}"
    return _verdict(folder)


def lacks_map(folder: Path) -> bool:
    """Whether a stored run's map is gone, as in a clone of committed results."""
    return read_record(folder).gaussians > 0 and not (folder / MAP).exists()


def _holds(folder: Path, work: Work) -> bool:
    try:
        return read_record(folder).did(work) and (folder / TRAJECTORY).exists()
    except CubeSplatError:
        return False


def _verdict(folder: Path) -> str | None:
    metrics = read_metrics(folder)
    return None if metrics.status == "ok" else metrics.reason or metrics.status
