"""Matching binary descriptors to a frame's keypoints: within windows, along epipolar lines, or anywhere."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from baselines.photo_slam.features import LEVELS, Features
from cubesplat.geometry import skew
from cubesplat.kernels.jit import inlined, kernel

LOOSE, TIGHT = 100, 50  # of a descriptor's 256 bits, how many may differ
ANGLE_BINS = 30


class Gates(NamedTuple):
    """Where each query may match: at a pixel (x, y) for which |forms · (x, y, 1)| < 1, on a range of levels."""

    forms: np.ndarray  # [N, 2, 3]
    levels: np.ndarray  # [N, 2]: the lowest and the highest


class Matches(NamedTuple):
    queries: np.ndarray  # [n]
    keypoints: np.ndarray  # [n], each at most once

    def select(self, keep: np.ndarray) -> "Matches":
        return Matches(self.queries[keep], self.keypoints[keep])


def anywhere(count: int) -> Gates:
    return Gates(np.zeros((count, 2, 3)), np.tile((0, LEVELS - 1), (count, 1)))


def windows(centres: np.ndarray, radii: np.ndarray, levels: np.ndarray, above: int = 1) -> Gates:
    """Discs, from one level below `levels` to `above` over them."""
    forms = np.zeros((len(centres), 2, 3))
    forms[:, 0, 0], forms[:, 1, 1], forms[..., 2] = 1, 1, -centres
    return Gates(forms / radii[:, None, None], levels[:, None] + (-1, above))


def epipolar_lines(second_from_first: np.ndarray, first: Features, chosen: np.ndarray) -> Gates:
    """Bands two sigmas wide on either side, in the second image, for the chosen keypoints of the first."""
    lines = first.bearings[chosen] @ (skew(second_from_first[:3, 3]) @ second_from_first[:3, :3]).T
    widths = 1.96 * first.sigmas[chosen] * np.hypot(lines[:, 0], lines[:, 1]) + 1e-30
    forms = np.zeros((len(chosen), 2, 3))
    forms[:, 0] = lines * (1, 1, first.focal) / widths[:, None]
    return Gates(forms, first.levels[chosen, None] + (-2, 2))


def match(
    descriptors: np.ndarray,  # [N, 4]
    gates: Gates,
    features: Features,
    limit: int,
    ratio: float = 1.0,
    allowed: np.ndarray | None = None,  # bool, by keypoint
) -> Matches:
    """Each query's nearest keypoint, if under `ratio` times as far as the next on its level. The nearer query wins."""
    offered = np.arange(len(features)) if allowed is None else np.flatnonzero(allowed)
    starts = np.searchsorted(features.levels[offered], np.arange(LEVELS + 1))
    x, y = np.ascontiguousarray(features.pixels[offered].T)
    best, distances, seconds = _nearest(descriptors, *gates, features.descriptors[offered], x, y, starts)
    queries = np.flatnonzero((distances <= limit) & (distances <= ratio * seconds))
    queries = queries[np.argsort(distances[queries], kind="stable")]
    keypoints, firsts = np.unique(best[queries], return_index=True)
    return Matches(queries[firsts], offered[keypoints])


def turning_together(matches: Matches, query_angles: np.ndarray, features: Features) -> Matches:
    """The matches in the three fullest bins of the change in angle, since a whole image turns as one."""
    turns = query_angles[matches.queries] - features.angles[matches.keypoints]
    bins = np.round(turns * ANGLE_BINS / 360).astype(int) % ANGLE_BINS
    counts = np.bincount(bins, minlength=ANGLE_BINS)
    return matches.select(counts[bins] >= max(np.sort(counts)[-3], counts.max() / 10))


def _count_bits(_: Any, word: Any) -> Any:
    return types.int64(word), lambda context, builder, signature, args: builder.ctpop(args[0])


_bits: Any = intrinsic(_count_bits)


@inlined
def _distance(a: np.ndarray, i: int, b: np.ndarray, j: int) -> int:
    total = 0
    for word in range(4):
        total += _bits(a[i, word] ^ b[j, word])
    return total


@kernel
def _nearest(
    queries: np.ndarray,
    forms: np.ndarray,
    levels: np.ndarray,
    descriptors: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    starts: np.ndarray,  # [levels + 1]: where each level's keypoints begin
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The nearest keypoint, its distance, and the second distance on its level: other levels repeat the corner."""
    best, distances, seconds = np.zeros(len(queries), np.int64), np.full(len(queries), 999), np.full(len(queries), 999)
    for i in range(len(queries)):
        (a, b, c), (d, e, f) = forms[i, 0], forms[i, 1]
        for level in range(max(levels[i, 0], 0), min(levels[i, 1] + 1, len(starts) - 1)):
            chosen, first, second = np.int64(0), 999, 999
            for j in range(np.uint64(starts[level]), np.uint64(starts[level + 1])):
                if (a * x[j] + b * y[j] + c) ** 2 + (d * x[j] + e * y[j] + f) ** 2 < 1:
                    distance = _distance(queries, i, descriptors, j)
                    second = min(second, max(distance, first))
                    if distance < first:
                        chosen, first = np.int64(j), distance
            if first < distances[i]:
                best[i], distances[i], seconds[i] = chosen, first, second
    return best, distances, seconds


@kernel
def medoids(descriptors: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each run of `descriptors` between `starts`, the place of the one that is nearest to the rest."""
    chosen = starts[:-1].copy()
    for run in range(len(chosen)):
        least = np.inf
        for i in range(starts[run], starts[run + 1]):
            total = 0
            for j in range(starts[run], starts[run + 1]):
                total += _distance(descriptors, i, descriptors, j)
            if total <= least:
                chosen[run], least = i, total
    return chosen
