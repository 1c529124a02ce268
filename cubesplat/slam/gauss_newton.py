"""The paper's tracker: adjoint-consistent Gauss-Newton on a Charbonnier loss over all faces.

The map is rendered, and the frame is aligned to that render by warping, coarse to fine. After a large warp the map
is rendered again, until errors of rendered depth no longer matter.
"""

from typing import NamedTuple

import cv2
import numpy as np

from cubesplat import geometry
from cubesplat.cameras.faces import grey
from cubesplat.cameras.rig import Rig
from cubesplat.depth.prior import SKY_RANGE
from cubesplat.kernels.threads import each
from cubesplat.slam import alignment
from cubesplat.slam.tracking import Quality, Tracked
from cubesplat.splatting.rasterizer import Rasterizer, Rendering

COARSEST = 32
CELLS = 128  # along a face; each gives one point at most
SMALL_WARP = 0.01  # radians of parallax; after a larger one the map is rendered again
CONVERGED_PIXELS = 0.02
LEVEL_ITERATIONS, MAX_RENDERS = 10, 3
EPSILON = 0.01
MIN_POINTS = 50
POINTS_PER_CORE = 10_000  # with fewer, waking another core costs more than it saves


class Level(NamedTuple):
    """One size of the pyramid, face by face."""

    points: list[np.ndarray]
    observed: list[np.ndarray]


class Estimate(NamedTuple):
    observed_from_rendered: np.ndarray = np.eye(4)
    gain: float = 1.0
    bias: float = 0.0


def joint_system(face_from_camera: np.ndarray, systems: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """H = Σ Adᵀ (JᵀWJ) Ad and b = Σ Adᵀ JᵀWr, from each face's [JᵀWJ | JᵀWr], [K, 8, 9].

    The last two unknowns, gain and bias, are the same on every face.
    """
    adjoints = np.tile(np.eye(8), (len(systems), 1, 1))
    adjoints[:, :6, :6] = geometry.adjoint(face_from_camera)
    mapped = adjoints.transpose(0, 2, 1) @ systems
    return (mapped[..., :8] @ adjoints).sum(axis=0), mapped[..., 8].sum(axis=0)


def face_systems(rig: Rig, level: Level, estimate: Estimate) -> tuple[np.ndarray, np.ndarray]:
    """Each face's normal equations [K, 8, 9], and the sums of `alignment.accumulate` over all faces."""
    motions = rig.face_poses(estimate.observed_from_rendered) @ geometry.invert(rig.face_from_camera)

    def accumulate(face: int) -> tuple[np.ndarray, np.ndarray]:
        settings = estimate.gain, estimate.bias, EPSILON, rig.whole
        return alignment.accumulate(level.points[face], level.observed[face], motions[face], *settings)

    results = each(accumulate, range(len(rig)), cores=1 + sum(map(len, level.points)) // POINTS_PER_CORE)
    return np.array([system for system, _ in results]), np.sum([sums for _, sums in results], axis=0)


def gauss_newton_step(rig: Rig, level: Level, estimate: Estimate) -> np.ndarray:
    """The twist of the primary pose, then the changes of gain and bias."""
    hessian, gradient = joint_system(rig.face_from_camera, face_systems(rig, level, estimate)[0])
    step = -np.linalg.lstsq(hessian, gradient, rcond=1e-10)[0]
    step[:6] /= max(estimate.gain, 0.2)  # the Jacobians were taken at unit gain
    return step


def _pyramid(image: np.ndarray, count: int, blur: bool) -> list[np.ndarray]:
    levels = [image]
    for _ in range(count - 1):
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return [cv2.GaussianBlur(level, (3, 3), 0) for level in levels] if blur else levels


def observe(faces: np.ndarray, count: int, valid: np.ndarray | None = None) -> list[list[np.ndarray]]:
    """Grey pyramids of uint8 RGB faces, by face, fine to coarse. Whatever a masked pixel touches is NaN."""
    levels = grey(faces) if valid is None else np.where(valid[: len(faces)], grey(faces), np.float32("nan"))
    return each(lambda face: _pyramid(face * np.float32(1 / 255), count, blur=True), levels)


def prepare(rendering: Rendering, observed: list[list[np.ndarray]], count: int) -> list[Level]:
    """The finest `count` levels, coarse to fine. The rendering holds inverse depth, which a faint sky cannot pull."""

    def select(channels: np.ndarray) -> list[np.ndarray]:
        image, inverse_z, opacity = alignment.planes(channels)
        levels = zip(*(_pyramid(plane, count, plane is image) for plane in (image, inverse_z, opacity)), strict=True)
        return [alignment.select_points(*level, max(len(level[0]) // CELLS, 1)) for level in levels]

    points = each(select, rendering.channels)
    return [Level([face[i] for face in points], [face[i] for face in observed]) for i in reversed(range(count))]


def assess(rig: Rig, rendering: Rendering, level: Level, estimate: Estimate) -> Quality:
    count, loss, both, rendered, observed = face_systems(rig, level, estimate)[1]
    every = slice(None, None, max(rig.size // 64, 1))
    sample = Rendering(rendering.channels[:, every, every])
    shown = np.isfinite([face[every, every] for face in level.observed])
    covered = (sample.opacity > 0.5) & shown
    if count < MIN_POINTS or not covered.any():
        return Quality(np.inf, 0.0, 0.0, np.inf)
    ranges = 1 / (sample.depth * rig.face_rays[every, every, 2])[covered]
    solid = ranges[ranges < SKY_RANGE / 10]
    distance = np.percentile(solid if len(solid) else ranges, 25)
    return Quality(
        loss / count, both / np.sqrt(rendered * observed + 1e-12), covered.sum() / shown.sum(), float(distance)
    )


class GaussNewtonTracker:
    def __init__(self, rig: Rig, max_iterations: int) -> None:
        self._rig, self._max_iterations = rig, max_iterations
        self._levels = 1 + max(int(np.log2(rig.size / COARSEST)), 0)

    def __call__(
        self,
        splats: Rasterizer,
        faces: np.ndarray,
        previous: np.ndarray,
        predicted: np.ndarray,
        valid: np.ndarray | None = None,
    ) -> Tracked:
        rig, observed = self._rig, observe(faces[: len(self._rig)], self._levels, valid)
        pose, iterations, renders = predicted, 0, 0
        while True:
            rendering, estimate = splats.render(rig.face_poses(pose), rig.size, inverse_depth=True), Estimate()
            levels = prepare(rendering, observed, self._levels)
            for to_come, level in zip(reversed(range(len(levels))), levels, strict=True):
                allowed = min(LEVEL_ITERATIONS, (self._max_iterations - iterations + to_come) // (to_come + 1))
                estimate, used = self._descend(level, estimate, allowed)
                iterations += used
            pose, renders = estimate.observed_from_rendered @ pose, renders + 1
            quality = assess(rig, rendering, levels[-1], estimate)
            # Depth matters only to the translation, and a rotation only takes points off their faces.
            twist = geometry.log(estimate.observed_from_rendered)
            warp = np.linalg.norm(twist[:3]) / quality.distance + np.linalg.norm(twist[3:]) / 10
            if warp < SMALL_WARP or renders == MAX_RENDERS or iterations >= self._max_iterations:
                return Tracked(pose, quality, iterations, renders)

    def _descend(self, level: Level, estimate: Estimate, allowed: int) -> tuple[Estimate, int]:
        focal = len(level.observed[0]) / 2
        for iteration in range(allowed):
            step = gauss_newton_step(self._rig, level, estimate)
            motion = estimate.observed_from_rendered @ geometry.exp(step[:6])
            estimate = Estimate(motion, estimate.gain + step[6], estimate.bias + step[7])
            if np.linalg.norm(step[:6]) * focal < CONVERGED_PIXELS:
                return estimate, iteration + 1
        return estimate, allowed
