"""Real spherical harmonics above degree 0, with the order and signs of 3DGS files."""

from math import pi, sqrt

import numpy as np

COUNTS = (0, 3, 8, 15)  # how many there are up to each degree


def basis(directions: np.ndarray, count: int) -> np.ndarray:
    """The first `count` of them at unit `directions` [N, 3], as [count, N]."""
    x, y, z = directions.T
    xx, yy, zz = x * x, y * y, z * z
    # Each is ±√(weight / π) times a polynomial; the sign alternates with the order.
    terms = [
        (3 / 4, -y),
        (3 / 4, z),
        (3 / 4, -x),
        (15 / 4, x * y),
        (15 / 4, -y * z),
        (5 / 16, 3 * zz - 1),
        (15 / 4, -x * z),
        (15 / 16, xx - yy),
        (35 / 32, -y * (3 * xx - yy)),
        (105 / 4, x * y * z),
        (21 / 32, -y * (5 * zz - 1)),
        (7 / 16, z * (5 * zz - 3)),
        (21 / 32, -x * (5 * zz - 1)),
        (105 / 16, z * (xx - yy)),
        (35 / 32, -x * (xx - 3 * yy)),
    ]
    return np.array([sqrt(weight / pi) * polynomial for weight, polynomial in terms[:count]])
