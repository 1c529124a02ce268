"""The unbounded scenes, with sky and far scenery. This list loads without bpy."""

from blender_scenes.scene import Scene

_DESCRIPTIONS = {
    "courtyard": "An arcaded courtyard with a fountain, orange trees and a view of the hills",
    "street": "A city street with shops, parked cars, a bus, trees and a crossroads",
    "park": "A city park with lawns, trees, a pond, a bandstand and a playground",
    "village": "A cobbled village square with timbered cottages, a church, a well and fields beyond",
    "harbour": "A fishing harbour with a pier, moored boats, a lighthouse and open sea",
}
OUTDOOR_SCENES = {name: Scene(text, indoor=False, module=f"{__name__}.{name}") for name, text in _DESCRIPTIONS.items()}
