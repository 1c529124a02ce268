"""Grey levels of a rig's faces by direction, sixteen directions at a time."""

import numpy as np

from cubesplat.kernels import simd
from cubesplat.kernels.jit import inlined
from cubesplat.kernels.simd import Lanes
from cubesplat.kernels.vectors import Vector


def pack(faces: np.ndarray) -> np.ndarray:
    """uint8 [K, S, S] to words that hold a pixel's 2×2 neighbourhood, so that one gather interpolates."""
    padded = np.pad(faces, ((0, 0), (0, 1), (0, 1)), mode="edge")
    corners = [padded[:, :-1, :-1], padded[:, :-1, 1:], padded[:, 1:, :-1], padded[:, 1:, 1:]]
    return np.stack(corners, axis=-1).view(np.uint32)[..., 0]


@inlined
def look_up(packed: np.ndarray, rotations: np.ndarray, ray: Vector) -> Lanes:
    """The grey level along `ray`, or −1 where no face sees it. `rotations` is float32 [K, 3, 3]."""
    size = packed.shape[1]
    x = y = z = first = simd.broadcast(0.0)
    for face in range(len(packed)):
        fx = ray[0] * rotations[face, 0, 0] + ray[1] * rotations[face, 0, 1] + ray[2] * rotations[face, 0, 2]
        fy = ray[0] * rotations[face, 1, 0] + ray[1] * rotations[face, 1, 1] + ray[2] * rotations[face, 1, 2]
        fz = ray[0] * rotations[face, 2, 0] + ray[1] * rotations[face, 2, 1] + ray[2] * rotations[face, 2, 2]
        x, y = simd.where_less(z, fz, fx, x), simd.where_less(z, fz, fy, y)
        first, z = simd.where_less(z, fz, face * size * size, first), simd.maximum(z, fz)
    half = np.float32(size / 2)
    scale = half / z
    u, v = simd.clamp(x * scale + (half - 0.5), 0.0, size - 1), simd.clamp(y * scale + (half - 0.5), 0.0, size - 1)
    column, row = simd.floor(u), simd.floor(v)
    a, b, c, d = simd.gather_bytes(packed, first + row * size + column)
    upper, lower = a + (b - a) * (u - column), c + (d - c) * (u - column)
    aside = simd.maximum(simd.absolute(x), simd.absolute(y))
    return simd.where_less(aside, z * 1.0001, upper + (lower - upper) * (v - row), -1.0)
