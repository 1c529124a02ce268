"""Tracking on smaller faces, for a pose that patches of the real images will refine."""

import numpy as np

from cubesplat.cameras.faces import shrink, valid_at
from cubesplat.cameras.rig import Rig
from cubesplat.slam.config import Config
from cubesplat.slam.parts import create_tracker
from cubesplat.slam.tracking import Tracked
from cubesplat.splatting.rasterizer import Rasterizer

SHRINK, SMALLEST = 4, 64


class CoarseTracker:
    def __init__(self, config: Config, rig: Rig) -> None:
        self._size = max(rig.size // SHRINK // 16 * 16, SMALLEST)
        self._track = create_tracker(config, rig.resized(self._size))

    def __call__(
        self,
        splats: Rasterizer,
        faces: np.ndarray,
        previous: np.ndarray,
        predicted: np.ndarray,
        valid: np.ndarray | None = None,
    ) -> Tracked:
        valid = None if valid is None else valid_at(valid, self._size)
        return self._track(splats, shrink(faces, self._size), previous, predicted, valid)
