"""The benchmark: every method on every sequence, by one protocol. Finished runs are reused."""

from pathlib import Path

from cubesplat.errors import CubeSplatError
from cubesplat.files import sole_writer
from cubesplat.runs.method import Method
from cubesplat.runs.record import RECORD, read_record
from cubesplat.runs.runner import Job
from cubesplat.sequences.sequence import Sequence
from eval.datasets import Progress
from eval.job import run_apart
from eval.protocol import HOLD_OUT, evaluate
from eval.table import Row, write_csv


def bench(
    methods: list[Method], sequences: dict[str, Sequence], out: Path, device: str, overwrite: bool, progress: Progress
) -> list[Row]:
    """Keep each run in `out/runs/SEQUENCE/METHOD`, and this call's rows in `out/runs.csv`."""
    jobs = {
        out / "runs" / name / method.name: Job(sequence, method, {}, HOLD_OUT, device)
        for name, sequence in sequences.items()
        for method in methods
    }
    with sole_writer(out):
        if not overwrite:
            for folder, job in jobs.items():
                _refuse_other_data(folder, job)
        rows = [_row(job, folder, overwrite, progress) for folder, job in jobs.items()]
        write_csv(out / "runs.csv", rows)
    return rows


def _refuse_other_data(folder: Path, job: Job) -> None:
    if (folder / RECORD).exists() and read_record(folder).sequence_hash != job.sequence.content_hash:
        raise CubeSplatError(f"{folder} holds a run on other frames: choose another --out, or use --overwrite")


def _row(job: Job, folder: Path, overwrite: bool, progress: Progress) -> Row:
    name = folder.parent.name
    try:
        earlier = read_record(folder) if (folder / RECORD).exists() and not overwrite else None
        if not (earlier and earlier.did(job.work()) and earlier.status == "ok"):
            run_apart(job, folder, progress(f"{job.method.name} on {name}"))
        metrics = evaluate(folder, job.sequence)
    except CubeSplatError as error:
        return Row(name, job.method.label, "failed", str(error))
    if metrics.status != "ok":  # a run that fails must never outscore one that finishes
        return Row(name, job.method.label, "failed", metrics.reason)
    return Row(name, job.method.label, "ok", None, metrics.ate_rmse, metrics.psnr, metrics.ssim, metrics.fps)
