"""The rooms, and the furniture that only they use. This list loads without bpy."""

from blender_scenes.scene import Scene

_DESCRIPTIONS = {
    "classroom": "A daylit classroom with rows of desks, a chalkboard, bookshelves and posters",
    "barbershop": "A barber's shop with a chequered floor, a row of mirrors, chrome chairs and a glass front",
    "apartment": "A sitting room, kitchen, study and bedroom, joined in a ring by wide doorways",
    "library": "A sunlit reading room with long tables, alcoves and walls of books",
    "warehouse": "Three aisles of loaded pallet racks behind a loading bay with a forklift",
}
INDOOR_SCENES = {
    name: Scene(description, indoor=True, module=f"{__name__}.{name}") for name, description in _DESCRIPTIONS.items()
}
