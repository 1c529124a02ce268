"""Copying a user's scene as plain meshes and lamps, so that the ground truth describes just what is rendered."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import bpy
from mathutils import Matrix

from blender_scenes import CLASS_PROPERTY, ROAM
from cubesplat.errors import CubeSplatError
from synpano.scene_file import Labeller

MAX_OBJECTS, MAX_TRIANGLES = 32_767, 5_000_000  # the first is Blender's greatest object index
_RAYS = ("visible_camera", "visible_diffuse", "visible_glossy", "visible_transmission", "visible_shadow")
_UNSUPPORTED = {"CURVES": "hair", "POINTCLOUD": "point cloud", "VOLUME": "volume", "GREASEPENCIL": "grease pencil"}


def flatten(source: Any, labeller: Labeller) -> list[str]:
    """Fill the current scene from `source`, with modifiers applied and instances made real. Returns notes."""
    _show_as_rendered(source)
    with bpy.context.temp_override(scene=source, view_layer=source.view_layers[0]):
        graph = bpy.context.evaluated_depsgraph_get()
    _check_size(graph)
    metres = Matrix.Scale(source.unit_settings.scale_length, 4)
    folders, shared, copies, left_out = dict(_folders(source.collection, [])), dict[Any, Any](), [], Counter[str]()
    for instance in graph.object_instances:
        thing = instance.object
        left_out.update(_unsupported(thing))
        if thing.type == "EMPTY" and thing.name.lower() == ROAM:
            copy = bpy.data.objects.new(ROAM, None)
            copy.empty_display_size = thing.empty_display_size
        elif not instance.show_self:
            continue
        elif thing.type == "LIGHT":
            copy = bpy.data.objects.new(thing.name, _lamp(thing, source.unit_settings.scale_length))
        elif thing.type == "MESH" and len(thing.data.polygons) and not _is_fog(thing):
            copy = bpy.data.objects.new(thing.name, _mesh(thing, shared))
            stated = str(thing.get(CLASS_PROPERTY, "")).strip().lower()
            copy[CLASS_PROPERTY] = labeller.label(_names(instance, folders), stated)
        else:
            continue
        copy.matrix_world = metres @ instance.matrix_world
        copy.color = thing.color
        for ray in _RAYS:
            setattr(copy, ray, getattr(thing, ray) and getattr(instance.parent or thing, ray))
        copies.append(copy)
    for copy in copies:  # linking earlier would disturb the graph
        bpy.context.scene.collection.objects.link(copy)
    bpy.context.scene.world, bpy.context.scene.frame_current = source.world, source.frame_current
    for material in bpy.data.materials:
        material.displacement_method = "BUMP"  # true displacement would move surfaces at render time
    return [f"left out {count} {kind} object(s)" for kind, count in left_out.items()]


def _show_as_rendered(scene: Any) -> None:
    """Python sees only the viewport's version of a scene."""
    for collection in bpy.data.collections:
        collection.hide_viewport = collection.hide_render
    for thing in bpy.data.objects:
        thing.hide_viewport, thing.show_instancer_for_viewport = thing.hide_render, thing.show_instancer_for_render
        if thing.name.lower() == ROAM and thing.type == "EMPTY":
            thing.hide_viewport = False
        for modifier in thing.modifiers:
            modifier.show_viewport = modifier.show_render
            if modifier.type in ("SUBSURF", "MULTIRES"):
                modifier.levels = modifier.render_levels
    for ball in bpy.data.metaballs:
        ball.resolution = ball.render_resolution
    for curve in bpy.data.curves:
        curve.resolution_u = curve.render_resolution_u or curve.resolution_u
    for particles in bpy.data.particles:
        particles.display_percentage, particles.display_method = 100, "RENDER"
        particles.child_percent = particles.rendered_child_count
    scene.render.simplify_subdivision = scene.render.simplify_subdivision_render


def _check_size(graph: Any) -> None:
    objects = triangles = 0
    for instance in graph.object_instances:
        if instance.object.type == "MESH" and instance.show_self:
            mesh = instance.object.data
            objects, triangles = objects + 1, triangles + len(mesh.loops) - 2 * len(mesh.polygons)
            if objects > MAX_OBJECTS or triangles > MAX_TRIANGLES:
                raise CubeSplatError(
                    f"the scene is over the limit of {MAX_OBJECTS:,} objects or {MAX_TRIANGLES:,} triangles, "
                    "instances included: hide some from the render, or lower the subdivision"
                )
    if not triangles:
        raise CubeSplatError("the scene has no surfaces to render: check that its objects are enabled in renders")


def _mesh(thing: Any, shared: dict[Any, Any]) -> Any:
    materials = tuple(slot.material and slot.material.original for slot in thing.material_slots)
    key = thing.data.as_pointer(), materials
    if key not in shared:
        mesh = shared[key] = thing.data.copy()
        for index, material in enumerate(materials[: len(mesh.materials)]):
            mesh.materials[index] = material  # an object may override its mesh's materials
    return shared[key]


def _lamp(thing: Any, metres: float) -> Any:
    lamp = thing.data.copy()
    lamp.animation_data_clear()
    if lamp.type != "SUN":
        lamp.energy *= metres**2
        lamp.shadow_soft_size *= metres
    return lamp


def _is_fog(thing: Any) -> bool:
    """A mesh whose materials have a volume and no surface."""
    trees = [slot.material and slot.material.node_tree for slot in thing.material_slots]
    outputs = [tree and tree.get_output_node("CYCLES") for tree in trees]
    return bool(outputs) and all(
        node and node.inputs["Volume"].is_linked and not node.inputs["Surface"].is_linked for node in outputs
    )


def _unsupported(thing: Any) -> Iterator[str]:
    """Curves, text and metaballs are not here: the graph lists each again as a mesh."""
    if thing.type in _UNSUPPORTED:
        yield _UNSUPPORTED[thing.type]
    elif thing.type == "MESH" and _is_fog(thing):
        yield "volume"
    elif any(
        system.settings.render_type == "PATH" and system.settings.type == "HAIR" for system in thing.particle_systems
    ):
        yield "hair"


def _folders(collection: Any, outer: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each collection's name with its own and those of the collections round it, innermost first."""
    for child in collection.children:
        yield child.name, [child.name, *outer]
        yield from _folders(child, [child.name, *outer])


def _names(instance: Any, folders: dict[str, list[str]]) -> list[str]:
    """The names that may tell an object's class, the most telling first."""
    thing = instance.object
    holders = [thing.original, *([instance.parent.original] if instance.is_instance else [])]
    scattered = instance.is_instance and holders[0] == holders[1]  # geometry nodes name instances for their maker
    names = [thing.data.name, thing.name] if scattered else [thing.name, thing.data.name]
    for holder in holders:
        ancestor = holder
        while ancestor:
            names.append(ancestor.name)
            ancestor = ancestor.parent
        for collection in holder.users_collection:
            names += folders.get(collection.name, [collection.name])
    if len(thing.material_slots) == 1:
        names.append(thing.material_slots[0].name)
    return names
