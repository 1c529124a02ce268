"""Cost at ten times the frames, the Gaussians and the pixels. A ratio of ten means that cost grows as the work does."""

from collections.abc import Iterator

import numpy as np

from benchmarks.rasterizer import Views
from benchmarks.runs import side_by_side
from benchmarks.subject import Subject
from benchmarks.table import Row
from benchmarks.timing import best
from cubesplat.methods import METHODS
from cubesplat.splatting.gaussians import MEAN, Gaussians

TIMES = 10


def frames(subject: Subject) -> Iterator[Row]:
    whole, tenth = len(subject.sequence), len(subject.sequence) // TIMES
    for name in METHODS:
        long, short = subject.run(name), subject.run(name, tenth)
        row = side_by_side(f"`{name}`, {whole} frames", long, f"the first {tenth}", short)
        keyframes = " and ".join(str(len(run.record.keyframes)) for run in (long, short))
        yield row._replace(notes=f"{row.notes}; {keyframes} keyframes")


def gaussians(subject: Subject) -> Iterator[Row]:
    real = subject.stored.map.gaussians
    rows = real.rows.repeat(TIMES, axis=0)  # each copy moves by about its own size, so all are drawn
    rows[:, MEAN] += np.random.default_rng(0).normal(
        0, real.scales.mean(axis=1, keepdims=True).repeat(TIMES, axis=0), (len(rows), 3)
    )
    many, few = Views(subject, Gaussians(rows)), Views(subject, real)
    for name, call in {"Rendering": Views.render, "A mapping step on": Views.step}.items():
        yield Row(f"{name} six faces, {len(rows):,} Gaussians", best(call, many), f"{len(real):,}", best(call, few))


def pixels(subject: Subject) -> Iterator[Row]:
    size = max(16 * round(subject.size / 16 / TIMES**0.5), 64)
    beside = f"{size}², 1/{(subject.size / size) ** 2:.1f} of the pixels"
    for name in METHODS:
        yield side_by_side(
            f"`{name}`, {subject.size}² faces", subject.run(name), beside, subject.run(name, face_size=size)
        )
