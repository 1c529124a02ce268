"""The priors that take their scale from the map's landmarks: a network's, the truth, and none at all."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial import KDTree

from cubesplat.cameras.cube import nearest
from cubesplat.cameras.faces import shrink, valid_at
from cubesplat.cameras.rig import Rig
from cubesplat.depth.prior import Depth, Landmarks, PosedFaces

MAX_SIZE = 256
FARTHEST = 60  # times the scene's distance; beyond it is the sky
MIN_LANDMARKS = 20


def fit_scale_and_shift(relative: np.ndarray, inverse_ranges: np.ndarray) -> tuple[float, float]:
    """The line that takes `relative` [N] nearest to `inverse_ranges` [N]. Outliers count for little."""
    design, weights = np.column_stack([relative, np.ones_like(relative)]), np.ones(len(relative))
    for _ in range(12):
        line = np.linalg.lstsq(design * weights[:, None], inverse_ranges * weights, rcond=None)[0]
        errors = design @ line - inverse_ranges
        weights = 1 / np.hypot(errors, 1.5 * np.median(np.abs(errors)) + 1e-9)
    return float(line[0]), float(line[1])


def _depth(inverse_range: np.ndarray, keyframe: PosedFaces, distance: float) -> Depth:
    inverse_range = shrink(inverse_range.astype(np.float32), MAX_SIZE)
    solid = inverse_range > 1 / (FARTHEST * distance)
    return Depth(inverse_range * solid, solid & valid_at(keyframe.valid, inverse_range.shape[1]))


class Monocular:
    """A network's relative inverse range, fitted to the map in scale and shift at every keyframe."""

    def __init__(self, predict: Callable[[np.ndarray], np.ndarray]) -> None:
        self._predict, self._line = predict, (1.0, 0.0)

    def __call__(self, keyframe: PosedFaces, others: Sequence[PosedFaces], distance: float, seen: Landmarks) -> Depth:
        relative = self._predict(keyframe.faces)
        if len(seen.bearings) >= MIN_LANDMARKS:
            self._line = fit_scale_and_shift(nearest(relative, seen.bearings), seen.inverse_ranges)
        return _depth(relative * self._line[0] + self._line[1], keyframe, distance)


class GroundTruth:
    """True range, fitted to the map in scale at every keyframe, since refinement changes that a little."""

    def __init__(self) -> None:
        self._unit: float | None = None

    def __call__(self, keyframe: PosedFaces, others: Sequence[PosedFaces], distance: float, seen: Landmarks) -> Depth:
        assert keyframe.true_inverse_range is not None
        true = nearest(keyframe.true_inverse_range, seen.bearings)
        if (solid := true > 0).sum() >= (MIN_LANDMARKS if self._unit else 1):  # a few beat having no scale
            self._unit = float(np.median(seen.inverse_ranges[solid] / true[solid]))
        return _depth(keyframe.true_inverse_range * (self._unit or 1.0), keyframe, distance)


class NoPrior:
    """Each pixel takes the range of the landmarks nearest to it."""

    def __init__(self) -> None:
        self._rays = Rig.cube(32).rays()

    def __call__(self, keyframe: PosedFaces, others: Sequence[PosedFaces], distance: float, seen: Landmarks) -> Depth:
        if len(seen.bearings) < MIN_LANDMARKS:
            return _depth(np.full(self._rays.shape[:3], 1 / distance), keyframe, distance)
        closest = KDTree(seen.bearings).query(self._rays, 5)[1]
        return _depth(np.median(seen.inverse_ranges[closest], axis=-1), keyframe, distance)
