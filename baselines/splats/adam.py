"""Plain Adam on every Gaussian at once, from gradients summed over views. One vector is one Gaussian's row."""

import numpy as np

from cubesplat.kernels import simd
from cubesplat.kernels.jit import inlined, kernel
from cubesplat.kernels.simd import LANES, Lanes
from cubesplat.kernels.threads import tasks

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-15
TINY = 1e-34  # the moments of a Gaussian out of sight decay for ever, and denormal numbers are slow
_CHUNK = 2048  # Gaussians to a task
_LANE = np.arange(LANES)
_IS_SCALE = ((_LANE >= 3) & (_LANE < 6)).astype(np.float32)
_FLOOR = np.where(_LANE >= 11, 0, -np.inf).astype(np.float32)  # viewers draw no negative colour


@kernel
def accumulate(
    indices: np.ndarray,  # [V]
    gradients: np.ndarray,  # [V, 16], ending with the screen gradient and the blend weight
    focal: float,
    sums: np.ndarray,  # [N, 16]
    pulls: np.ndarray,  # [N]: summed screen gradients, for a shift of half the view's width
    visits: np.ndarray,  # [N]: how many views the Gaussian painted
) -> None:
    for i in range(len(indices)):
        index = indices[i]
        simd.store(sums, index * LANES, simd.load(sums, index * LANES) + simd.load(gradients, i * LANES))
        pulls[index] += gradients[i, 14] * focal
        visits[index] += gradients[i, 15] > 0


@inlined
def _anisotropy_gradient(row: Lanes) -> Lanes:
    """Of Σ |s − mean s| over a Gaussian's three scales, for their logarithms."""
    is_scale = simd.load(_IS_SCALE, 0)
    scales = simd.exp(row) * is_scale
    signs = simd.where_less(scales * 3.0, simd.total(scales), 0.0, 2.0) * is_scale
    return (signs - simd.total(signs) / np.float32(3)) * scales


@kernel
def adam(
    counter: np.ndarray,
    rows: np.ndarray,  # [N, 16]
    moments: np.ndarray,  # [N, 2, 16]
    sums: np.ndarray,  # [N, 16], cleared here
    rates: np.ndarray,  # [16]
    step: int,  # from 1
    isotropy: float,  # the weight of the mean of |s − mean s|
) -> None:
    rate = simd.load(rates, 0) * (np.sqrt(1 - BETA2**step) / (1 - BETA1**step))
    for chunk in tasks(counter, -(-len(rows) // _CHUNK)):
        for i in range(chunk * _CHUNK, min((chunk + 1) * _CHUNK, len(rows))):
            row, gradient, at = simd.load(rows, i * LANES), simd.load(sums, i * LANES), i * 2 * LANES
            if isotropy:
                gradient += _anisotropy_gradient(row) * (isotropy / (3 * len(rows)))
            first = simd.load(moments, at) * BETA1 + gradient * (1 - BETA1)
            second = simd.load(moments, at + LANES) * BETA2 + gradient * gradient * (1 - BETA2)
            row -= rate * first / (simd.sqrt(second) + EPSILON)
            simd.store(rows, i * LANES, simd.maximum(row, simd.load(_FLOOR, 0)))
            simd.store(moments, at, simd.where_less(simd.absolute(first), TINY, 0.0, first))
            simd.store(moments, at + LANES, simd.maximum(second, TINY))
            simd.store(sums, i * LANES, 0.0)
