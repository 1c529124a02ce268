"""The unbounded scenes, with sky and far scenery. This list loads without bpy."""

from blender_scenes.scene import Scene

_DESCRIPTIONS = {
    "street": "A city street with shops, parked cars, a bus, trees and a crossroads",
}
OUTDOOR_SCENES = {name: Scene(text, indoor=False, module=f"{__name__}.{name}") for name, text in _DESCRIPTIONS.items()}
