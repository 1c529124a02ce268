"""What a new process waits for: its imports, and on a machine's first run, the compiler."""

from collections.abc import Iterator
from tempfile import TemporaryDirectory

from benchmarks.subject import Subject
from benchmarks.table import Row
from benchmarks.timing import best, cubesplat, once, python

_LIBRARIES = "import cv2, numpy, numba; numba.njit(lambda: 0)()"
_FIRST_POSE = """
import sys, cubesplat
sequence = cubesplat.open_sequence(sys.argv[1])
cubesplat.Slam(sequence.camera, device="cpu").process(sequence.read(0))
"""


def commands(_: Subject) -> Iterator[Row]:
    bare = best(python, "")
    yield Row("`cubesplat --help`", best(cubesplat, "--help"), "a bare interpreter", bare)
    yield Row("`import cubesplat`", best(python, "import cubesplat"), "a bare interpreter", bare)


def first_pose(subject: Subject) -> Iterator[Row]:
    seconds, floor = best(python, _FIRST_POSE, subject.sequence.source), best(python, _LIBRARIES)
    yield Row("From launch to the first pose", seconds, "starting NumPy, OpenCV and numba", floor, "a warm cache")


def compilation(subject: Subject) -> Iterator[Row]:
    with TemporaryDirectory() as cache:
        cold, warm = (once(python, _FIRST_POSE, subject.sequence.source, NUMBA_CACHE_DIR=cache) for _ in range(2))
    yield Row("The first pose with an empty kernel cache", cold, "the same with that cache filled", warm)
