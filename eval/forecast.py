"""What a benchmark would do, and about how long it would take."""

from pathlib import Path
from statistics import median
from typing import NamedTuple

import synpano
from cubesplat.errors import CubeSplatError
from cubesplat.kernels.threads import THREADS
from cubesplat.runs.record import Record, read_record
from eval.job import Need
from eval.matrix import RUNS, Matrix, Run
from eval.renders import Render

# Until a method has a stored run: core-seconds a frame with 128² faces, a rough guess for the classroom.
_FIRST_GUESS = {"cube-splat": 0.07, "cube-splat-plus": 0.09, "photo-slam": 0.12, "monogs": 0.26, "s3po-gs": 0.25}
_OTHER_METHOD = 0.5
_SCORING_SECONDS = 0.01  # a frame with 128² faces


class Step(NamedTuple):
    action: str
    what: str
    seconds: float
    basis: str


def forecast(out: Path, renders: list[Render], matrix: Matrix, needs: dict[str, Need]) -> str:
    records = _stored_records(out)
    steps = [Step("render", str(each.folder), synpano.estimate(**each.options).seconds, "") for each in renders]
    for folder, run in matrix.runs.items():
        frames, face_size = run.column.extent
        scoring = _SCORING_SECONDS * _amount(frames, face_size)
        if needs[folder] == "run":
            seconds, basis = _run_seconds(run, records)
            steps.append(Step("run", folder.removeprefix(f"{RUNS}/"), seconds + scoring, basis))
        elif needs[folder] == "score":
            steps.append(Step("score", folder.removeprefix(f"{RUNS}/"), scoring, ""))
    width = max((len(step.what) for step in steps), default=0)
    lines = [f"{step.action:7}{step.what:{width}}  {_clock(step.seconds)}  {step.basis}".rstrip() for step in steps]
    counts = {need: list(needs.values()).count(need) for need in ("run", "score", "nothing")}
    return "\n".join(
        [
            *lines,
            f"{len(renders)} to render, {counts['run']} to run, {counts['score']} to score, {counts['nothing']} done: "
            f"about {_clock(sum(step.seconds for step in steps))} on one machine, LPIPS aside",
        ]
    )


def _stored_records(out: Path) -> list[Record]:
    records = []
    for folder in out.glob(f"{RUNS}/*/*/"):
        try:
            records.append(read_record(folder))
        except CubeSplatError:
            continue
    return [record for record in records if record.status == "ok"]


def _run_seconds(run: Run, records: list[Record]) -> tuple[float, str]:
    """From the stored runs of its method with the nearest settings, scaled by frames and pixels."""
    (frames, face_size), method = run.column.extent, run.row.method
    config = method.defaults.updated(run.changes).model_dump()
    face_size, _ = config.pop("face_size") or face_size, config.pop("seed")
    amount = _amount(frames, face_size)

    def distance(record: Record) -> tuple[int, bool]:
        differences = sum(record.config.get(key) != value for key, value in config.items())
        return differences, record.sequence_hash != run.column.facts["sequence_hash"]

    own = [record for record in records if record.method == method.name]
    if not own:
        return amount * _FIRST_GUESS.get(method.name, _OTHER_METHOD) / min(THREADS, 8), "a guess"
    least = min(map(distance, own))
    nearest = [record for record in own if distance(record) == least]
    rate = median(
        record.seconds / _amount(record.frames, record.config.get("face_size") or face_size) for record in nearest
    )
    return amount * rate, "from stored runs"


def _amount(frames: int, face_size: int) -> float:
    return frames * (face_size / 128) ** 2


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
