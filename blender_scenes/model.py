"""Shapes gathered into one labelled object. A model stands on z = 0 and its front faces −y. Metres and degrees."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from scipy.spatial.transform import Rotation

from blender_scenes import CLASS_PROPERTY
from blender_scenes.materials import Material
from cubesplat.geometry import normalise, rigid, transform_points

Vector = Sequence[float] | np.ndarray
Points = Sequence[Vector] | np.ndarray


def _pose(at: Vector, turn: Vector) -> np.ndarray:
    return rigid(Rotation.from_euler("xyz", turn, degrees=True).as_matrix(), np.asarray(at))


def circle(sides: int) -> np.ndarray:
    """Points round the unit circle, [sides, 2]."""
    angles = np.arange(sides) * 2 * np.pi / sides
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def _rounded_rectangle(width: float, depth: float, radius: float, steps: int) -> np.ndarray:
    quadrants = np.repeat(np.arange(4), steps + 1)
    angles = (quadrants + np.tile(np.linspace(0, 1, steps + 1), 4)) * np.pi / 2
    corners = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])[quadrants] * (width / 2 - radius, depth / 2 - radius)
    return corners + radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)


def _round_corners(points: np.ndarray, reach: float) -> np.ndarray:
    """Replace each inner corner of a polyline with a parabola that starts `reach` before it."""
    t = np.linspace(0, 1, 5)[:, None]
    bends = [
        corner + reach * ((1 - t) ** 2 * normalise(before - corner) + t**2 * normalise(after - corner))
        for before, corner, after in zip(points, points[1:], points[2:], strict=False)
    ]
    return np.vstack([points[0], *bends, points[-1]])


class Model:
    def __init__(self, label: str) -> None:
        self._label = label
        self._vertices: list[list[float]] = []
        self._faces: list[list[int]] = []
        self._materials: list[Material] = []
        self._model_from_part = np.eye(4)
        self._shared: Any = None  # the mesh data of the copies placed since the last change

    @contextmanager
    def moved(self, at: Vector = (0, 0, 0), turn: Vector = (0, 0, 0)) -> Iterator[None]:
        """Shapes added in this block are turned about x, y and z, then shifted."""
        outer = self._model_from_part
        self._model_from_part = outer @ _pose(at, turn)
        yield
        self._model_from_part = outer

    def mesh(self, vertices: Points, faces: Sequence[Sequence[int]], material: Material) -> None:
        first, self._shared = len(self._vertices), None
        self._vertices += transform_points(self._model_from_part, np.asarray(vertices, float)).tolist()
        self._faces += [[first + corner for corner in face] for face in faces]
        self._materials += [material] * len(faces)

    def loft(self, rings: Sequence[Points], material: Material) -> None:
        """A closed skin over [rings, sides, 3]."""
        vertices = np.array(rings)
        count, sides, _ = vertices.shape
        index = np.arange(count * sides).reshape(count, sides)
        beside = np.roll(index, -1, axis=1)
        quads = np.stack([index[:-1], beside[:-1], beside[1:], index[1:]], axis=-1).reshape(-1, 4)
        caps = [index[0, ::-1].tolist(), index[-1].tolist()]
        self.mesh(vertices.reshape(-1, 3), quads.tolist() + caps, material)

    def box(self, size: Vector, at: Vector, material: Material, bevel: float = 0.004, corner: float = 0.0) -> None:
        """A box centred on `at`, with chamfered edges. `corner` rounds its outline as seen along z."""
        width, depth, height = size
        bevel = min(bevel, min(size) / 3)
        if bevel:
            outline = _rounded_rectangle(width, depth, corner or bevel, 5 if corner else 1)
            inset = outline * (1 - 2 * bevel / width, 1 - 2 * bevel / depth)
            levels = [(inset, 0), (outline, bevel), (outline, height - bevel), (inset, height)]
        else:
            outline = _rounded_rectangle(width, depth, 0, 0)
            levels = [(outline, 0), (outline, height)]
        self.loft([np.insert(ring, 2, z - height / 2, axis=1) + at for ring, z in levels], material)

    def cushion(self, size: Vector, at: Vector, material: Material, radius: float = 0.05) -> None:
        """A box centred on `at`, with every edge rounded."""
        width, depth, height = size
        radius = min(radius, min(size) / 2.05)
        rings = []
        for angle in np.radians([-90, -60, -30, -1, 1, 30, 60, 90]):
            reach = radius * max(np.cos(angle), 0.1)
            outline = _rounded_rectangle(width - 2 * (radius - reach), depth - 2 * (radius - reach), reach, 3)
            z = np.sign(angle) * (height / 2 - radius) + radius * np.sin(angle)
            rings.append(np.insert(outline, 2, z, axis=1) + at)
        self.loft(rings, material)

    def prism(self, outline: Points, front: float, back: float, material: Material) -> None:
        """A polygon of (x, z) points, anticlockwise as seen from the front, swept along y."""
        self.loft([[(x, y, z) for x, z in outline] for y in (back, front)], material)

    def strut(self, start: Vector, end: Vector, side: float, material: Material) -> None:
        """A straight bar of square section: a third of the triangles of a tube."""
        run = normalise(np.subtract(end, start))
        across = normalise(np.cross(run, np.eye(3)[np.abs(run).argmin()]))
        section = _rounded_rectangle(side, side, 0, 0) @ np.stack([across, np.cross(run, across)])
        self.loft([section + start, section + end], material)

    def lathe(self, profile: Points, at: Vector, material: Material, sides: int = 20) -> None:
        """Spin rows of (radius, z) about the vertical through `at`."""
        self.loft([np.insert(radius * circle(sides), 2, z, axis=1) + at for radius, z in profile], material)

    def ball(self, radius: float, at: Vector, material: Material) -> None:
        angles = np.linspace(0.05, np.pi - 0.05, 12)
        self.lathe(radius * np.stack([np.sin(angles), -np.cos(angles)], axis=1), at, material)

    def tube(self, points: Points, radius: float, material: Material, bend: float = 0.05) -> None:
        """A pipe along a polyline, bent at its corners."""
        line = _round_corners(np.asarray(points, float), bend)
        runs = normalise(np.diff(line, axis=0))
        tangents = normalise(np.vstack([runs[0], runs[:-1] + runs[1:], runs[-1]]))
        side = np.eye(3)[np.abs(tangents[0]).argmin()]
        rings = []
        for point, tangent in zip(line, tangents, strict=True):
            side = normalise(side - (side @ tangent) * tangent)  # carried along, so that the pipe never twists
            rings.append(point + radius * circle(10) @ np.stack([side, np.cross(tangent, side)]))
        self.loft(rings, material)

    def patch(self, outline: Points, y: float, material: Material) -> None:
        """A flat polygon of (x, z) points, facing the front."""
        self.mesh([(x, y, z) for x, z in outline], [range(len(outline))], material)

    def card(self, size: Vector, at: Vector, material: Material) -> None:
        """A flat rectangle of (width, height), facing the front."""
        self.patch(_rounded_rectangle(size[0], size[1], 0, 0) + np.array([at[0], at[2]]), at[1], material)

    def disc(self, radius: float, at: Vector, material: Material) -> None:
        self.patch(radius * circle(24) + (at[0], at[2]), at[1], material)

    def text(self, words: str, size: float, at: Vector, material: Material, align: str = "CENTER") -> None:
        """Flat lettering in Blender's own font, facing the front, with its baseline through `at`."""
        curve = bpy.data.curves.new("text", "FONT")
        curve.body, curve.size, curve.align_x, curve.resolution_u = words, size, align, 2
        curve.offset = size * 0.012  # bolder strokes survive a panorama's few pixels
        holder = bpy.data.objects.new("text", curve)
        letters = holder.to_mesh()
        vertices = np.array([(vertex.co.x, 0, vertex.co.y) for vertex in letters.vertices]) + at
        self.mesh(vertices, [list(face.vertices) for face in letters.polygons], material)
        bpy.data.objects.remove(holder)
        bpy.data.curves.remove(curve)

    def place(self, at: Vector = (0, 0, 0), yaw: float = 0.0) -> None:
        """Put a copy in the scene, as an instance of its own."""
        self._shared = self._shared or self._to_mesh()
        thing = bpy.data.objects.new(self._label, self._shared)
        thing.location, thing.rotation_euler = at, (0, 0, np.radians(yaw))
        thing[CLASS_PROPERTY] = self._label
        bpy.context.scene.collection.objects.link(thing)

    def _to_mesh(self) -> Any:
        mesh = bpy.data.meshes.new(self._label)
        mesh.from_pydata(self._vertices, [], self._faces)
        slots = {material: slot for slot, material in enumerate(dict.fromkeys(self._materials))}
        for material in slots:
            mesh.materials.append(material)
        mesh.polygons.foreach_set("material_index", [slots[material] for material in self._materials])
        mesh.shade_smooth()
        mesh.set_sharp_from_angle(angle=np.radians(40))
        return mesh
