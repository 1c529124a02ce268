"""The tracker of MonoGS and of the authors' released code: Adam on opacity-weighted L1 through the rasterizer."""

import numpy as np

from cubesplat import geometry
from cubesplat.cameras.rig import Rig
from cubesplat.kernels.jit import kernel
from cubesplat.kernels.threads import share, tasks
from cubesplat.slam.gauss_newton import Estimate, assess, observe, prepare
from cubesplat.slam.tracking import Tracked
from cubesplat.splatting.rasterizer import Rasterizer, Rendering

RATES = np.array([0.001] * 3 + [0.003] * 3 + [0.01] * 2)  # translation, rotation, log gain and bias
BETAS = 0.9, 0.999
CONVERGED = 2e-4
_BAND = 32  # rows to a task
# What the drawn opacity is to a loss: nothing, a fixed weight, or a weight that the gradient also goes through.
UNWEIGHTED, FIXED_OPACITY, FREE_OPACITY = range(3)


@kernel
def _weighted_l1(
    counter: np.ndarray,
    channels: np.ndarray,  # [S, S, 5]
    target: np.ndarray,  # uint8 [S, S, 3]
    weights: np.ndarray,  # float32 [S, S]
    opacity: int,
    exposure: np.ndarray,  # [2]
    gradient: np.ndarray,  # out [S, S, 5]
    by_exposure: np.ndarray,  # out [bands, 2]
) -> None:
    gain, bias, unit = np.float32(np.exp(exposure[0])), np.float32(exposure[1]), np.float32(1 / 255)
    for band in tasks(counter, len(by_exposure)):
        rows = slice(band * _BAND, (band + 1) * _BAND)
        drawn, wanted, shares = channels[rows].ravel(), target[rows].ravel(), weights[rows].ravel()
        out = gradient[rows].ravel()
        by_gain = by_bias = np.float32(0)
        for i in range(len(shares)):
            weight, error = shares[i] if opacity == UNWEIGHTED else shares[i] * drawn[5 * i + 4], np.float32(0)
            for c in range(3):
                colour = gain * drawn[5 * i + c]
                residual = colour + bias - wanted[3 * i + c] * unit
                slope = np.copysign(weight, residual)
                out[5 * i + c] = slope * gain
                by_gain, by_bias, error = by_gain + slope * colour, by_bias + slope, error + abs(residual)
            out[5 * i + 3], out[5 * i + 4] = 0, shares[i] * error if opacity == FREE_OPACITY else np.float32(0)
        by_exposure[band, 0], by_exposure[band, 1] = by_gain, by_bias


class L1Loss:
    """Σ weight · |gain · colour + bias − target| over one face, where the weight may include the drawn opacity."""

    def __init__(
        self, target: np.ndarray, weights: np.ndarray, exposure: np.ndarray, opacity: int = UNWEIGHTED
    ) -> None:
        """`target` is uint8 [S, S, 3] and `weights` [S, S]. `exposure`, log gain and bias, is read at every call."""
        self._terms = np.ascontiguousarray(target), np.ascontiguousarray(weights, np.float32), opacity, exposure
        self._by_exposure = np.empty((-(-len(target) // _BAND), 2))

    def __call__(self, rendering: Rendering) -> np.ndarray:
        gradient = np.empty_like(rendering.channels)
        share(_weighted_l1, rendering.channels, *self._terms, gradient, self._by_exposure)
        return gradient

    @property
    def by_exposure(self) -> np.ndarray:
        """The last call's gradient for log gain and bias."""
        return self._by_exposure.sum(axis=0)


@kernel
def _adam_step(
    gradient: np.ndarray,  # [8]
    rates: np.ndarray,  # [8]
    count: int,
    moments: np.ndarray,  # [2, 8]
    pose: np.ndarray,  # [4, 4]
    exposure: np.ndarray,  # [2]
) -> tuple[np.ndarray, float]:
    step = np.empty(8)
    for i in range(8):
        first = moments[0, i] = BETAS[0] * moments[0, i] + (1 - BETAS[0]) * gradient[i]
        second = moments[1, i] = BETAS[1] * moments[1, i] + (1 - BETAS[1]) * gradient[i] ** 2
        step[i] = -rates[i] * first / (1 - BETAS[0] ** count) / (np.sqrt(second / (1 - BETAS[1] ** count)) + 1e-8)
    exposure += step[6:]
    # Cayley's rotation is exactly orthogonal, and equals the exponential to second order.
    moved, half = pose.copy(), step[3:6] / 2
    for column in range(4):
        turned = np.cross(half, pose[:3, column])
        moved[:3, column] += 2 * (turned + np.cross(half, turned)) / (1 + (half**2).sum())
    moved[:3, 3] += step[:3]
    return moved, np.sqrt((step[:6] ** 2).sum())


class PoseAdam:
    """Adam on one camera's twist and exposure."""

    def __init__(self, rates: np.ndarray) -> None:
        self._rates, self._moments, self._count = rates, np.zeros((2, 8)), 0

    def step(self, gradient: np.ndarray, pose: np.ndarray, exposure: np.ndarray) -> tuple[np.ndarray, float]:
        """The new camera_from_world, and the length of the twist that led there. `exposure` changes in place."""
        self._count += 1
        return _adam_step(gradient, self._rates, self._count, self._moments, np.ascontiguousarray(pose), exposure)


class AdamTracker:
    def __init__(
        self, rig: Rig, max_iterations: int, converged: float = CONVERGED, opacity: int = FREE_OPACITY
    ) -> None:
        self._rig, self._max_iterations, self._converged, self._opacity = rig, max_iterations, converged, opacity
        self._adjoints = geometry.adjoint(rig.face_from_camera)

    def __call__(
        self,
        splats: Rasterizer,
        faces: np.ndarray,
        previous: np.ndarray,
        predicted: np.ndarray,
        valid: np.ndarray | None = None,
    ) -> Tracked:
        pose, exposure, count = self.descend(splats, faces, previous, valid)
        rendering = splats.render(self._rig.face_poses(pose), self._rig.size, inverse_depth=True)
        (level,) = prepare(rendering, observe(faces[: len(self._rig)], 1, valid), 1)
        quality = assess(self._rig, rendering, level, Estimate(gain=np.exp(exposure[0]), bias=exposure[1]))
        return Tracked(pose, quality, count, count + 1)

    def descend(
        self, splats: Rasterizer, faces: np.ndarray, pose: np.ndarray, counted: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """From `pose`, on the pixels `counted` [K, S, S]: camera_from_world, log gain and bias, and the steps taken."""
        adam, exposure, count, length = PoseAdam(RATES), np.zeros(2), 0, np.inf
        losses = self._losses(faces, exposure, counted)
        while count < self._max_iterations and length >= self._converged:
            pose, length = adam.step(self._gradient(splats, losses, pose), pose, exposure)
            count += 1
        return pose, exposure, count

    def gradient(self, splats: Rasterizer, faces: np.ndarray, pose: np.ndarray, exposure: np.ndarray) -> np.ndarray:
        """For the primary pose's twist, Σ Adᵀ · g⁽ᵏ⁾; then for log gain and bias."""
        return self._gradient(splats, self._losses(faces, exposure, None), pose)

    def _losses(self, faces: np.ndarray, exposure: np.ndarray, counted: np.ndarray | None) -> list[L1Loss]:
        weights = np.ones(faces.shape[:3], np.float32) if counted is None else counted
        return [L1Loss(faces[face], weights[face], exposure, self._opacity) for face in range(len(self._rig))]

    def _gradient(self, splats: Rasterizer, losses: list[L1Loss], pose: np.ndarray) -> np.ndarray:
        total = np.zeros(8)
        for face_pose, adjoint, loss in zip(self._rig.face_poses(pose), self._adjoints, losses, strict=True):
            total[:6] += adjoint.T @ splats.pose_gradient(face_pose, self._rig.size, loss)
            total[6:] += loss.by_exposure
        return total
