"""Adam on the Gaussians that one view shows, each with its own step count."""

import numpy as np

from cubesplat.kernels import simd
from cubesplat.kernels.jit import kernel
from cubesplat.kernels.simd import LANES
from cubesplat.kernels.threads import tasks

_AHEAD = 24  # splats, which take about as long as a read from memory
_IS_MEAN = (np.arange(LANES) < 3).astype(np.float32)


@kernel
def adam(
    counter: np.ndarray,
    gradients: np.ndarray,  # [chunks · chunk_size, 16], from `project_backward`
    owners: np.ndarray,
    counts: np.ndarray,
    chunk_size: int,
    rows: np.ndarray,  # [N, 16]
    moments: np.ndarray,  # [N, 2, 16]
    usage: np.ndarray,  # [N, 4]
    rates: np.ndarray,  # [16]
    camera: np.ndarray,  # [16]: the camera's centre, then zeros
    focal: float,
    betas: tuple[float, float],
    corrections: np.ndarray,  # Adam's bias correction by steps taken
    epsilon: float,
    min_weight: float,
) -> None:
    is_mean = simd.load(_IS_MEAN, 0)
    for chunk in tasks(counter, len(counts)):
        stop = chunk * chunk_size + counts[chunk]
        for i in range(chunk * chunk_size, stop):
            soon = owners[min(i + _AHEAD, stop - 1)]
            simd.prefetch(rows, soon * LANES)
            simd.prefetch(moments, soon * 2 * LANES)
            simd.prefetch(moments, (soon * 2 + 1) * LANES)
            simd.prefetch(usage, soon * 4)
            weight, owner = gradients[i, 15], owners[i]
            if not weight > min_weight:
                continue
            row = simd.load(rows, owner * LANES)
            offset = (row - simd.load(camera, 0)) * is_mean
            unit = simd.where_less(0.0, is_mean, np.sqrt(simd.total(offset * offset)) / focal, 1.0)
            gradient, at = simd.load(gradients, i * LANES) * unit, owner * 2 * LANES
            first = simd.load(moments, at) * betas[0] + gradient * (1 - betas[0])
            second = simd.load(moments, at + LANES) * betas[1] + gradient * gradient * (1 - betas[1])
            rate = simd.load(rates, 0) * unit * corrections[min(int(usage[owner, 0]), len(corrections) - 1)]
            simd.store(rows, owner * LANES, row - rate * first / (simd.sqrt(second) + epsilon))
            simd.store(moments, at, first)
            simd.store(moments, at + LANES, second)
            usage[owner, 0] += 1
            usage[owner, 1] += gradients[i, 14]
            usage[owner, 2] += 1
            usage[owner, 3] = max(usage[owner, 3], weight)
