"""The equirectangular (ERP) camera: x right, y down, and the middle column looks along +z."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Equirect:
    width: int
    height: int

    @property
    def circumference(self) -> int:
        """Pixels round a great circle."""
        return self.width

    def resized(self, width: int) -> "Equirect":
        return Equirect(width, width // 2)

    def rays(self) -> np.ndarray:
        """The unit ray through each pixel centre, [height, width, 3]."""
        longitude, latitude = np.meshgrid(
            (np.arange(self.width) + 0.5) / self.width * 2 * np.pi - np.pi,
            (np.arange(self.height) + 0.5) / self.height * np.pi - np.pi / 2,
        )
        ring = np.cos(latitude)
        return np.stack([ring * np.sin(longitude), np.sin(latitude), ring * np.cos(longitude)], axis=-1)

    def project(self, rays: np.ndarray) -> np.ndarray:
        """Rays [..., 3] of any length to image points [..., 2], with pixel centres at +0.5."""
        x, y, z = np.moveaxis(rays, -1, 0)
        longitude, latitude = np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))
        return np.stack([(longitude / (2 * np.pi) + 0.5) * self.width, (latitude / np.pi + 0.5) * self.height], axis=-1)
