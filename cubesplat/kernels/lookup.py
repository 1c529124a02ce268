"""Grey levels of a rig's faces by direction, sixteen directions at a time."""

import numpy as np

from cubesplat.kernels import simd
from cubesplat.kernels.jit import inlined, kernel
from cubesplat.kernels.simd import Lanes
from cubesplat.kernels.vectors import Vector


def pack(faces: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
    """uint8 [K, S, S] to words that hold a pixel's 2×2 neighbourhood, so that one gather interpolates.

    The level 0 is kept for pixels that are not `valid`.
    """
    levels = np.ascontiguousarray(faces | (faces == 0))
    return _neighbourhoods(levels if valid is None else levels * valid)


@kernel
def _neighbourhoods(levels: np.ndarray) -> np.ndarray:
    words, last = np.empty(levels.shape, np.uint32), levels.shape[2] - 1
    for face, row in np.ndindex(levels.shape[:2]):
        upper, lower, out = levels[face, row], levels[face, min(row + 1, levels.shape[1] - 1)], words[face, row]
        for i in range(last):
            out[i] = upper[i] | upper[i + 1] << 8 | lower[i] << 16 | lower[i + 1] << 24
        out[last] = (upper[last] | lower[last] << 16) * 0x101
    return words


@inlined
def look_up(packed: np.ndarray, ray: Vector) -> Lanes:
    """The grey level along `ray`, or −1 where no face sees it.

    `packed` holds the first faces of front, right, back, left, up and down.
    """
    x, y, z = ray
    size, along_x, along_y, along_z = packed.shape[1], simd.absolute(x), simd.absolute(y), simd.absolute(z)
    face = simd.where_less(along_z, along_x, simd.where_less(x, 0.0, 3.0, 1.0), simd.where_less(z, 0.0, 2.0, 0.0))
    right = simd.where_less(along_z, along_x, simd.where_less(x, 0.0, z, 0.0 - z), simd.where_less(z, 0.0, 0.0 - x, x))
    ahead = simd.maximum(along_x, along_z)
    face = simd.where_less(ahead, along_y, simd.where_less(y, 0.0, 4.0, 5.0), face)
    right = simd.where_less(ahead, along_y, x, right)
    down = simd.where_less(ahead, along_y, simd.where_less(y, 0.0, z, 0.0 - z), y)

    half = np.float32(size / 2)
    scale = half / simd.maximum(ahead, along_y)
    u = simd.clamp(right * scale + (half - 0.5), 0.0, size - 1)
    v = simd.clamp(down * scale + (half - 0.5), 0.0, size - 1)
    column, row = simd.floor(u), simd.floor(v)
    a, b, c, d = simd.gather_bytes(packed, (simd.minimum(face, len(packed) - 1) * size + row) * size + column)
    upper, lower = a + (b - a) * (u - column), c + (d - c) * (u - column)
    level = simd.where_less(0.0, a * b * c * d, upper + (lower - upper) * (v - row), -1.0)
    return simd.where_less(face, len(packed), level, -1.0)
