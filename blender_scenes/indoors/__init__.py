"""The rooms, and the furniture that only they use. This list loads without bpy."""

from blender_scenes.scene import Scene

_DESCRIPTIONS = {
    "classroom": "A daylit classroom with rows of desks, a chalkboard, bookshelves and posters",
}
INDOOR_SCENES = {
    name: Scene(description, indoor=True, module=f"{__name__}.{name}") for name, description in _DESCRIPTIONS.items()
}
