"""What every tracker returns, and how a frame is judged against the map."""

from typing import NamedTuple, Protocol

import numpy as np

from cubesplat.splatting.rasterizer import Rasterizer

MIN_AGREEMENT = 0.35  # frames after a cut score under 0.2, and tracked ones over 0.6


class Quality(NamedTuple):
    loss: float  # the mean Charbonnier penalty
    agreement: float  # the correlation of rendered and observed image gradients
    coverage: float  # the share of the view that the map paints
    distance: float  # the nearer quarter of the view lies within this range

    @property
    def lost(self) -> bool:
        return not self.agreement > MIN_AGREEMENT


class Tracked(NamedTuple):
    camera_from_world: np.ndarray
    quality: Quality
    iterations: int
    renders: int


class Tracker(Protocol):
    def __call__(
        self,
        splats: Rasterizer,
        faces: np.ndarray,
        previous: np.ndarray,
        predicted: np.ndarray,
        valid: np.ndarray | None = None,
    ) -> Tracked:
        """Find the pose of uint8 RGB `faces` against the frozen map. Only `valid` pixels count."""
