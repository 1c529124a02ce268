"""From a panorama to a rig's faces, through one lookup table."""

import cv2
import numpy as np

from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.rig import Rig


class Resampler:
    def __init__(self, camera: Equirect, rig: Rig) -> None:
        # A panorama finer than the faces is averaged down first, or sampling it would alias.
        self._camera = camera if camera.width <= 4 * rig.size else Equirect(4 * rig.size, 2 * rig.size)
        self._shape = (len(rig), rig.size, rig.size)
        table = self._camera.project(rig.rays()).reshape(-1, rig.size, 2) - 0.5
        table[..., 1] = table[..., 1].clip(0, self._camera.height - 1)  # only longitude wraps
        self._x, self._y = np.moveaxis(table, -1, 0).astype(np.float32, order="C")

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """[H, W, ...] to [K, S, S, ...]."""
        if image.shape[1] != self._camera.width:
            image = cv2.resize(image, (self._camera.width, self._camera.height), interpolation=cv2.INTER_AREA)
        faces = cv2.remap(image, self._x, self._y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        return faces.reshape(self._shape + image.shape[2:])
