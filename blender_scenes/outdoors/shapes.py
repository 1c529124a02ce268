"""Plain shapes that cost few triangles, for scenes that need thousands of them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from blender_scenes.materials import Material
from blender_scenes.model import Model, Points, Vector, circle
from cubesplat.geometry import normalise

Span = tuple[float, float]
_BOX_FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))


class Assembly(defaultdict[str, Model]):
    """Models of several classes that share one frame, such as a house's walls, roof and windows."""

    def __missing__(self, label: str) -> Model:
        return self.setdefault(label, Model(label))

    def place(self, at: Vector = (0, 0, 0), yaw: float = 0.0) -> None:
        for model in self.values():
            model.place(at, yaw)


def about(centre: float, width: float) -> Span:
    return centre - width / 2, centre + width / 2


def beside(at: Vector, yaw: float, offset: Vector) -> np.ndarray:
    """The point at `offset` in the frame of a model that is placed at `at` and `yaw`."""
    cos, sin = np.cos(np.radians(yaw)), np.sin(np.radians(yaw))
    return np.array([(cos, -sin, 0), (sin, cos, 0), (0, 0, 1)]) @ offset + at


def bearing(degrees: float, distance: float, z: float = 0.0) -> np.ndarray:
    """A point at an angle from +x."""
    return beside((0, 0, z), degrees, (distance, 0, 0))


def facing(at: Vector, target: Vector = (0, 0)) -> float:
    """The yaw that turns the front of a model at `at` towards `target`."""
    return float(np.degrees(np.arctan2(target[1] - at[1], target[0] - at[0])) + 90)


def face(model: Model, corners: Points, material: Material) -> None:
    model.mesh(corners, [range(len(corners))], material)


def block(model: Model, xs: Span, ys: Span, zs: Span, material: Material) -> None:
    """A sharp-edged box between limits."""
    model.mesh([(x, y, z) for x in sorted(xs) for y in sorted(ys) for z in sorted(zs)], _BOX_FACES, material)


def panel(model: Model, xs: Span, y: float, zs: Span, material: Material) -> None:
    """An upright rectangle between limits, facing the front."""
    face(model, [(xs[0], y, zs[0]), (xs[1], y, zs[0]), (xs[1], y, zs[1]), (xs[0], y, zs[1])], material)


def sheet(model: Model, xs: Span, ys: Span, z: float, material: Material) -> None:
    """A level rectangle between limits, facing up."""
    (left, right), (near, far) = sorted(xs), sorted(ys)
    face(model, [(left, near, z), (right, near, z), (right, far, z), (left, far, z)], material)


def skin(model: Model, grid: Sequence[Points] | np.ndarray, material: Material) -> None:
    """An open surface through [rows, columns, 3]."""
    points = np.asarray(grid, float)
    index = np.arange(points.size // 3).reshape(points.shape[:2])
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1)
    model.mesh(points.reshape(-1, 3), quads.reshape(-1, 4).tolist(), material)


def rod(model: Model, points: Points, radius: float | Vector, material: Material, sides: int = 6) -> None:
    """A bar through points, with one radius or one for each point. Four sides give a square beam."""
    line = np.asarray(points, float)
    tangents = normalise(np.gradient(line, axis=0))
    across = np.eye(3)[np.abs(tangents).max(axis=0).argmin()]
    first = normalise(across - tangents * (tangents @ across)[:, None])
    axes = np.stack([first, np.cross(tangents, first)], axis=1)
    section = circle(2 * sides)[1::2]
    model.loft(list(line[:, None] + np.reshape(radius, (-1, 1, 1)) * (section @ axes)), material)


def blob(model: Model, radii: Vector, at: Vector, material: Material, sides: int = 8) -> None:
    """An ellipsoid."""
    angles = np.linspace(0.2, np.pi - 0.2, sides // 2 + 2)
    rings = [np.insert(np.sin(angle) * circle(sides), 2, -np.cos(angle), axis=1) for angle in angles]
    model.loft([ring * radii + at for ring in rings], material)


def boulder(model: Model, rng: np.random.Generator, radii: Vector, at: Vector, material: Material) -> None:
    """A lump of rock of about `radii`."""
    rings = np.array([np.insert(width * circle(6), 2, z, axis=1) for width, z in ((0.8, -0.8), (1.1, 0.1), (0.6, 0.9))])
    model.loft(list((rings + rng.normal(0, 0.12, rings.shape)) * rng.uniform(0.8, 1.25, 3) * radii + at), material)


def hoop(model: Model, radius: float, at: Vector, thickness: float, material: Material) -> None:
    """A ring that faces the front."""
    rod(model, np.insert(radius * circle(16)[[*range(16), 0]], 1, 0, axis=1) + at, thickness, material)


def hanging(start: Vector, end: Vector, sag: float, count: int = 9) -> np.ndarray:
    """Points along a slack line."""
    return np.linspace(start, end, count) - np.outer(1 - np.linspace(-1, 1, count) ** 2, (0, 0, sag))


def ribbon(model: Model, line: np.ndarray, width: float, z: float, material: Material) -> None:
    """A level strip along [count, 2]."""
    left = normalise(np.gradient(line, axis=0))[:, ::-1] * (-width / 2, width / 2)
    skin(model, np.insert(np.stack([line - left, line + left]), 2, z, axis=2), material)


def rounded(rng: np.random.Generator, radii: Vector, count: int = 48) -> np.ndarray:
    """An uneven oval about the origin, [count, 2]."""
    angles = np.arange(count) * 2 * np.pi / count
    swell = 1 + 0.07 * np.sin(3 * angles + rng.uniform(0, 7)) + 0.04 * np.sin(5 * angles + rng.uniform(0, 7))
    return circle(count) * swell[:, None] * radii


def arch(centre: float, radius: float, spring: float) -> np.ndarray:
    """(x, z) points over a half circle, from right to left."""
    return radius * circle(24)[:13] + np.array([centre, spring])
