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
def _linearise(patch: np.ndarray, point: Vector, motion: np.ndarray, rows: np.ndarray, system: np.ndarray) -> None:
    """Fill five `rows` with the Jacobians, and five of `system` with their products. Both hold for every step."""
    (x, y, w), (tx, ty, tz) = point, rotate(motion.T, translation(motion))
    ex, ey = (tx - x * tz) / (1 + w * tz) * w, (ty - y * tz) / (1 + w * tz) * w  # pixels of shift for a unit slope
    for at in range(0, PIXELS, LANES):
        du, dv = simd.load(_OFFSETS, at), simd.load(_OFFSETS, PIXELS + at)
        gx, gy = simd.load(patch, PIXELS + at), simd.load(patch, 2 * PIXELS + at)
        by_slope = gx * ex + gy * ey
        for i, row in enumerate((simd.broadcast(1.0), by_slope * du, by_slope * dv, gx, gy)):
            simd.store(rows, i * PIXELS + at, row)
    for i in range(5):
        _project(rows, i, system[i])


@inlined
def _project(rows: np.ndarray, row: int, out: np.ndarray) -> None:
    """One row's product with each Jacobian, and then with itself, into `out` [16]."""
    a = b = c = d = e = own = simd.broadcast(0.0)
    for at in range(0, PIXELS, LANES):
        value = simd.load(rows, row * PIXELS + at)
        a, own = a + value, own + value * value
        b, c = b + value * simd.load(rows, PIXELS + at), c + value * simd.load(rows, 2 * PIXELS + at)
        d, e = d + value * simd.load(rows, 3 * PIXELS + at), e + value * simd.load(rows, 4 * PIXELS + at)
    simd.store(out, 0, simd.totals((a, b, c, d, e, own)))


@inlined
def _factor(system: np.ndarray, priors: np.ndarray) -> None:
    """Add the priors and eliminate. The multipliers go below the diagonal, and each pivot's inverse on it."""
    for pivot in range(5):
        system[pivot, pivot] = np.float32(1) / (system[pivot, pivot] + priors[pivot])
        for i in range(pivot + 1, 5):
            system[i, pivot] = system[pivot, i] * system[pivot, pivot]
            for j in range(i, 5):
                system[i, j] -= system[i, pivot] * system[pivot, j]


@inlined
def _compare(
    patch: np.ndarray, point: Vector, motion: np.ndarray, packed: np.ndarray, state: np.ndarray, out: np.ndarray
) -> bool:
    """The residuals, into `out` [64]. False if the patch is out of sight."""
    (x, y, w), t, pixel = point, translation(motion), 2 / packed.shape[1]
    darkest = simd.broadcast(0.0)
    for at in range(0, PIXELS, LANES):
        du, dv = simd.load(_OFFSETS, at), simd.load(_OFFSETS, PIXELS + at)
        ray = ((du + state[3]) * pixel + x, (dv + state[4]) * pixel + y, simd.broadcast(1.0))
        inverse_z = ((du * state[1] + dv * state[2]) * pixel + 1.0) * w
        level = look_up(packed, plus(rotate(motion, ray), times(t, inverse_z)))
        simd.store(out, at, level - simd.load(patch, at) + state[0])
        darkest = simd.minimum(darkest, level)
    return simd.least(darkest) >= 0


@inlined
def _solve(system: np.ndarray, step: np.ndarray) -> float:
    """Turn the gradient in `step` into Gauss-Newton's step. Returns the misfit left by offset and slopes."""
    misfit = step[5]
    for pivot in range(5):
        for i in range(pivot + 1, 5):
            step[i] -= system[i, pivot] * step[pivot]
        if pivot < 3:
            misfit -= step[pivot] ** 2 * system[pivot, pivot]
    for i in range(4, -1, -1):
        step[i] *= system[i, i]
        for j in range(i + 1, 5):
            step[i] -= system[j, i] * step[j]
    return misfit


@inlined
def _gauge(ray: Vector, motion: np.ndarray, system: np.ndarray, texture: float, misfit: float, out: np.ndarray) -> None:
    """Each principal direction of the shift, over its deviation in pixels, as a row normal to the measured `ray`."""
    xx, xy, yy = 1 / system[3, 3], system[3, 4], 1 / system[4, 4] + system[4, 3] * system[3, 4]
    middle, radius = (xx + yy) / 2, np.sqrt(((xx - yy) / 2) ** 2 + xy**2) + 1e-9
    half = min(max((xx - yy) / (4 * radius), -0.5), 0.5)
    cos, sin = np.sqrt(0.5 + half), np.copysign(np.sqrt(0.5 - half), xy)
    variance = 4 * (max(misfit, 0.0) / PIXELS + 0.2)  # blurring leaves about one independent pixel in four
    for axis, (ux, uy) in enumerate(((cos, sin), (-sin, cos))):
        information = max(middle + (1 - 2 * axis) * radius - FALSE_INFORMATION * texture, 0.0)
        scale = STRICTNESS * np.sqrt(dot(ray, ray) * information / (variance + information * BEST_PRECISION**2))
        normal = (ux, uy, -(ux * ray[0] + uy * ray[1]) / ray[2])
        out[axis, 0], out[axis, 1], out[axis, 2] = rotate(motion, times(normal, scale))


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
    rows, system = np.empty((6, PIXELS), np.float32), np.empty((6, LANES), np.float32)
    state, start, priors = np.zeros((3, 5), np.float32)
    step, priors[1:3] = system[5], SLOPE_PRIOR
    for n in range(len(patches)):
        patch, motion, (x, y, w) = patches[n], target_from_faces[faces[n]], points[n]
        _linearise(patch, (x, y, w), motion, rows, system)
        texture = system[3, 3] + system[4, 4]
        priors[3] = priors[4] = SHIFT_PRIOR * texture
        start[1], start[2] = slopes[n, 0], slopes[n, 1]
        _factor(system, priors)
        for i in range(5):
            state[i] = start[i]
        for _ in range(8):
            if not _compare(patch, (x, y, w), motion, packed, state, rows[5]):
                break
            _project(rows, 5, step)
            for i in range(5):
                step[i] += priors[i] * (state[i] - start[i])
            misfit = _solve(system, step)
            for i in range(5):
                state[i] -= step[i]
            if not state[3] ** 2 + state[4] ** 2 < MAX_SHIFT**2:
                break
            if step[3] ** 2 + step[4] ** 2 < CONVERGED**2:
                shifted = (x + state[3] * pixel, y + state[4] * pixel, 1.0)
                ray = plus(shifted, times(rotate(motion.T, translation(motion)), w))  # on the host face's axes
                if misfit < MAX_MISFIT**2 * texture and ray[2] > 0.2:
                    _gauge(ray, motion, system, texture, misfit, gauges[n])
                break
    return gauges / np.float32(pixel)
