"""The geometry of two views, on unit bearing vectors [N, 3]."""

import numpy as np

from cubesplat.geometry import nearest_rotation, normalise, rigid


def fit_rotation(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The robust second_from_first rotation, and the parallax angle that it leaves at each point."""
    weights = np.ones(len(first))
    for _ in range(10):
        rotation = nearest_rotation((second * weights[:, None]).T @ first)
        parallax = np.linalg.norm(second - first @ rotation.T, axis=1)
        weights = 1 / (parallax + 1e-4)
    return rotation, parallax


def triangulate(second_from_first: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Inverse ranges along `first`; negative for a point behind it."""
    by_range = np.cross(second, second_from_first[:3, 3])
    at_infinity = np.cross(second, first @ second_from_first[:3, :3].T)
    return -(by_range * at_infinity).sum(axis=1) / ((by_range**2).sum(axis=1) + 1e-9)


def _eight_point(products: np.ndarray) -> np.ndarray:
    """Essential matrices [..., 3, 3] from rows of second ⊗ first, [..., N, 9]."""
    null = np.linalg.eigh(np.swapaxes(products, -1, -2) @ products)[1][..., 0]
    left, _, right = np.linalg.svd(null.reshape(*null.shape[:-1], 3, 3))
    return left[..., :2] @ right[..., :2, :]


def relative_pose(
    first: np.ndarray, second: np.ndarray, tolerance: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """second_from_first with a unit baseline, by RANSAC; and which points fit it within `tolerance` radians."""
    products = (second[:, :, None] * first[:, None, :]).reshape(-1, 9)

    def errors(essential: np.ndarray) -> np.ndarray:
        return np.abs((normalise(first @ np.swapaxes(essential, -1, -2) + 1e-12) * second).sum(axis=-1))

    guesses = _eight_point(products[rng.integers(len(first), size=(300, 10))])
    essential = guesses[np.minimum(errors(guesses), tolerance).sum(axis=1).argmin()]
    for _ in range(3):
        essential = _eight_point(products[errors(essential) < tolerance])

    left, _, right = np.linalg.svd(essential)
    quarter_turn = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
    rotations = [left @ turn @ right * np.linalg.det(left @ right) for turn in (quarter_turn, quarter_turn.T)]
    # The twisted pair differs by half a turn, so the true rotation is the one that brings the rays together.
    rotation = max(rotations, key=lambda r: (first @ r.T * second).sum())
    motion = rigid(rotation, left[:, 2])
    motion[:3, 3] *= np.sign(np.median(triangulate(motion, first, second)) + 1e-12)
    return motion, errors(essential) < tolerance
