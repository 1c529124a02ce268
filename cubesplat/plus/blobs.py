"""Morphology on maps over the cube, [6, s, s]."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

from cubesplat.cameras.cube import pixel_numbers
from cubesplat.cameras.rig import Rig


def blur(faces: np.ndarray, side: int) -> np.ndarray:
    return np.stack([cv2.blur(face, (side, side)) for face in faces])


def morph(mask: np.ndarray, operation: int, radius: int) -> np.ndarray:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    return cv2.morphologyEx(mask.view(np.uint8), operation, disc).view(bool)


def holding(mask: np.ndarray, seeds: np.ndarray, count: float) -> np.ndarray:
    """The connected parts of a mask that hold at least `count` seeds. A pixel may hold several."""
    total, parts = cv2.connectedComponents(mask.view(np.uint8))
    return mask & (np.bincount(parts[mask], seeds[mask], total) >= count).take(np.asarray(parts, np.int32))


def filled(mask: np.ndarray) -> np.ndarray:
    """With its holes."""
    border = np.pad(np.zeros_like(mask[2:, 2:]), 1, constant_values=True)
    return ~holding(~mask, border, 1)


def across_seams(find: Callable[..., np.ndarray], *maps: np.ndarray) -> np.ndarray:
    """`find` on each face of the maps [6, s, s], with a border of what the faces beside it hold."""
    size = maps[0].shape[1]
    inside = slice(size // 4, size // 4 + size)
    return np.stack([find(*(one.take(pixels) for one in maps))[inside, inside] for pixels in _bordered(size)])


@cache
def _bordered(size: int) -> np.ndarray:
    """The flat index into [6, size, size] of each pixel of the faces, carried on a quarter past each edge."""
    cube, centres = Rig.cube(size), np.arange(-(size // 4), size + size // 4) + 0.5
    rays = cube.unproject(np.stack(np.meshgrid(centres, centres), axis=-1)) @ cube.face_from_camera[:, None, :3, :3]
    return pixel_numbers(rays.reshape(-1, 3), size).reshape(rays.shape[:3])
