"""One view on its way through the CPU's kernels: their order, and the buffers between them."""

import math

import numpy as np

from cubesplat.kernels.simd import LANES
from cubesplat.kernels.threads import share
from cubesplat.splatting.cpu.blending import MAX_ALPHA, blend, blend_backward, blend_charbonnier, blend_l1
from cubesplat.splatting.cpu.projection import CHUNK, project, project_backward
from cubesplat.splatting.cpu.strokes import arrange
from cubesplat.splatting.cpu.tiles import enter
from cubesplat.splatting.gaussians import ROW
from cubesplat.splatting.rasterizer import FREE_OPACITY, L1, UNWEIGHTED, Gradients, Loss, Rendering

_GAUSSIANS_PER_CORE, _ENTRIES_PER_CORE = 24_000, 6_000  # about 0.1 ms of a kernel's work


def tile_size(size: int) -> int:
    """Larger tiles cut fewer splats in two, but a small view would have too few of them to feed every core."""
    return 64 if size >= 256 else 32


def at_least(buffer: np.ndarray, rows: int) -> np.ndarray:
    """`buffer`, or an empty and roomier one like it that starts on a cache line."""
    if len(buffer) >= rows:
        return buffer
    shape = (rows + rows // 2, *buffer.shape[1:])
    memory = np.empty(math.prod(shape) + LANES, np.float32)
    return memory[-memory.ctypes.data // 4 % LANES :][: math.prod(shape)].reshape(shape)


class Canvas:
    def __init__(self) -> None:
        self._splats = self._strokes = np.empty((0, ROW), np.float32)

    def project(self, rows: np.ndarray, pose: np.ndarray, size: int, cores: int) -> None:
        """Fill `tiled` with each tile's strokes. The view uses at most `cores`."""
        if size <= 0 or size % 4:
            raise ValueError(f"a view's size must be a positive multiple of 4, not {size}")
        self._view, self._all_cores = (rows, np.ascontiguousarray(pose, np.float32), size), cores
        tile, chunks = tile_size(size), -(-len(rows) // CHUNK)
        self._splats, self._owners = at_least(self._splats, chunks * CHUNK), np.empty(chunks * CHUNK, np.uint32)
        self._counts, self._firsts = np.empty(chunks, np.int64), np.zeros(chunks + 1, np.int64)
        outputs = *self.visible, self._firsts[1:]
        share(project, *self._view, tile, *outputs, cores=min(len(rows) // _GAUSSIANS_PER_CORE, cores))

        across, total = -(-size // tile), int(self._firsts.cumsum(out=self._firsts)[-1])
        self._entries, self.cores = np.empty((total, 2), np.uint32), min(total // _ENTRIES_PER_CORE, cores)
        starts = np.empty((chunks, across**2 + 1), np.int64)
        share(enter, self._splats, self._counts, CHUNK, across, self._firsts, starts, self._entries, cores=self.cores)

        strokes, spans = at_least(self._strokes, total + LANES * across**2), np.empty((across**2, 4), np.int64)
        share(arrange, self._splats, self._entries, starts, size, tile, MAX_ALPHA, strokes, spans, cores=self.cores)
        longest_first = spans[np.argsort(-spans[:, 3])]  # so that the cores finish together
        self._strokes, self.tiled = strokes, (strokes, longest_first, tile)

    @property
    def visible(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The splats, or their gradients once those are taken; each one's Gaussian; and how many each chunk has."""
        return self._splats, self._owners, self._counts

    def draw(self, image: np.ndarray, inverse_depth: bool = False) -> None:
        share(blend, *self.tiled, inverse_depth, image, cores=self._all_cores)

    def differentiate_charbonnier(self, target: np.ndarray, weights: np.ndarray, epsilon: float) -> None:
        share(blend_charbonnier, *self.tiled, *self._images(target, weights), epsilon, cores=self._all_cores)
        self._project_backward()

    def differentiate(self, loss: Loss) -> np.ndarray:
        """Returns the camera's gradient."""
        size, by_exposure = self._view[2], np.zeros((len(self.tiled[1]), 2))
        if isinstance(loss, L1):
            depths = None if loss.depths is None else np.ascontiguousarray(loss.depths, np.float32).reshape(size, size)
            colour = *self._images(loss.image, loss.counted), float(loss.weight), loss.exposure
            terms = *colour, loss.opacity != UNWEIGHTED, loss.opacity == FREE_OPACITY, depths, float(loss.depth_weight)
            share(blend_l1, *self.tiled, *terms, by_exposure, cores=self._all_cores)
        else:
            image = np.empty((size, size, 5), np.float32)
            self.draw(image)
            gradient = np.ascontiguousarray(loss(Rendering(image)), np.float32).reshape(image.shape)
            share(blend_backward, *self.tiled, gradient, cores=self._all_cores)
        return np.concatenate([self._project_backward(), by_exposure.sum(axis=0)])

    def gradients(self, loss: Loss) -> Gradients:
        camera = self.differentiate(loss)
        spans = [slice(0), *(slice(i * CHUNK, i * CHUNK + count) for i, count in enumerate(self._counts.tolist()))]
        indices, rows = (np.concatenate([array[span] for span in spans]) for array in (self._owners, self._splats))
        return Gradients(indices, rows, camera)

    def _images(self, colour: np.ndarray, grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As bytes, and of the view's size, which kernels do not check."""
        size, grey = self._view[2], grey.view(np.uint8) if grey.dtype == bool else grey
        colour, grey = np.ascontiguousarray(colour, np.uint8), np.ascontiguousarray(grey, np.uint8)
        return colour.reshape(size, size, 3), grey.reshape(size, size)

    def _project_backward(self) -> np.ndarray:
        by_pose, blended = np.empty((len(self._counts), ROW), np.float32), (self._firsts, self._entries, self._strokes)
        share(project_backward, *self._view, *blended, *self.visible, by_pose, cores=self.cores)
        return by_pose[:, :6].sum(axis=0, dtype=np.float64)
