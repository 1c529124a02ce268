"""The kernels of sweep stereo on one face. The lanes of a vector are hypotheses of inverse range."""

import numpy as np

from cubesplat.kernels import simd
from cubesplat.kernels.jit import inlined, kernel
from cubesplat.kernels.lookup import look_up
from cubesplat.kernels.simd import LANES
from cubesplat.kernels.threads import tasks
from cubesplat.kernels.vectors import rotate, translation

HYPOTHESES = 64
# Costs are grey levels out of 255.
CAP = 15.0  # the most that an occluded source can cost
UNSEEN = 4.0  # where a source is masked or has no face: about what a true match costs, and less than a false one
NEARNESS_COST = 0.01  # a hypothesis; where the images cannot decide, a far guess does less harm than a floater
STEP_COST, JUMP_COST = 6.0, 80.0  # between neighbouring pixels: one hypothesis apart, or more
_PADDED = HYPOTHESES + 2 * LANES
_NUMBERS = np.arange(HYPOTHESES, dtype=np.float32)


@kernel
def match(
    counter: np.ndarray,
    reference: np.ndarray,  # float32 [S, S] grey; −1 where it is masked
    rays: np.ndarray,  # [S, S, 3] in the face's frame
    sources: np.ndarray,  # [N, K, S, S], packed
    sources_from_face: np.ndarray,  # [N, 4, 4]
    inverse_ranges: np.ndarray,  # [HYPOTHESES]
    costs: np.ndarray,  # out [S, S, HYPOTHESES]
) -> None:
    """The mean absolute difference between each pixel and where each hypothesis puts it in the sources."""
    size, share = len(reference), np.float32(1 / len(sources))
    for row in tasks(counter, size):
        for at in range(0, size * HYPOTHESES, LANES):
            simd.store(costs, row * size * HYPOTHESES + at, simd.load(_NUMBERS, at % HYPOTHESES) * NEARNESS_COST)
        for source in range(len(sources)):
            packed, motion = sources[source], sources_from_face[source]
            tx, ty, tz = translation(motion)
            for column in range(size):
                if reference[row, column] < 0:
                    continue
                x, y, z = rotate(motion, (rays[row, column, 0], rays[row, column, 1], rays[row, column, 2]))
                for h in range(0, HYPOTHESES, LANES):
                    rho, at = simd.load(inverse_ranges, h), (row * size + column) * HYPOTHESES + h
                    level = look_up(packed, (rho * tx + x, rho * ty + y, rho * tz + z))
                    cost = simd.minimum(simd.absolute(level - reference[row, column]), CAP)
                    simd.store(costs, at, simd.load(costs, at) + simd.where_less(level, 0.0, UNSEEN, cost) * share)


@kernel
def smooth(counter: np.ndarray, costs: np.ndarray, out: np.ndarray) -> None:
    """The mean over each 3×3 window."""
    size = len(costs)
    line = size * HYPOTHESES
    for row in tasks(counter, size):
        above, here, below = max(row - 1, 0) * line, row * line, min(row + 1, size - 1) * line
        for h in range(0, HYPOTHESES, LANES):
            left = middle = simd.load(costs, above + h) + simd.load(costs, here + h) + simd.load(costs, below + h)
            for column in range(size):
                at = min(column + 1, size - 1) * HYPOTHESES + h
                right = simd.load(costs, above + at) + simd.load(costs, here + at) + simd.load(costs, below + at)
                simd.store(out, here + column * HYPOTHESES + h, (left + middle + right) * (1 / 9))
                left, middle = middle, right


@inlined
def _advance(costs: np.ndarray, totals: np.ndarray, at: int, paths: np.ndarray, path: int, edge: float) -> None:
    """Extend one semi-global path by a pixel. Its row in `paths` is padded with huge costs on both sides."""
    start, jump = path * _PADDED + LANES, max(JUMP_COST / (1 + edge / 4), 2 * STEP_COST)
    lowest = simd.load(paths, start)
    for h in range(LANES, HYPOTHESES, LANES):
        lowest = simd.minimum(lowest, simd.load(paths, start + h))
    floor, lower = simd.least(lowest), simd.load(paths, start - 1)
    for h in range(0, HYPOTHESES, LANES):
        beside = simd.minimum(lower, simd.load(paths, start + h + 1)) + STEP_COST
        best = simd.minimum(simd.minimum(simd.load(paths, start + h), beside), floor + jump)
        cost, lower = simd.load(costs, at + h) + best - floor, simd.load(paths, start + h + LANES - 1)
        simd.store(paths, start + h, cost)
        simd.store(totals, at + h, simd.load(totals, at + h) + cost)


@kernel
def aggregate(costs: np.ndarray, image: np.ndarray, totals: np.ndarray) -> None:
    """Semi-global matching along four directions. A jump in range is cheaper across an edge of the image."""
    size = len(costs)
    paths = np.full((size + 1, _PADDED), 1e9, np.float32)
    totals[:] = 0
    for direction in (1, -1):
        first = 0 if direction == 1 else size - 1
        paths[:, LANES:-LANES] = 0
        for i in range(size):
            row = first + direction * i
            paths[size, LANES:-LANES] = 0
            for j in range(size):
                column = first + direction * j
                at, level = (row * size + column) * HYPOTHESES, image[row, column]
                across = abs(level - image[row, column - direction * min(j, 1)])
                down = abs(level - image[row - direction * min(i, 1), column])
                _advance(costs, totals, at, paths, size, across)
                _advance(costs, totals, at, paths, column, down)


@kernel
def choose(counter: np.ndarray, costs: np.ndarray, totals: np.ndarray, out: np.ndarray) -> None:
    """Per pixel, into `out` [3, S, S]: the winner, its cost, and its lead over the ranges beside it."""
    size = len(costs)
    for row in tasks(counter, size):
        for column in range(size):
            at = (row * size + column) * HYPOTHESES
            lowest, which = simd.load(totals, at), simd.load(_NUMBERS, 0)
            for h in range(LANES, HYPOTHESES, LANES):
                total = simd.load(totals, at + h)
                which = simd.where_less(total, lowest, simd.load(_NUMBERS, h), which)
                lowest = simd.minimum(total, lowest)
            best = int(simd.least(simd.where_less(simd.least(lowest), lowest, HYPOTHESES - 1, which)))
            cost, shift = costs[row, column, best], 0.0
            if 0 < best < HYPOTHESES - 1:  # the tip of the V through three costs
                before, after = costs[row, column, best - 1], costs[row, column, best + 1]
                shift = min(max(0.5 * (before - after) / max(max(before, after) - cost, 1e-3), -0.6), 0.6)
            beside = costs[row, column, min(best + 2, HYPOTHESES - 1)]
            if best >= 2:
                beside = min(beside, costs[row, column, best - 2])
            out[0, row, column], out[1, row, column], out[2, row, column] = best + shift, cost, beside - cost
