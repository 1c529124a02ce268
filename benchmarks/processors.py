"""The same work on one thread, and without AVX-512. Each setting gets a new process and runs of its own."""

import platform
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.rasterizer import Views
from benchmarks.stereo import last_depth
from benchmarks.subject import Subject
from benchmarks.table import Row
from benchmarks.timing import best, in_new_process
from cubesplat.cameras.rig import CUBE, Rig
from cubesplat.kernels.threads import THREADS
from cubesplat.sequences.sequence import open_sequence
from cubesplat.slam.gauss_newton import GaussNewtonTracker

_COUNTS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
ONE_THREAD = dict.fromkeys(_COUNTS, "1")
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}  # no list of features leaves that processor's own

Timings = dict[str, tuple[float | None, str]]  # seconds and notes


def _work(source: Path, few: int) -> Timings:
    with TemporaryDirectory() as folder:
        subject = Subject(open_sequence(source, stop=few), Path(folder))
        run, (*_, previous, last) = subject.run(), subject.keyframes
        timings: Timings = {f"`{run.record.method}`, the first {few} frames": (run.seconds, run.quality)}
        guess = (previous.camera_from_world, last.camera_from_world)
        for name, faces in {"one face": ("front",), "six faces": tuple(CUBE)}.items():
            rig = Rig.of(faces, subject.size)
            views = Views(subject, subject.stored.map.gaussians, rig)
            timings[f"Rendering, {name}"] = best(views.render), ""
            timings[f"A mapping step, {name}"] = best(views.step), ""
            timings[f"Tracking, {name}"] = best(GaussNewtonTracker(rig, 100), views.splats, last.faces, *guess), ""
            timings[f"Stereo, {name}"] = best(last_depth(subject, rig)), ""
    return timings


@cache
def _as_it_is(source: Path, few: int) -> Timings:
    return in_new_process({}, _work, source, few)


def _held_back(subject: Subject, environment: Mapping[str, str], how: str, beside: str) -> Iterator[Row]:
    arguments = subject.sequence.source, subject.few
    held, free = in_new_process(environment, _work, *arguments), _as_it_is(*arguments)
    for what, (seconds, notes) in held.items():
        yield Row(f"{what}, {how}", seconds, beside, free[what][0], notes and f"{notes}, beside {free[what][1]}")


def threads(subject: Subject) -> Iterator[Row]:
    return _held_back(subject, ONE_THREAD, "on one thread", f"on {THREADS}")


def avx2(subject: Subject) -> Iterator[Row]:
    if platform.machine() == "x86_64":
        yield from _held_back(subject, AVX2, "with AVX2", "with all that the processor has")
