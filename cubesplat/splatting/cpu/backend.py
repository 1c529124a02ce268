"""The CPU rasterizer: the order of the kernels, and the buffers between them."""

import math
from collections.abc import Sequence

import numpy as np

from cubesplat.geometry import invert
from cubesplat.kernels.simd import LANES
from cubesplat.kernels.threads import share
from cubesplat.splatting.cpu.adam import adam
from cubesplat.splatting.cpu.blending import MAX_ALPHA, blend, blend_and_compare, blend_backward
from cubesplat.splatting.cpu.projection import CHUNK, project, project_backward
from cubesplat.splatting.cpu.strokes import arrange
from cubesplat.splatting.cpu.tiles import enter
from cubesplat.splatting.gaussians import MEAN, ROW, TAG, Gaussians
from cubesplat.splatting.rasterizer import (
    ADAM_BETAS,
    ADAM_CORRECTIONS,
    ADAM_EPSILON,
    MIN_WEIGHT,
    PEAK_WEIGHT,
    Gradients,
    Loss,
    MapState,
    Rates,
    Rendering,
    Target,
    VisibleGradients,
)

_GAUSSIANS_PER_CORE, _ENTRIES_PER_CORE = 24_000, 6_000  # about 0.1 ms of a kernel's work


def tile_size(size: int) -> int:
    """Larger tiles cut fewer splats in two, but a small view would have too few of them to feed every core."""
    return 64 if size >= 256 else 32


def _at_least(buffer: np.ndarray, rows: int) -> np.ndarray:
    """`buffer`, or an empty and roomier one like it that starts on a cache line."""
    if len(buffer) >= rows:
        return buffer
    shape = (rows + rows // 2, *buffer.shape[1:])
    memory = np.empty(math.prod(shape) + LANES, np.float32)
    return memory[-memory.ctypes.data // 4 % LANES :][: math.prod(shape)].reshape(shape)


class CpuRasterizer:
    device = "cpu"

    def __init__(self, state: MapState | None = None) -> None:
        self._splats = self._strokes = np.empty((0, ROW), np.float32)
        self.upload(state or MapState.fresh(Gaussians.empty()))

    def __reduce__(self) -> tuple[type, tuple[MapState]]:
        return CpuRasterizer, (self._state,)  # without the buffers

    def upload(self, state: MapState) -> None:
        self._state = MapState(*(np.ascontiguousarray(array, np.float32) for array in state))
        self._room = self._state  # the arrays that `_state` is the start of

    def download(self) -> MapState:
        return self._state

    def add(self, state: MapState) -> None:
        count, total = len(self._state.rows), len(self._state.rows) + len(state.rows)
        if total > len(self._room.rows):
            self._room = MapState(*(_at_least(part, total) for part in self._room))
            for room, part in zip(self._room, self._state, strict=True):
                room[:count] = part
        for room, part in zip(self._room, state, strict=True):
            room[count:total] = part
        self._state = MapState(*(room[:total] for room in self._room))

    def take(self, tags: Sequence[int]) -> MapState:
        state, leaving = self._state, np.isin(self._state.rows[:, TAG], tags)
        self.upload(state.select(~leaving))
        return state.select(leaving)

    def move(self, tag: int, new_from_old: np.ndarray) -> None:
        rows = self._state.rows
        tagged = np.flatnonzero(rows[:, TAG] == tag)
        rows[tagged] = Gaussians(rows[tagged]).moved(new_from_old).rows

    def painted(self) -> np.ndarray:
        return np.bincount(self._state.rows[:, TAG].astype(np.int64), self._state.usage[:, PEAK_WEIGHT])

    def render(self, poses: np.ndarray, size: int, inverse_depth: bool = False) -> Rendering:
        images = np.empty((len(poses), size, size, 5), np.float32)
        for pose, image in zip(poses, images, strict=True):
            self._project(pose, size)
            share(blend, *self._tiled, inverse_depth, image)
        return Rendering(images)

    def gradients(self, pose: np.ndarray, size: int, loss: Loss) -> Gradients:
        visible, rows = self.visible_gradients(pose, size, loss), np.zeros_like(self._state.rows)
        rows[visible.indices] = visible.rows
        screen, weight = rows[:, -2:].T.copy()
        rows[:, -2:] = 0
        return Gradients(rows, visible.pose, screen, weight)

    def visible_gradients(self, pose: np.ndarray, size: int, loss: Loss) -> VisibleGradients:
        pose_gradient = self.pose_gradient(pose, size, loss)
        spans = [slice(0), *(slice(i * CHUNK, i * CHUNK + count) for i, count in enumerate(self._counts.tolist()))]
        indices, rows = (np.concatenate([array[span] for span in spans]) for array in (self._owners, self._splats))
        return VisibleGradients(indices, rows, pose_gradient)

    def pose_gradient(self, pose: np.ndarray, size: int, loss: Loss) -> np.ndarray:
        image = self.render(pose[None], size).channels[0]
        gradient = np.ascontiguousarray(loss(Rendering(image)), np.float32).reshape(image.shape)
        share(blend_backward, *self._tiled, gradient)
        return self._project_backward()

    def fit(self, targets: Sequence[Target], rates: Rates, epsilon: float) -> None:
        for pose, image, weights, valid in targets:
            self.step(pose, image, rates, epsilon, weights if valid is None else weights * valid)

    def wait(self) -> None:
        pass

    def step(self, pose: np.ndarray, target: np.ndarray, rates: Rates, epsilon: float, weights: np.ndarray) -> None:
        size = len(target)
        self._project(pose, size)
        target = np.ascontiguousarray(target, np.uint8).reshape(size, size, 3)
        weights = np.ascontiguousarray(weights, np.uint8).reshape(size, size)
        share(blend_and_compare, *self._tiled, target, weights, epsilon)
        self._project_backward()
        camera = np.zeros(ROW, np.float32)
        camera[MEAN] = invert(pose)[:3, 3]
        visible = self._splats, self._owners, self._counts, CHUNK
        settings = ADAM_BETAS, ADAM_CORRECTIONS, ADAM_EPSILON, MIN_WEIGHT
        share(adam, *visible, *self._state, rates.row(), camera, size / 2, *settings, cores=self._cores)

    def _project(self, pose: np.ndarray, size: int) -> None:
        """Fill `_tiled` with each tile's strokes."""
        if size <= 0 or size % 4:
            raise ValueError(f"a view's size must be a positive multiple of 4, not {size}")
        self._view = self._state.rows, np.ascontiguousarray(pose, np.float32), size
        tile, count, chunks = tile_size(size), len(self._state.rows), -(-len(self._state.rows) // CHUNK)
        self._splats, self._owners = _at_least(self._splats, chunks * CHUNK), np.empty(chunks * CHUNK, np.uint32)
        self._counts, self._firsts = np.empty(chunks, np.int64), np.zeros(chunks + 1, np.int64)
        outputs = self._splats, self._owners, self._counts, self._firsts[1:]
        share(project, *self._view, tile, *outputs, cores=count // _GAUSSIANS_PER_CORE)

        across, total = -(-size // tile), int(self._firsts.cumsum(out=self._firsts)[-1])
        self._entries, self._cores = np.empty((total, 2), np.uint32), total // _ENTRIES_PER_CORE
        starts = np.empty((chunks, across**2 + 1), np.int64)
        share(enter, self._splats, self._counts, CHUNK, across, self._firsts, starts, self._entries, cores=self._cores)

        strokes, spans = _at_least(self._strokes, total + LANES * across**2), np.empty((across**2, 4), np.int64)
        share(arrange, self._splats, self._entries, starts, size, tile, MAX_ALPHA, strokes, spans, cores=self._cores)
        longest_first = spans[np.argsort(-spans[:, 3])]  # so that the cores finish together
        self._strokes, self._tiled = strokes, (strokes, longest_first, tile)

    def _project_backward(self) -> np.ndarray:
        pose_gradients = np.empty((len(self._counts), ROW), np.float32)
        blended, visible = (self._firsts, self._entries, self._strokes), (self._splats, self._owners, self._counts)
        share(project_backward, *self._view, *blended, *visible, pose_gradients, cores=self._cores)
        return pose_gradients[:, :6].sum(axis=0, dtype=np.float64)
