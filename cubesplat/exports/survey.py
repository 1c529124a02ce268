"""What a map says of its scene: which way is up, how large it is, and what is sky. No method estimates these."""

from functools import cached_property
from itertools import product

import numpy as np
from scipy.linalg import null_space
from scipy.spatial import KDTree

from cubesplat.depth.prior import SKY_RANGE
from cubesplat.geometry import normalise, rigid
from cubesplat.splatting.gaussians import Gaussians

_SAMPLE = 10_000
_STEPS = np.radians([3, 1])  # of the search for up, over a grid that starts with no turn at all
_GRID = np.array([(x, y) for x, y in product((0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5), repeat=2) if x * x + y * y <= 25])
_NEAR = 3  # usual distances
_ROOFED = 0.005  # the least share of the map that lies over the path, if there is a ceiling


class Survey:
    def __init__(self, gaussians: Gaussians, world_from_rig: np.ndarray) -> None:
        """From one or more poses [N, 4, 4], and a map that may be empty."""
        self._gaussians, self._poses, self._path = gaussians, world_from_rig, world_from_rig[:, :3, 3]
        self._sample = Gaussians(gaussians.rows[:: 1 + len(gaussians) // _SAMPLE])

    @cached_property
    def sky(self) -> np.ndarray:
        """bool [N]: the Gaussians that stand for infinity."""
        return self._beyond(SKY_RANGE / 2)

    @cached_property
    def background(self) -> np.ndarray:
        """bool [N]: the sky, and what is too far off to have been placed well."""
        return self._beyond(min(_NEAR * self.distance, SKY_RANGE / 2))

    @cached_property
    def reach(self) -> float:
        """How far the path strays from its middle."""
        return float(np.linalg.norm(self._path - self._path.mean(axis=0), axis=1).max())

    @cached_property
    def distance(self) -> float:
        """The usual distance from the path to a surface."""
        return float(np.median(self._ranges)) if len(self._sample) else self.reach or 1.0

    @cached_property
    def up(self) -> np.ndarray:
        """The camera's mean up, turned by at most 20° until floors, tables and ceilings each lie at one height."""
        up = normalise(-self._poses[:, :3, 1].sum(axis=0) - 1e-3 * self._poses[0, :3, 1])
        points = self._sample.means[self._near] / self.distance
        for step in _STEPS if len(points) else ():
            candidates = normalise(up + step * _GRID @ null_space(up[None]).T)
            layers = np.floor(candidates @ points.T / step).astype(int)
            crowding = [np.square(np.bincount(layer - layer.min())).sum() for layer in layers]
            up = candidates[np.argmax(crowding)]
        return up

    @cached_property
    def ceiling(self) -> float | None:
        """A height along `up`, between the camera and whatever hangs over it. None in the open."""
        rise = self._offsets @ self.up
        overhead = self._near & (rise > 0.8 * self._ranges)
        if overhead.sum() <= _ROOFED * len(overhead):
            return None
        return float(np.median(self._sample.means[overhead] @ self.up) - 0.4 * np.median(rise[overhead]))

    def _beyond(self, margin: float) -> np.ndarray:
        return np.linalg.norm(self._gaussians.means - self._path.mean(axis=0), axis=1) > self.reach + margin

    @cached_property
    def _near(self) -> np.ndarray:
        return self._ranges < _NEAR * self.distance

    @cached_property
    def _ranges(self) -> np.ndarray:
        return np.linalg.norm(self._offsets, axis=1)

    @cached_property
    def _offsets(self) -> np.ndarray:
        """From the nearest camera to each sampled Gaussian."""
        cameras = self._path[:: 1 + len(self._path) // 100]
        return self._sample.means - cameras[KDTree(cameras).query(self._sample.means)[1]]


def level_pose(position: np.ndarray, forward: np.ndarray, up: np.ndarray) -> np.ndarray:
    """world_from_camera [..., 4, 4] that looks along `forward` with no roll."""
    right = normalise(np.cross(forward, up) + 1e-9)
    forward = normalise(forward)
    return rigid(np.stack([right, np.cross(forward, right), forward], axis=-1), position)
