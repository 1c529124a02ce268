"""A keyframe as coarse coloured points, and what another keyframe shows where they should be."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from cubesplat.cameras.faces import shrink
from cubesplat.cameras.rig import CUBE, Rig
from cubesplat.depth.prior import Depth
from cubesplat.kernels.jit import kernel
from cubesplat.kernels.vectors import dot, plus, rotate, times, translation
from cubesplat.slam.frame import Frame

SIZE = 64  # at this size foliage has a colour, and a keyframe's ranges are good to a pixel
SHAPE = (len(CUBE), SIZE, SIZE)
_RAYS = Rig.cube(SIZE).rays().reshape(-1, 3).astype(np.float32)


class Landing(NamedTuple):
    """For each point of one view, in another."""

    pixels: np.ndarray  # flat indices
    inverse_ranges: np.ndarray
    differences: np.ndarray  # levels by which some colour lies outside those of the four nearest pixels


def _flat(faces: np.ndarray, interpolation: int = cv2.INTER_AREA) -> np.ndarray:
    small = np.zeros(SHAPE, np.float32)
    for out, face in zip(small, faces, strict=False):
        out[:] = cv2.resize(face.astype(np.float32, copy=False), out.shape, interpolation=interpolation)
    return small.ravel()


class View:
    """Its maps are flat, one value a pixel. Faces without depth have no points, but still bear witness."""

    def __init__(self, keyframe: Frame, depth: Depth) -> None:
        self.keyframe, self.colours = keyframe, shrink(keyframe.faces, SIZE)
        self.ranged = np.arange(len(_RAYS)) < len(depth.measured) * SIZE**2
        self.inverse_ranges = _flat(depth.inverse_range, cv2.INTER_NEAREST_EXACT) * np.float32(keyframe.unit)
        self.conflict = _flat(np.zeros(SHAPE) if depth.conflict is None else depth.conflict)

    def seen_from(self, other: "View") -> Landing:
        motion = other.keyframe.local_from_world @ np.linalg.inv(self.keyframe.local_from_world)
        landing = Landing(*(np.empty(len(_RAYS), kind) for kind in (np.intp, np.float32, np.int32)))
        points = _RAYS, self.inverse_ranges, self.colours.reshape(-1, 3)
        _land(*points, motion.astype(np.float32), other.colours, *landing)
        return landing


@kernel
def _land(
    rays: np.ndarray,  # [N, 3]
    inverse_ranges: np.ndarray,  # [N]
    colours: np.ndarray,  # uint8 [N, 3]
    motion: np.ndarray,  # [4, 4]
    image: np.ndarray,  # uint8 [6, SIZE, SIZE, 3]
    pixels: np.ndarray,  # out [N], and so are the next two
    new_inverse_ranges: np.ndarray,
    differences: np.ndarray,
) -> None:
    half, shift = np.float32(SIZE / 2), translation(motion)
    for i in range(len(rays)):
        x, y, z = point = plus(rotate(motion, (rays[i, 0], rays[i, 1], rays[i, 2])), times(shift, inverse_ranges[i]))
        if abs(y) > max(abs(x), abs(z)):
            face, right, down, ahead = (4, x, z, -y) if y < 0 else (5, x, -z, y)
        elif abs(x) > abs(z):
            face, right, down, ahead = (3, z, y, -x) if x < 0 else (1, -z, y, x)
        else:
            face, right, down, ahead = (2, -x, y, -z) if z < 0 else (0, x, y, z)
        scale = half / max(ahead, np.float32(1e-9))
        u, v = right * scale + half, down * scale + half
        pixels[i] = (face * SIZE + min(int(v), SIZE - 1)) * SIZE + min(int(u), SIZE - 1)
        new_inverse_ranges[i] = inverse_ranges[i] / np.sqrt(dot(point, point))
        row, column, worst = min(int(v - 0.5), SIZE - 2), min(int(u - 0.5), SIZE - 2), 0
        for channel in range(3):
            a, b = image[face, row, column, channel], image[face, row, column + 1, channel]
            c, d = image[face, row + 1, column, channel], image[face, row + 1, column + 1, channel]
            level: Any = np.int32(colours[i, channel])  # signed
            worst = max(worst, min(a, b, c, d) - level, level - max(a, b, c, d))
        differences[i] = worst
