"""What a depth prior is given, and what it returns."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import cv2
import numpy as np

SKY_RANGE = 500.0  # where the map keeps infinity; the first view's nearer quarter lies within 2


class PosedFaces(Protocol):
    faces: np.ndarray  # uint8 RGB [K, S, S, 3]
    camera_from_world: np.ndarray  # [4, 4]


class Depth(NamedTuple):
    """Maps over a rig's faces, [K, s, s], at a size of the prior's choosing."""

    inverse_range: np.ndarray  # in the map's scale; 0 is the sky
    measured: np.ndarray  # False where the value is only filled in

    def measured_at(self, face: int, size: int) -> np.ndarray:
        return cv2.resize(self.measured[face].view(np.uint8), (size, size), interpolation=cv2.INTER_NEAREST) > 0


class DepthPrior(Protocol):
    def __call__(self, keyframe: PosedFaces, others: Sequence[PosedFaces], distance: float) -> Depth:
        """`distance` is the range of the nearer part of the scene."""
