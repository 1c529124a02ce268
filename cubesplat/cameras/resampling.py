"""From a camera's image to a rig's faces, through one lookup table."""

import cv2
import numpy as np

from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.rig import Rig


class Resampler:
    def __init__(self, camera: Camera, rig: Rig) -> None:
        # An image finer than the faces is averaged down first, or sampling it would alias.
        lens, ratio = camera.lens, 4 * rig.size / camera.lens.circumference
        self._lens = lens = lens.resized(round(lens.width * ratio)) if ratio < 1 else lens
        self._shape = (len(rig), rig.size, rig.size)
        table = lens.project(rig.rays() @ camera.rig_from_camera[:3, :3]).reshape(-1, rig.size, 2) - 0.5
        seen = np.isfinite(table[..., 0]).reshape(self._shape)
        self._border = cv2.BORDER_WRAP if isinstance(lens, Equirect) else cv2.BORDER_REPLICATE
        table[..., 1] = table[..., 1].clip(0, lens.height - 1)  # only longitude wraps
        self._x, self._y = np.moveaxis(np.nan_to_num(table), -1, 0).astype(np.float32, order="C")

        masks = [] if camera.mask is None else [camera.mask]
        for mask in masks if isinstance(camera.lens, Equirect) else [*masks, camera.lens.mask()]:
            seen &= self._remap((~mask).astype(np.float32)) == 0  # not even a share of a masked pixel
        self.valid = seen  # bool [K, S, S]: the pixels that show the scene
        self._whole = bool(seen.all())

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """[H, W, ...] to [K, S, S, ...], with zeros where it is not `valid`."""
        faces = self._remap(image)
        if not self._whole:
            faces *= self.valid.reshape(self._shape + (1,) * (image.ndim - 2))
        return faces

    def _remap(self, image: np.ndarray) -> np.ndarray:
        if image.shape[1] != self._lens.width:
            image = cv2.resize(image, (self._lens.width, self._lens.height), interpolation=cv2.INTER_AREA)
        faces = cv2.remap(image, self._x, self._y, cv2.INTER_LINEAR, borderMode=self._border)
        return faces.reshape(self._shape + image.shape[2:])
