"""What a system is given of each frame."""

from collections import deque
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

import numpy as np

from cubesplat.errors import CubeSplatError
from cubesplat.kernels.threads import THREADS
from cubesplat.runs.job import Job
from cubesplat.runs.record import is_held_out
from cubesplat.sequences.truth import open_truth
from cubesplat.settings import Settings

AHEAD = min(max(THREADS // 2, 1), 4)  # frames


class Given(NamedTuple):
    image: np.ndarray
    held_out: bool
    ranges: np.ndarray | None


def takes_true_ranges(config: Settings) -> bool:
    return getattr(config, "depth", None) == "ground-truth"


class Frames:
    def __init__(self, job: Job) -> None:
        self._job, self._ranges = job, None
        if takes_true_ranges(job.config()):
            self._ranges = open_truth(job.sequence).ranges  # nothing else in a run may look for ground truth
            if self._ranges is None:
                raise CubeSplatError(f"{job.sequence.source} has no true depth: choose another --depth")

    def starting_at(self, first: int) -> Generator[Given, None, None]:
        """The next few are decoded on threads while the caller works. A video or a bag is read by one, in order."""
        sequence = self._job.sequence
        with ThreadPoolExecutor(AHEAD if sequence.paths else 1, thread_name_prefix="decoding") as threads:
            reads = (threads.submit(self._read, index) for index in range(first, len(sequence)))
            ahead = deque(islice(reads, AHEAD))
            while ahead:
                given = ahead.popleft().result()
                ahead.extend(islice(reads, 1))
                yield given

    def _read(self, index: int) -> Given:
        image, held_out = self._job.sequence.read(index), is_held_out(index, self._job.hold_out)
        return Given(image, held_out, None if self._ranges is None or held_out else self._ranges(index))
