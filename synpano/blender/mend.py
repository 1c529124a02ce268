"""Standing in for what a user's scene lacks: textures, linked files, a sky and lamps."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from blender_scenes import lighting
from synpano.paths.free_space import FreeSpace
from synpano.paths.survey import Survey
from synpano.scene_file import some

_BULB_SPACING, _BULB_WATTS, _MAX_BULBS = 3.0, 22.0, 40
_SKY = 0.42, 0.52, 0.68, 1
_LAMP_RADIANCE = 2.0  # a material that glows less is a screen or a baked texture, and lights little


def nodes_in_use() -> Iterator[Any]:
    """The shader nodes of the current scene's meshes and world."""
    scene = bpy.context.scene
    materials = dict.fromkeys(slot.material for thing in scene.objects for slot in thing.material_slots)
    for owner in filter(None, [*materials, scene.world]):
        yield from _nodes(owner.node_tree)


def _nodes(tree: Any) -> Iterator[Any]:
    for node in tree.nodes if tree else ():
        yield node
        yield from _nodes(getattr(node, "node_tree", None))


def image_file(image: Any) -> Path | None:
    """Where an image is read from, unless it lies in the scene's own file."""
    if image.packed_file or image.source == "GENERATED":
        return None
    return Path(bpy.path.abspath(image.filepath_from_user(), library=image.library))


def mend_files(scene_file: Path) -> Iterator[str]:
    """Unplug missing textures, which Cycles would paint magenta. Yields notes."""
    missing = []
    for node in list(nodes_in_use()):
        if (image := getattr(node, "image", None)) and (file := image_file(image)) and not _loads(image):
            missing.append(file.name)
            for link in [link for output in node.outputs for link in output.links]:
                node.id_data.links.remove(link)
    if missing:
        yield f"textures are missing, so plain colours stand in ({some(missing)}): pack them, or mend their paths"
    if lost := [library.name for library in bpy.data.libraries if library.is_missing]:
        yield f"linked files are missing, so their objects are left out ({some(lost)}): mend their paths"
    if scene_file.suffix.lower() == ".obj" and not any(map(_is_coloured, nodes_in_use())):
        yield "the scene has no colours or textures: check that its .mtl file lies beside it"


def _loads(image: Any) -> bool:
    width = image.size[0]
    image.buffers_free()  # Cycles reads its own copy
    return bool(width)


def _is_coloured(node: Any) -> bool:
    colour = node.inputs.get("Base Color")
    return bool(colour and (colour.is_linked or not np.allclose(colour.default_value[:3], 0.8)))


def mend_lights(survey: Survey) -> Iterator[str]:
    """Light a scene that would be black. Yields notes."""
    scene = bpy.context.scene
    sky = scene.world and _radiance(_nodes(scene.world.node_tree), "BACKGROUND") > 0.2
    lit = any(thing.type == "LIGHT" and thing.data.energy > 0 for thing in scene.objects) or any(
        _radiance(nodes_in_use(), kind) >= _LAMP_RADIANCE for kind in ("EMISSION", "BSDF_PRINCIPLED")
    )
    if not scene.world or not (sky or lit):
        scene.world = bpy.data.worlds.new("sky")
        scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = _SKY
        yield "the scene has no sky: added a plain one"
    if not lit and survey.indoor:
        places = _bulb_places(FreeSpace(survey))
        for place in places:
            lighting.bulb(place, 0.2, _BULB_WATTS, "#fffaf2")
        yield f"the scene has no lights: added {len(places)} unseen lamp(s)"
    elif not lit and not sky:
        lighting.sun(bearing=-50, elevation=48, strength=2)
        yield "the scene has no lights: added a sun"


def _radiance(nodes: Iterator[Any], kind: str) -> float:
    """The most that a node of this kind gives off. An input that other nodes feed counts as 1."""
    names = ("Emission Color", "Emission Strength") if kind == "BSDF_PRINCIPLED" else ("Color", "Strength")
    sources = [[node.inputs[name] for name in names] for node in nodes if node.type == kind]
    return max(
        (
            (1 if colour.is_linked else max(colour.default_value[:3]))
            * (1 if strength.is_linked else strength.default_value)
            for colour, strength in sources
        ),
        default=0,
    )


def _bulb_places(space: FreeSpace) -> list[tuple[float, float, float]]:
    """Spread over the free space, the most open places first."""
    cells, room = np.argwhere(space.passable), space.room[space.passable]
    cells = cells[np.argsort(-room, kind="stable")[: np.sum(room >= min(0.7, room.max()))]]
    places: list[tuple[float, float, float]] = []
    while len(cells) and len(places) < _MAX_BULBS:
        x, y = space.grid.centres(cells[0])
        places.append((x, y, space.highest[tuple(cells[0])]))
        cells = cells[np.linalg.norm(cells - cells[0], axis=1) * space.grid.cell >= _BULB_SPACING]
    return places
