"""Similarities, Sim(3), as 4×4 matrices [sR | t]. They compose by @, and `np.linalg.inv` inverts them."""

from typing import NamedTuple

import numpy as np

from cubesplat.geometry import nearest_rotation, rigid, transform_points
from cubesplat.slam.ransac import ransac


class Fit(NamedTuple):
    target_from_source: np.ndarray  # [4, 4]
    inliers: np.ndarray  # bool [N]


def scale_of(similarity: np.ndarray) -> np.ndarray:
    """s, for [..., 4, 4]."""
    return np.cbrt(np.linalg.det(similarity[..., :3, :3]))


def rigid_pose(camera_from_world: np.ndarray) -> np.ndarray:
    """The rigid poses [..., 4, 4] that see the same rays. Ranges in such a camera must be divided by `scale_of`."""
    rows = camera_from_world[..., :3, :] / scale_of(camera_from_world)[..., None, None]
    return rigid(rows[..., :3], rows[..., 3])


def fit_similarity(source: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """target_from_source for points [N, 3]. The scale is Horn's, which treats both sets alike."""
    weights = np.full(len(source), 1 / len(source)) if weights is None else weights / weights.sum()
    source_mean, target_mean = weights @ source, weights @ target
    source, target = source - source_mean, target - target_mean
    scale = np.sqrt(((weights @ target**2).sum() + 1e-30) / ((weights @ source**2).sum() + 1e-30))
    linear = scale * nearest_rotation((target * weights[:, None]).T @ source)
    return rigid(linear, target_mean - linear @ source_mean)


def robust_similarity(
    source: np.ndarray,  # [N, 3]
    target: np.ndarray,  # [N, 3]
    tolerance: float | np.ndarray,  # a distance in the target's units, for all or for each
    rng: np.random.Generator,
    trials: int = 300,
) -> Fit | None:
    """RANSAC, then least squares. None if nothing fits four pairs; the caller judges whether enough fit."""

    def errors(similarity: np.ndarray) -> np.ndarray:
        return np.linalg.norm(transform_points(similarity, source) - target, axis=1) / tolerance

    found = ransac(lambda few: [fit_similarity(source[few], target[few])], errors, len(source), 3, rng, trials)
    if found is None:
        return None
    for _ in range(3):
        misfit = np.fmin(errors(found), 1)
        found = fit_similarity(source, target, ((1 - misfit**2) / tolerance) ** 2 + 1e-30)  # Tukey's weights
    return Fit(found, errors(found) < 1)
