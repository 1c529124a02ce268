"""The per-face kernels of photometric alignment.

A *point* is one rendered pixel, as a row of 16 floats: the Jacobian of its grey level for a twist of the face,
then that grey level, 1, a slot for the residual, its position in the face's frame, and its image gradient.
"""

import numpy as np

from cubesplat.kernels import simd
from cubesplat.kernels.jit import inlined, kernel
from cubesplat.kernels.simd import LANES
from cubesplat.kernels.vectors import cross, plus, rotate, translation

JACOBIAN, LEVEL, RESIDUAL, POSITION = slice(0, 6), 6, 8, slice(9, 12)
MIN_OPACITY, MIN_GRADIENT = 0.9, 1.5 / 255
_IS_RESIDUAL = (np.arange(LANES) == RESIDUAL).astype(np.float32)


@kernel
def planes(channels: np.ndarray) -> np.ndarray:
    """A rendering of inverse depth [S, S, 5] to its grey level, inverse z and opacity, [3, S, S]."""
    size = len(channels)
    out = np.empty((3, size, size), np.float32)
    for row in range(size):
        for column in range(size):
            red, green, blue = channels[row, column, 0], channels[row, column, 1], channels[row, column, 2]
            out[0, row, column] = np.float32(0.299) * red + np.float32(0.587) * green + np.float32(0.114) * blue
            out[1, row, column] = channels[row, column, 3] / max(channels[row, column, 4], np.float32(1e-9))
            out[2, row, column] = channels[row, column, 4]
    return out


@inlined
def _steepest_by_column(image: np.ndarray, top: int, bottom: int, slopes: np.ndarray, rows: np.ndarray) -> None:
    """Each column's greatest squared slope in these rows, and its row; 0 where all are too flat."""
    slopes[:], rows[:] = (2 * MIN_GRADIENT) ** 2, 0
    for v in range(top, bottom):
        above, here, below = image[v - 1], image[v], image[v + 1]
        for u in range(len(image) - 2):
            slope = (here[u + 2] - here[u]) ** 2 + (below[u + 1] - above[u + 1]) ** 2
            steeper = slope > slopes[u + 1]
            slopes[u + 1], rows[u + 1] = (slope, v) if steeper else (slopes[u + 1], rows[u + 1])


@kernel
def select_points(image: np.ndarray, inverse_z: np.ndarray, opacity: np.ndarray, cell: int) -> np.ndarray:
    """The steepest well-covered pixel of each cell."""
    size, focal, count = len(image), len(image) / 2, 0
    points = np.empty(((size // cell + 1) ** 2, LANES), np.float32)
    slopes, rows = np.empty(size, np.float32), np.empty(size, np.int32)
    for top in range(2, size - 2, cell):
        _steepest_by_column(image, top, min(top + cell, size - 2), slopes, rows)
        for left in range(2, size - 2, cell):
            steepest, row, column = slopes[left], rows[left], left
            for u in range(left + 1, min(left + cell, size - 2)):
                if (slopes[u] > steepest) | (slopes[u] == steepest) & (rows[u] < row):
                    steepest, row, column = slopes[u], rows[u], u
            if row == 0:
                continue
            upright = min(opacity[row - 2, column], opacity[row + 2, column])
            if min(upright, opacity[row, column - 2], opacity[row, column + 2], opacity[row, column]) < MIN_OPACITY:
                continue
            gx = (image[row, column + 1] - image[row, column - 1]) / 2
            gy = (image[row + 1, column] - image[row - 1, column]) / 2
            x, y, w = (column + 0.5) / focal - 1, (row + 0.5) / focal - 1, inverse_z[row, column]
            # Moving the point by ξ carries its grey level along, so the image changes by −∇I · ∂u/∂ξ.
            pull = (-gx * focal, -gy * focal, (gx * x + gy * y) * focal)
            twist = (pull[0] * w, pull[1] * w, pull[2] * w, *cross((x, y, 1.0), pull))
            simd.store_row(points, count * LANES, (*twist, image[row, column], 1, 0, x / w, y / w, 1 / w, gx, gy))
            count += 1
    return points[:count]


@inlined
def _sample(image: np.ndarray, u: float, v: float) -> tuple[float, float, float]:
    """The bilinear value and gradient, with pixel centres on integers."""
    column, row = np.uint32(u), np.uint32(v)
    right, below = column + np.uint32(1), row + np.uint32(1)
    a, b, c, d = image[row, column], image[row, right], image[below, column], image[below, right]
    s, t = u - column, v - row
    upper, lower = a + (b - a) * s, c + (d - c) * s
    return upper + (lower - upper) * t, (b - a) + (d - c - b + a) * t, lower - upper


@kernel
def accumulate(
    points: np.ndarray,  # [N, 16]
    observed: np.ndarray,  # float32 [S, S] grey; NaN where it is masked
    observed_from_rendered: np.ndarray,  # [4, 4]
    gain: float,
    bias: float,
    epsilon: float,
    by_solid_angle: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """[JᵀWJ | JᵀWr] for twist, gain and bias, [8, 9], with Charbonnier's w = ρ'(r) / r.

    Also the points in view, Σ ρ(r), and the three sums that correlate the two images' gradients.
    """
    focal, last = len(observed) / 2, len(observed) - 1
    moments, is_residual = np.zeros((RESIDUAL, LANES), np.float32), simd.load(_IS_RESIDUAL, 0)
    count = loss = both = rendered = seen = 0.0
    for i in range(len(points)):
        position = (points[i, 9], points[i, 10], points[i, 11])
        x, y, z = plus(rotate(observed_from_rendered, position), translation(observed_from_rendered))
        u, v = (x / z + 1) * focal - 0.5, (y / z + 1) * focal - 0.5
        if not (z > 0 and 0 <= u < last and 0 <= v < last):
            continue
        level, gx, gy = _sample(observed, u, v)
        if np.isnan(level):
            continue
        residual = gain * points[i, LEVEL] + bias - level
        penalty = np.sqrt(residual * residual + epsilon * epsilon)
        solid_angle = (z / np.sqrt(x * x + y * y + z * z)) ** 3 if by_solid_angle else 1.0
        row = (simd.load(points, i * LANES) + is_residual * residual) * (solid_angle / penalty)
        for j in range(RESIDUAL):
            simd.store(moments, j * LANES, simd.load(moments, j * LANES) + row * points[i, j])
        count, loss, seen = count + 1, loss + penalty, seen + gx * gx + gy * gy
        both += gx * points[i, 12] + gy * points[i, 13]
        rendered += points[i, 12] ** 2 + points[i, 13] ** 2
    return moments[:, : RESIDUAL + 1].astype(np.float64), np.array([count, loss, both, rendered, seen])
