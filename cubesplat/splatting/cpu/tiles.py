"""Splats to the tiles they touch, and their sums back. A tile's entries are contiguous, so it blends in cache."""

import numpy as np

from cubesplat.kernels import simd
from cubesplat.kernels.jit import inlined, kernel
from cubesplat.kernels.simd import LANES
from cubesplat.kernels.threads import tasks

COUNT, SCATTER, GATHER = range(3)


@inlined
def _tile_range(first_block: float, end_block: float, per_block: float) -> range:
    return range(int(first_block * per_block), int((end_block - 1) * per_block) + 1)


@kernel
def walk(
    counter: np.ndarray,
    action: int,
    splats: np.ndarray,  # [chunks · chunk_size, 16]
    counts: np.ndarray,  # [chunks]
    chunk_size: int,
    blocks: int,  # along a tile, a power of two
    cursors: np.ndarray,  # [chunks, tiles, tiles], advanced once for each entry
    entries: np.ndarray,  # [entries, 16]
) -> None:
    """Visit every (splat, tile) pair in one fixed order: to count them, to copy the splat, or to add its sums."""
    for chunk in tasks(counter, len(counts)):
        for i in range(chunk * chunk_size, chunk * chunk_size + counts[chunk]):
            sums = simd.broadcast(0.0)
            for row in _tile_range(splats[i, 12], splats[i, 13], 1 / blocks):
                for column in _tile_range(splats[i, 10], splats[i, 11], 1 / blocks):
                    entry = cursors[chunk, row, column]
                    cursors[chunk, row, column] = entry + 1
                    if action == SCATTER:
                        simd.store(entries, entry * LANES, simd.load(splats, i * LANES))
                    elif action == GATHER:
                        sums += simd.load(entries, entry * LANES)
            if action == GATHER:
                simd.store(splats, i * LANES, sums)
