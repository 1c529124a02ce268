"""The floor of a mapping step: blending forwards and backwards, on splats that are projected and sorted already."""

import numba
import numpy as np

from benchmarks.timing import once
from cubesplat.kernels import simd
from cubesplat.kernels.jit import FAST_MATH
from cubesplat.kernels.threads import THREADS, share, tasks
from cubesplat.splatting.cpu import blending
from cubesplat.splatting.cpu.backend import CpuRasterizer
from cubesplat.splatting.cpu.blending import BEHIND, STRIDE
from cubesplat.splatting.cpu.canvas import Canvas

REPEATS = 5


# Not cached on disk, as numba would miss a change to the functions that it calls.
@numba.njit(nogil=True, fastmath=set(FAST_MATH), error_model="numpy")
def _blend(counter: np.ndarray, strokes: np.ndarray, spans: np.ndarray, tile: int) -> None:
    state, kept = blending._buffers(spans, tile)
    for task in tasks(counter, len(spans)):
        own = strokes[spans[task, 1] : spans[task, 2]]
        end = blending._forward(own, state, tile, 3, kept)
        for at in range(0, (tile // 4) ** 2 * STRIDE, STRIDE):
            simd.store(state, at + BEHIND, 0.0)
        blending._backward(own, state, tile, kept, end, False)


def seconds(splats: CpuRasterizer, pose: np.ndarray, size: int) -> float:
    canvas = Canvas()

    def repeat() -> float:
        canvas.project(splats.download().rows, pose, size, THREADS)  # the backward pass overwrites the strokes
        return once(share, _blend, *canvas.tiled)

    return min(repeat() for _ in range(REPEATS))
