"""3-vectors inside kernels, as tuples of lanes or of numbers."""

from typing import Any

import numpy as np

from cubesplat.kernels.jit import inlined

Vector = tuple[Any, Any, Any]


@inlined
def dot(a: Vector, b: Vector) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def plus(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def times(a: Vector, factor: Any) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inlined
def rotate(matrix: np.ndarray, v: Vector) -> Vector:
    """The matrix's top-left 3×3 times v."""
    return (
        v[0] * matrix[0, 0] + v[1] * matrix[0, 1] + v[2] * matrix[0, 2],
        v[0] * matrix[1, 0] + v[1] * matrix[1, 1] + v[2] * matrix[1, 2],
        v[0] * matrix[2, 0] + v[1] * matrix[2, 1] + v[2] * matrix[2, 2],
    )


@inlined
def translation(transform: np.ndarray) -> Vector:
    return transform[0, 3], transform[1, 3], transform[2, 3]
