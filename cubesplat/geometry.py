"""Rigid transforms as 4×4 float64 matrices. A twist is (translation, rotation) and acts on the left."""

import numpy as np
from scipy.spatial.transform import Rotation

_GENERATORS = -np.cross(np.eye(3)[:, None], np.eye(3)).reshape(3, 9)  # of rotations about x, y and z


def rigid(rotation: np.ndarray, translation: np.ndarray | float = 0.0) -> np.ndarray:
    """[..., 3, 3] and [..., 3] to [..., 4, 4]."""
    transform = np.zeros((*rotation.shape[:-2], 4, 4))
    transform[..., :3, :3] = rotation
    transform[..., :3, 3] = translation
    transform[..., 3, 3] = 1
    return transform


def invert(transform: np.ndarray) -> np.ndarray:
    """The inverse of [..., 4, 4]."""
    rotation = np.swapaxes(transform[..., :3, :3], -1, -2)
    return rigid(rotation, -(rotation @ transform[..., :3, 3:])[..., 0])


def transform_points(b_from_a: np.ndarray, points_in_a: np.ndarray) -> np.ndarray:
    """Apply one [4, 4] to [..., 3]."""
    return points_in_a @ b_from_a[:3, :3].T + b_from_a[:3, 3]


def normalise(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def skew(vectors: np.ndarray) -> np.ndarray:
    """[..., 3] to the [..., 3, 3] for which skew(a) @ b = a × b."""
    return (vectors @ _GENERATORS).reshape(*vectors.shape, 3)


def _left_jacobian(rotation_vector: np.ndarray) -> np.ndarray:
    angle, cross = float(np.linalg.norm(rotation_vector)), skew(rotation_vector)
    if angle < 1e-4:
        return np.eye(3) + cross / 2 + cross @ cross / 6
    return np.eye(3) + 2 * (np.sin(angle / 2) / angle) ** 2 * cross + (angle - np.sin(angle)) / angle**3 * cross @ cross


def exp(twist: np.ndarray) -> np.ndarray:
    """[6] to [4, 4]."""
    jacobian = _left_jacobian(twist[3:])
    return rigid(np.eye(3) + skew(twist[3:]) @ jacobian, jacobian @ twist[:3])


def log(transform: np.ndarray) -> np.ndarray:
    """[4, 4] to [6]."""
    rotation_vector = Rotation.from_matrix(transform[:3, :3]).as_rotvec()
    return np.concatenate([np.linalg.solve(_left_jacobian(rotation_vector), transform[:3, 3]), rotation_vector])


def adjoint(transform: np.ndarray) -> np.ndarray:
    """The [..., 6, 6] for which M · exp(ξ) = exp(Ad(M) · ξ) · M."""
    rotation = transform[..., :3, :3]
    matrix = np.zeros((*transform.shape[:-2], 6, 6))
    matrix[..., :3, :3] = matrix[..., 3:, 3:] = rotation
    matrix[..., :3, 3:] = skew(transform[..., :3, 3]) @ rotation
    return matrix


def interpolate(start: np.ndarray, end: np.ndarray, fraction: float) -> np.ndarray:
    """The screw motion from `start` (0) to `end` (1); a fraction past 1 extrapolates."""
    return orthonormalise(exp(fraction * log(end @ invert(start))) @ start)


def orthonormalise(transform: np.ndarray) -> np.ndarray:
    """Rounding errors grow exponentially in poses that are fed back through `invert`."""
    return rigid(nearest_rotation(transform[:3, :3]), transform[:3, 3])


def nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    """The rotation closest to a [3, 3]. For Σ b · aᵀ, it is the one that best turns each a onto its b."""
    left, _, right = np.linalg.svd(matrix)
    return left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right


def baseline(a_from_world: np.ndarray, b_from_world: np.ndarray) -> np.ndarray:
    """The distance between the centres of cameras [..., 4, 4]."""
    return np.linalg.norm((a_from_world @ invert(b_from_world))[..., :3, 3], axis=-1)
