"""What a depth prior is given, and what it returns."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from cubesplat.cameras.cube import pixel_numbers

SKY_RANGE = 500.0  # where the map keeps infinity; the first view's nearer quarter lies within 2


class PosedFaces(Protocol):
    faces: np.ndarray  # uint8 RGB [K, S, S, 3]
    camera_from_world: np.ndarray  # [4, 4]
    valid: np.ndarray | None  # bool [K, S, S]
    true_inverse_range: np.ndarray | None


class Landmarks(NamedTuple):
    """The map's sparse points that a frame shows, in that frame."""

    bearings: np.ndarray  # [N, 3]
    inverse_ranges: np.ndarray  # [N]

    def moved(self, new_from_old: np.ndarray) -> "Landmarks":
        rays = self.bearings @ new_from_old[:3, :3].T + self.inverse_ranges[:, None] * new_from_old[:3, 3]
        lengths = np.linalg.norm(rays, axis=1)
        return Landmarks(rays / lengths[:, None], self.inverse_ranges / lengths)


class Depth(NamedTuple):
    """Maps over a rig's faces, [K, s, s], at a size of the prior's choosing."""

    inverse_range: np.ndarray  # in the map's scale; 0 is the sky
    measured: np.ndarray  # False where the value is only filled in
    conflict: np.ndarray | None = None  # True where no range makes the frames agree, if the prior can tell

    def measured_at(self, face: int, size: int) -> np.ndarray:
        return cv2.resize(self.measured[face].view(np.uint8), (size, size), interpolation=cv2.INTER_NEAREST) > 0

    def along(self, rays: np.ndarray) -> "Depth":
        """The nearest pixel's values [N] for rays [N, 3]. Faces that it lacks are NaN and not measured."""
        numbers = pixel_numbers(rays, self.measured.shape[1])
        held, pixels = numbers < self.measured.size, numbers % self.measured.size
        return Depth(np.where(held, self.inverse_range.ravel()[pixels], np.nan), held & self.measured.ravel()[pixels])


class DepthPrior(Protocol):
    def __call__(self, keyframe: PosedFaces, others: Sequence[PosedFaces], distance: float, seen: Landmarks) -> Depth:
        """`distance` is the range of the nearer part of the scene."""
