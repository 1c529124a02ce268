"""Sub-pixel alignment of 8×8 patches between two keyframes' real images.

A patch has five unknowns: a brightness offset, its surface's two slopes, and its shift in the host's pixels.
"""

import numpy as np

from cubesplat.kernels import simd
from cubesplat.kernels.jit import inlined, kernel
from cubesplat.kernels.lookup import look_up
from cubesplat.kernels.simd import LANES
from cubesplat.kernels.vectors import Vector, dot, plus, rotate, times, translation

SIDE = 8
PIXELS = SIDE * SIDE
MAX_SHIFT, CONVERGED, MAX_MISFIT, BEST_PRECISION = 3.0, 0.02, 0.6, 0.04  # all in pixels
SLOPE_PRIOR, SHIFT_PRIOR = 20.0, 0.002  # they keep a straight edge from sliding along itself
# Noise makes an edge look fixed along its length, where it has only stayed as predicted. Believing this share of
# a patch's texture would pull the poses back to the tracker's.
FALSE_INFORMATION = 0.03
STRICTNESS = 2.5  # gauges overstate precision by this much, so that the robust loss sets in sooner
_OFFSETS = (np.concatenate([np.arange(PIXELS) % SIDE, np.arange(PIXELS) // SIDE]) - (SIDE - 1) / 2).astype(np.float32)


def cut(image: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Grey levels and their two gradients, [N, 3, 64], round the pixel corners [N, 2] of one face."""
    span = np.arange(-SIDE // 2 - 1, SIDE // 2 + 1)
    block = image[corners[:, 1, None, None] + span[:, None], corners[:, 0, None, None] + span].astype(np.float32)
    across, down = block[:, 1:-1, 2:] - block[:, 1:-1, :-2], block[:, 2:, 1:-1] - block[:, :-2, 1:-1]
    return np.stack([block[:, 1:-1, 1:-1], across / 2, down / 2], axis=1).reshape(len(corners), 3, PIXELS)


@inlined
def _linearise(
    patch: np.ndarray, point: Vector, motion: np.ndarray, packed: np.ndarray, state: np.ndarray, rows: np.ndarray
) -> bool:
    """Fill `rows` [6, 64] with the five Jacobians and the residual. False if the patch is out of sight."""
    (x, y, w), t, pixel = point, translation(motion), 2 / packed.shape[1]
    tx, ty, tz = rotate(motion.T, t)
    ex, ey = (tx - x * tz) / (1 + w * tz) * w, (ty - y * tz) / (1 + w * tz) * w  # pixels of shift for a unit slope
    darkest = simd.broadcast(0.0)
    for at in range(0, PIXELS, LANES):
        du, dv = simd.load(_OFFSETS, at), simd.load(_OFFSETS, PIXELS + at)
        ray = ((du + state[3]) * pixel + x, (dv + state[4]) * pixel + y, simd.broadcast(1.0))
        inverse_z = ((du * state[1] + dv * state[2]) * pixel + 1.0) * w
        level = look_up(packed, plus(rotate(motion, ray), times(t, inverse_z)))
        gx, gy = simd.load(patch, PIXELS + at), simd.load(patch, 2 * PIXELS + at)
        by_slope, residual = gx * ex + gy * ey, level - simd.load(patch, at) + state[0]
        for i, row in enumerate((simd.broadcast(1.0), by_slope * du, by_slope * dv, gx, gy, residual)):
            simd.store(rows, i * PIXELS + at, row)
        darkest = simd.minimum(darkest, level)
    return simd.least(darkest) >= 0


@inlined
def _solve(rows: np.ndarray, state: np.ndarray, start: np.ndarray, system: np.ndarray) -> tuple[float, float]:
    """One Gauss-Newton step on `state`. Returns how far the shift moved, and the patch's texture.

    `system` [6, 6] is left eliminated: its last corner holds the misfit, and the one before the shift's information.
    """
    for i in range(6):
        for j in range(i, 6):
            products = simd.broadcast(0.0)
            for at in range(0, PIXELS, LANES):
                products += simd.load(rows, i * PIXELS + at) * simd.load(rows, j * PIXELS + at)
            system[i, j] = simd.total(products)
    texture = system[3, 3] + system[4, 4]
    for i in range(1, 5):
        prior = SLOPE_PRIOR if i < 3 else SHIFT_PRIOR * texture
        system[i, i] += prior
        system[i, 5] += prior * (state[i] - start[i])
    for pivot in range(3):
        for i in range(pivot + 1, 6):
            for j in range(i, 6):
                system[i, j] -= system[pivot, i] * system[pivot, j] / system[pivot, pivot]
    determinant = system[3, 3] * system[4, 4] - system[3, 4] ** 2
    step = system[5]  # below the diagonal, so free
    step[3] = (system[4, 4] * system[3, 5] - system[3, 4] * system[4, 5]) / determinant
    step[4] = (system[3, 3] * system[4, 5] - system[3, 4] * system[3, 5]) / determinant
    for i in range(2, -1, -1):
        step[i] = system[i, 5]
        for j in range(i + 1, 5):
            step[i] -= system[i, j] * step[j]
        step[i] /= system[i, i]
    for i in range(5):
        state[i] -= step[i]
    return np.hypot(step[3], step[4]), texture


@inlined
def _gauge(ray: Vector, motion: np.ndarray, system: np.ndarray, texture: float, pixel: float, out: np.ndarray) -> None:
    """Each principal direction of the shift, over its standard deviation, as a row normal to the measured `ray`."""
    xx, xy, yy = system[3, 3], system[3, 4], system[4, 4]
    middle, radius, angle = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy), np.arctan2(2 * xy, xx - yy) / 2
    variance = 4 * (max(system[5, 5], 0.0) / PIXELS + 0.2)  # blurring leaves about one independent pixel in four
    for axis in range(2):
        information = max(middle + (1 - 2 * axis) * radius - FALSE_INFORMATION * texture, 0.0)
        scale = STRICTNESS * np.sqrt(dot(ray, ray) * information / (variance + information * BEST_PRECISION**2)) / pixel
        ux, uy = np.cos(angle + axis * np.pi / 2) * scale, np.sin(angle + axis * np.pi / 2) * scale
        out[axis, 0], out[axis, 1], out[axis, 2] = rotate(motion, (ux, uy, -(ux * ray[0] + uy * ray[1]) / ray[2]))


@kernel
def align(
    patches: np.ndarray,  # [N, 3, 64], from `cut`
    faces: np.ndarray,  # [N], the host face of each
    points: np.ndarray,  # [N, 3]: x/z, y/z and inverse z on that face
    slopes: np.ndarray,  # [N, 2]: how ln(inverse z) is expected to grow with x/z and y/z
    target_from_faces: np.ndarray,  # [K, 4, 4]
    packed: np.ndarray,  # the target's faces
) -> np.ndarray:
    """Each patch's gauge in the target (see `bundle.Sightings`), or zeros where it was not found."""
    pixel, gauges = 2 / packed.shape[1], np.zeros((len(patches), 2, 3), np.float32)
    rows, system, state, start = np.empty((6, PIXELS), np.float32), np.empty((6, 6)), np.empty(5), np.zeros(5)
    for n in range(len(patches)):
        patch, motion, (x, y, w) = patches[n], target_from_faces[faces[n]], points[n]
        start[1:3] = slopes[n]
        state[:] = start
        for _ in range(8):
            if not _linearise(patch, (x, y, w), motion, packed, state, rows):
                break
            moved, texture = _solve(rows, state, start, system)
            if not np.hypot(state[3], state[4]) < MAX_SHIFT:
                break
            if moved < CONVERGED:
                shifted = (x + state[3] * pixel, y + state[4] * pixel, 1.0)
                ray = plus(shifted, times(rotate(motion.T, translation(motion)), w))  # on the host face's axes
                if system[5, 5] < MAX_MISFIT**2 * texture and ray[2] > 0.2:
                    _gauge(ray, motion, system, texture, pixel, gauges[n])
                break
    return gauges
