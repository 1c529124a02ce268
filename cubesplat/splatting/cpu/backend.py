"""The CPU rasterizer: the map, and the views that are drawn of it."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from cubesplat.geometry import invert
from cubesplat.kernels.threads import THREADS, each, share
from cubesplat.splatting.cpu.adam import adam
from cubesplat.splatting.cpu.canvas import Canvas, at_least
from cubesplat.splatting.cpu.projection import CHUNK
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
    View,
)

Result = TypeVar("Result")


class CpuRasterizer:
    device = "cpu"

    def __init__(self, state: MapState | None = None) -> None:
        self._canvases = [Canvas() for _ in range(THREADS)]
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
            self._room = MapState(*(at_least(part, total) for part in self._room))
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
        canvas = self._canvases[0]
        for pose, image in zip(poses, images, strict=True):
            canvas.project(self._state.rows, pose, size, THREADS)
            canvas.draw(image, inverse_depth)
        return Rendering(images)

    def gradients(self, views: Sequence[View]) -> list[Gradients]:
        return self._each(Canvas.gradients, views)

    def camera_gradients(self, views: Sequence[View]) -> np.ndarray:
        return np.array(self._each(Canvas.differentiate, views))

    def fit(self, targets: Sequence[Target], rates: Rates, epsilon: float) -> None:
        for pose, image, weights, valid in targets:
            self.step(pose, image, rates, epsilon, weights if valid is None else weights * valid)

    def wait(self) -> None:
        pass

    def step(self, pose: np.ndarray, target: np.ndarray, rates: Rates, epsilon: float, weights: np.ndarray) -> None:
        canvas, size = self._canvases[0], len(target)
        canvas.project(self._state.rows, pose, size, THREADS)
        canvas.differentiate_charbonnier(target, weights, epsilon)
        camera = np.zeros(ROW, np.float32)
        camera[MEAN] = invert(pose)[:3, 3]
        settings = rates.row(), camera, size / 2, ADAM_BETAS, ADAM_CORRECTIONS, ADAM_EPSILON, MIN_WEIGHT
        share(adam, *canvas.visible, CHUNK, *self._state, *settings, cores=canvas.cores)

    def _each(self, work: Callable[[Canvas, Loss], Result], views: Sequence[View]) -> list[Result]:
        """A whole view to a core, which costs less than sharing its tiles. The last few share the cores left over."""
        idle = self._canvases[::-1]

        def take_view(i: int) -> Result:
            canvas, (pose, size, loss) = idle.pop(), views[i]
            abreast = min(len(views) - i + i % THREADS, THREADS)
            canvas.project(self._state.rows, pose, size, THREADS // abreast)
            result = work(canvas, loss)
            idle.append(canvas)
            return result

        return each(take_view, range(len(views)), cores=len(idle))
