"""The tracker of the authors' released code, as a yardstick: Adam on opacity-weighted L1 through the rasterizer."""

from functools import partial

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


@kernel
def _weighted_l1(
    counter: np.ndarray,
    channels: np.ndarray,  # [S, S, 5]
    target: np.ndarray,  # uint8 [S, S, 3]
    gain: np.float32,
    bias: np.float32,
    gradient: np.ndarray,  # out [S, S, 5], of Σ opacity · |gain · colour + bias − target|
    exposure: np.ndarray,  # out [S, 2], each row's gradient for log gain and bias
) -> None:
    for row in tasks(counter, len(target)):
        by_gain = by_bias = np.float32(0)
        for column in range(len(target)):
            error = np.float32(0)
            for c in range(3):
                residual = gain * channels[row, column, c] + bias - target[row, column, c] * np.float32(1 / 255)
                slope = np.copysign(channels[row, column, 4], residual)
                gradient[row, column, c] = slope * gain
                by_gain, by_bias = by_gain + slope * gain * channels[row, column, c], by_bias + slope
                error += abs(residual)
            gradient[row, column, 3], gradient[row, column, 4] = 0, error
        exposure[row, 0], exposure[row, 1] = by_gain, by_bias


class AdamTracker:
    def __init__(self, rig: Rig, max_iterations: int) -> None:
        self._rig, self._max_iterations = rig, max_iterations
        self._adjoints = geometry.adjoint(rig.face_from_camera)
        self._upstream = np.empty((rig.size, rig.size, 5), np.float32)

    def __call__(self, splats: Rasterizer, faces: np.ndarray, previous: np.ndarray, predicted: np.ndarray) -> Tracked:
        pose, exposure, first, second = previous, np.zeros(2), np.zeros(8), np.zeros(8)
        for count in range(1, self._max_iterations + 1):
            gradient = self.gradient(splats, faces, pose, exposure)
            first = BETAS[0] * first + (1 - BETAS[0]) * gradient
            second = BETAS[1] * second + (1 - BETAS[1]) * gradient**2
            step = -RATES * first / (1 - BETAS[0] ** count) / (np.sqrt(second / (1 - BETAS[1] ** count)) + 1e-8)
            pose, exposure = geometry.exp(step[:6]) @ pose, exposure + step[6:]
            if np.linalg.norm(step[:6]) < CONVERGED:
                break
        rendering = splats.render(self._rig.face_poses(pose), self._rig.size)
        (level,) = prepare(rendering, observe(faces[: len(self._rig)], 1), 1)
        quality = assess(self._rig, rendering, level, Estimate(gain=np.exp(exposure[0]), bias=exposure[1]))
        return Tracked(pose, quality, count, count + 1)

    def gradient(self, splats: Rasterizer, faces: np.ndarray, pose: np.ndarray, exposure: np.ndarray) -> np.ndarray:
        """For the primary pose's twist, Σ Adᵀ · g⁽ᵏ⁾; then for log gain and bias."""
        gain, bias = np.float32(np.exp(exposure[0])), np.float32(exposure[1])
        total, by_exposure = np.zeros(8), np.empty((self._rig.size, 2))

        def loss(target: np.ndarray, rendering: Rendering) -> np.ndarray:
            share(_weighted_l1, rendering.channels, target, gain, bias, self._upstream, by_exposure)
            return self._upstream

        for face_pose, adjoint, target in zip(self._rig.face_poses(pose), self._adjoints, faces, strict=False):
            total[:6] += adjoint.T @ splats.pose_gradient(face_pose, self._rig.size, partial(loss, target))
            total[6:] += by_exposure.sum(axis=0)
        return total
