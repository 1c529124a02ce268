"""Whole runs, each with its accuracy beside its time."""

from collections.abc import Iterator

from benchmarks.subject import Scored, Subject
from benchmarks.table import Row
from cubesplat.methods import CUBE_SPLAT, METHODS

BASELINES = ("monogs", "photo-slam", "s3po-gs")


def side_by_side(what: str, ours: Scored, beside: str, peer: Scored) -> Row:
    return Row(what, ours.seconds, beside, peer.seconds, f"{ours.quality}, beside {peer.quality}")


def methods(subject: Subject) -> Iterator[Row]:
    for name in METHODS:
        ours = subject.run(name)
        yield side_by_side(f"`{name}`, poses and map", ours, "COLMAP, poses alone", subject.run("colmap"))


def stages(subject: Subject) -> Iterator[Row]:
    """Where the default method's time goes."""
    record = subject.stored.record
    for stage, seconds in sorted(record.stage_seconds.items(), key=lambda item: -item[1]):
        share = f"{seconds / record.seconds:.0%} of it"
        yield Row(f"`{record.method}`: {stage}", seconds, "the whole run", record.seconds, share)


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
