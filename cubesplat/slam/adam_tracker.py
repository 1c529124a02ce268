"""The tracker of MonoGS and of the authors' released code: Adam on opacity-weighted L1 through the rasterizer."""

import numpy as np

from cubesplat import geometry
from cubesplat.cameras.rig import Rig
from cubesplat.kernels.jit import kernel
from cubesplat.slam.gauss_newton import Estimate, assess, observe, prepare
from cubesplat.slam.tracking import Tracked
from cubesplat.splatting.rasterizer import FREE_OPACITY, L1, Rasterizer, View

RATES = np.array([0.001] * 3 + [0.003] * 3 + [0.01] * 2)  # translation, rotation, log gain and bias
BETAS = 0.9, 0.999
CONVERGED = 2e-4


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
        counted = np.ones(faces.shape[:3], bool) if counted is None else counted
        losses = [L1(faces[face], counted[face], exposure, opacity=self._opacity) for face in range(len(self._rig))]
        while count < self._max_iterations and length >= self._converged:
            pose, length = adam.step(self.gradient(splats, losses, pose), pose, exposure)
            count += 1
        return pose, exposure, count

    def gradient(self, splats: Rasterizer, losses: list[L1], pose: np.ndarray) -> np.ndarray:
        """Of the faces' summed losses: Σ Adᵀ · g⁽ᵏ⁾ for the primary pose's twist, then for log gain and bias."""
        faces = zip(self._rig.face_poses(pose), losses, strict=True)
        by_face = splats.camera_gradients([View(face_pose, self._rig.size, loss) for face_pose, loss in faces])
        return np.concatenate([np.einsum("kij,ki->j", self._adjoints, by_face[:, :6]), by_face[:, 6:].sum(axis=0)])
