"""Splats to the tiles they touch. An entry is one such pair; a chunk's entries are contiguous, and in order of tile."""

import numpy as np

from cubesplat.kernels.jit import inlined, kernel
from cubesplat.kernels.threads import tasks


@inlined
def _span(splats: np.ndarray, i: int, column: int) -> range:
    return range(np.int32(splats[i, column]), np.int32(splats[i, column + 1]))


@kernel
def enter(
    counter: np.ndarray,
    splats: np.ndarray,  # [chunks · chunk_size, 16]
    counts: np.ndarray,  # [chunks]
    chunk_size: int,
    across: int,
    firsts: np.ndarray,  # [chunks + 1], each chunk's first entry
    starts: np.ndarray,  # out [chunks, tiles + 1], and its first in each tile
    entries: np.ndarray,  # out [entries, 2], the first column: the splat of each
) -> None:
    for chunk in tasks(counter, len(counts)):
        # A tile's cursor ends up at the next tile's start, so it is kept one place on.
        cursors, first, entry = starts[chunk], chunk * chunk_size, firsts[chunk]
        cursors[:] = 0
        for i in range(first, first + counts[chunk]):
            for row in _span(splats, np.uint64(i), 12):
                for column in _span(splats, np.uint64(i), 10):
                    cursors[np.uint64(row * across + column + 1)] += 1
        for tile in range(len(cursors)):
            cursors[tile], entry = entry, entry + cursors[tile]
        for i in range(first, first + counts[chunk]):
            for row in _span(splats, np.uint64(i), 12):
                for column in _span(splats, np.uint64(i), 10):
                    at = np.uint64(row * across + column + 1)
                    entries[cursors[at], 0] = i
                    cursors[at] += 1
