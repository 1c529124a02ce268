"""Building or loading a scene in Blender, numbering its objects and reading its geometry back."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from blender_scenes import CLASS_PROPERTY, CLASSES, ROAM, SCENES
from cubesplat.errors import CubeSplatError
from cubesplat.files import sha256
from cubesplat.geometry import transform_points
from synpano.blender.flatten import flatten
from synpano.blender.load import load
from synpano.blender.mend import image_file, mend_files, mend_lights, nodes_in_use
from synpano.paths.standpoint import find_standpoints
from synpano.paths.survey import Survey
from synpano.scene_file import Labeller, class_table, read_mapping


def stage(scene: str, seed: int, classes: str | None = None) -> Survey:
    """Make a built-in scene or a user's file the current scene. `classes` is the mapping file for a user's names."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    if scene in SCENES:
        SCENES[scene].build(seed)
        return replace(survey(), indoor=SCENES[scene].indoor)
    return _stage_file(Path(scene), read_mapping(Path(classes)) if classes else {})


def _stage_file(path: Path, mapping: dict[str, str]) -> Survey:
    source, notes = load(path)
    labeller = Labeller(mapping)
    notes += [*flatten(source, labeller), *labeller.notes(), *mend_files(path)]
    found = survey(class_table([*mapping.values(), *(thing[CLASS_PROPERTY] for thing in _visible_meshes())]))
    standpoints, indoor = find_standpoints(found)
    found = replace(found, standpoints=standpoints, indoor=indoor)
    x, y, z = standpoints[0]
    site = f"filming {'indoors' if indoor else 'outdoors'} near ({x:.1f}, {y:.1f}, {z:.1f}) in a scene of {found.size}"
    return replace(found, notes=(site, *notes, *mend_lights(found)))


def survey(classes: tuple[str, ...] = CLASSES) -> Survey:
    """Give each mesh in the current scene its instance id, and describe the whole."""
    bpy.context.view_layer.update()
    things = _visible_meshes()
    for instance, thing in enumerate(things, 1):
        thing.pass_index = instance
    labels = np.array([0, *(classes.index(thing[CLASS_PROPERTY]) for thing in things)], np.uint8)
    meshes = [_triangles(thing) for thing in things]
    if not meshes or not np.isfinite(triangles := np.concatenate(meshes)).all():
        raise CubeSplatError("the scene has no surface that a camera can see, or one at no finite place: mend it")
    instances = np.repeat(np.arange(1, len(labels), dtype=np.uint16), [len(mesh) for mesh in meshes])
    digest = hashlib.sha256(triangles.tobytes() + labels[instances].tobytes() + repr([classes, *_looks()]).encode())
    return Survey(triangles, instances, labels, digest.hexdigest(), classes, roam=_roam_box())


def _visible_meshes() -> list[Any]:
    return [thing for thing in bpy.context.scene.objects if thing.type == "MESH" and thing.visible_camera]


def _triangles(thing: Any) -> np.ndarray:
    mesh = thing.data
    vertices, corners = np.empty(3 * len(mesh.vertices), np.float32), np.empty(3 * len(mesh.loop_triangles), np.int32)
    mesh.vertices.foreach_get("co", vertices)
    mesh.loop_triangles.foreach_get("vertices", corners)
    in_world = transform_points(np.array(thing.matrix_world), vertices.reshape(-1, 3))
    return in_world.astype(np.float32)[corners.reshape(-1, 3)]


def _roam_box() -> np.ndarray | None:
    """The box that the empty shows, which reaches its display size from its centre."""
    for thing in bpy.context.scene.objects:
        if thing.type == "EMPTY" and thing.name.partition(".")[0] == ROAM:
            matrix = np.array(thing.matrix_world)
            return matrix[:3, 3] + np.outer((-1, 1), np.abs(matrix[:3, :3]).sum(axis=1) * thing.empty_display_size)
    return None


def _looks() -> Iterator[Any]:
    """The values that decide how the geometry is shaded."""
    images = {}
    for node in nodes_in_use():
        yield [np.array(getattr(socket, "default_value", 0)).tolist() for socket in node.inputs]
        images[getattr(node, "image", None)] = True
    for image in filter(None, images):
        if image.packed_file:
            yield hashlib.sha256(image.packed_file.data).hexdigest()
        elif (file := image_file(image)) and file.is_file():
            yield sha256(file)
    for thing in bpy.context.scene.objects:
        if thing.type == "LIGHT":
            yield thing.data.energy, tuple(thing.data.color), np.array(thing.matrix_world).tolist()
        else:
            yield [slot.name for slot in thing.material_slots]
