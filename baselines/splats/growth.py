"""Where 3DGS's Gaussians come from: points, and larger Gaussians."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from cubesplat.splatting.gaussians import LOG_SCALE, MEAN, Gaussians

NEIGHBOURS = 3
SHRINK = 1.6


def on_points(points: np.ndarray, colours: np.ndarray, opacity: float, spread: float = 1.0) -> Gaussians:
    """Round Gaussians whose σ is `spread` times the RMS distance to the three nearest other points.

    `points` and `colours` are [N, 3], the colours from 0 to 1. A lone point has no size, and gets no Gaussian.
    """
    if len(points) < 2:
        return Gaussians.empty()
    distances = KDTree(points).query(points, min(NEIGHBOURS + 1, len(points)))[0][:, 1:]
    scales = spread * np.sqrt(np.maximum((distances**2).mean(axis=1, keepdims=True), 1e-7))
    return Gaussians.create(points, scales, np.array([1, 0, 0, 0]), opacity, colours)


def draw_from(parents: Gaussians, rng: np.random.Generator) -> Gaussians:
    """A smaller Gaussian for each, at a point drawn from its density."""
    rows = parents.rows.copy()
    if len(rows):
        axes = Rotation.from_quat(parents.quats_wxyz[:, [1, 2, 3, 0]])
        rows[:, MEAN] += axes.apply(rng.normal(0, parents.scales))
        rows[:, LOG_SCALE] -= np.log(SHRINK)
    return Gaussians(rows)
