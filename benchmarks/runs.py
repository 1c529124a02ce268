"""Whole runs, each with its accuracy beside its time."""

from collections import Counter
from collections.abc import Iterator

from benchmarks.subject import Scored, Subject
from benchmarks.table import Row
from cubesplat.methods import CUBE_SPLAT, METHODS

BASELINES = ("monogs", "photo-slam", "s3po-gs")
STAGES = 5  # how many of the dearest are named


def side_by_side(what: str, ours: Scored, beside: str, peer: Scored) -> Row:
    return Row(what, ours.seconds, beside, peer.seconds, f"{ours.quality}, beside {peer.quality}")


def methods(subject: Subject) -> Iterator[Row]:
    for name in METHODS:
        ours = subject.run(name)
        row = side_by_side(f"`{name}`, poses and map", ours, "COLMAP, poses alone", subject.run("colmap"))
        stages = Counter(ours.record.stage_seconds).most_common(STAGES)
        shares = ", ".join(f"{stage} {seconds / ours.record.seconds:.0%}" for stage, seconds in stages)
        yield row._replace(notes=f"{row.notes}; {shares}")


def tracking(subject: Subject) -> Iterator[Row]:
    runs = subject.run(CUBE_SPLAT.name, subject.few), subject.run(CUBE_SPLAT.name, subject.few, tracker="adam")
    yield side_by_side(f"`{CUBE_SPLAT.name}`, the first {subject.few} frames", runs[0], "`tracker=adam`", runs[1])
    records = [run.record for run in runs]
    if all(calls := [record.counts.get("tracker_calls", 0) for record in records]):
        ours, adam = (record.stage_seconds["tracking"] / count for record, count in zip(records, calls, strict=True))
        work = [
            ", ".join(f"{record.counts[f'tracking_{name}'] / count:.1f} {name}" for name in ("iterations", "renders"))
            for record, count in zip(records, calls, strict=True)
        ]
        yield Row("Tracking a frame", ours, "the Adam tracker", adam, f"{', beside '.join(work)}; {calls[0]} frames")


def baselines(subject: Subject) -> Iterator[Row]:
    ours = subject.run(CUBE_SPLAT.name, subject.few)
    for name in BASELINES:
        what = f"`{name}` on one face, the first {subject.few} frames"
        yield side_by_side(what, subject.run(name, subject.few), f"`{CUBE_SPLAT.name}` on four", ours)
