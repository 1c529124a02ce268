"""The unbounded scenes, with sky and far scenery. This list loads without bpy."""

from blender_scenes.scene import Scene

OUTDOOR_SCENES: dict[str, Scene] = {}
