"""Building a scene in Blender, numbering its objects and reading its geometry back."""

import hashlib
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from blender_scenes import CLASS_PROPERTY, CLASSES, SCENES
from cubesplat.geometry import transform_points
from synpano.survey import Survey


def stage(scene: str, seed: int) -> Survey:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    SCENES[scene].build(seed)
    return survey()


def survey() -> Survey:
    """Give each mesh in the current scene its instance id, and describe the whole."""
    bpy.context.view_layer.update()
    things = [thing for thing in bpy.context.scene.objects if thing.type == "MESH"]
    for instance, thing in enumerate(things, 1):
        thing.pass_index = instance
    classes = np.array([0, *(CLASSES.index(thing[CLASS_PROPERTY]) for thing in things)], np.uint8)
    meshes = [_triangles(thing) for thing in things]
    triangles, triangle_classes = np.concatenate(meshes), np.repeat(classes[1:], [len(mesh) for mesh in meshes])
    digest = hashlib.sha256(triangles.tobytes() + triangle_classes.tobytes() + repr(list(_looks())).encode())
    return Survey(triangles, triangle_classes, classes, digest.hexdigest())


def _triangles(thing: Any) -> np.ndarray:
    mesh = thing.data
    vertices, corners = np.empty(3 * len(mesh.vertices), np.float32), np.empty(3 * len(mesh.loop_triangles), np.int32)
    mesh.vertices.foreach_get("co", vertices)
    mesh.loop_triangles.foreach_get("vertices", corners)
    in_world = transform_points(np.array(thing.matrix_world), vertices.reshape(-1, 3))
    return in_world.astype(np.float32)[corners.reshape(-1, 3)]


def _looks() -> Iterator[Any]:
    """The values that decide how the geometry is shaded."""
    for owner in (*bpy.data.materials, *bpy.data.worlds):
        for node in owner.node_tree.nodes:
            yield [np.array(getattr(socket, "default_value", 0)).tolist() for socket in node.inputs]
    for thing in bpy.context.scene.objects:
        if thing.type == "LIGHT":
            yield thing.data.energy, tuple(thing.data.color), np.array(thing.matrix_world).tolist()
        else:
            yield [slot.name for slot in thing.material_slots]
