"""A classroom. The seed sets its size, colours, seating, clutter and what is written on the boards."""

import numpy as np

from blender_scenes import building, displays, furniture, lighting, props
from blender_scenes.building import Opening, Wall
from blender_scenes.furniture import DESK_HEIGHT, SHELF_BASE, SHELF_PITCH
from blender_scenes.materials import BLACK, Material, brickwork, floorboards, gloss, matte, pick, tiles, wood
from blender_scenes.model import Model

_SCHEMES = (  # wall, lower wall, and chairs and cupboard doors
    ("#e6dfcc", "#93ad9c", "#3b7f8f"),
    ("#dfe3e2", "#8ea6bd", "#d0763a"),
    ("#ebe2cf", "#cfae72", "#46679f"),
    ("#e2e3d6", "#a5b584", "#b5493c"),
)
_BEECH, _OAK = ("#dfbd8c", "#c9a06c"), ("#b98a55", "#98693c")


def build(rng: np.random.Generator) -> None:
    width, length, height = rng.uniform(7.0, 7.6), rng.uniform(8.6, 9.4), rng.uniform(3.0, 3.25)
    paint, dado, accent = _SCHEMES[rng.integers(len(_SCHEMES))]
    floor = floorboards(*(("#cfad84", "#b48f68"), ("#c4b6a2", "#a89882"))[rng.integers(2)])
    front, left, back, right = building.room(
        width, length, height, floor, tiles("#eff3f8", "#eaeef3", "#b8bbc0", 0.6, 0.022)
    )
    windows = [Opening(length * share, 2.1, 0.92, height - 0.3) for share in (-0.31, 0, 0.31)]
    door = Opening(1.1 - length / 2, 0.96, 0, 2.08)
    for wall, openings in ((front, []), (left, windows), (back, []), (right, [door])):
        wall.build(matte(paint), matte(dado), openings)

    _front(rng, front)
    _window_side(rng, left, windows)
    _back(rng, back, accent)
    _door_side(rng, right, door, accent)
    _seating(rng, width, length, gloss(accent) if rng.random() < 0.7 else wood(*_BEECH))
    _ceiling(width, length, height)
    _yard(rng, left)
    lighting.soft_light((width - 1.6, length - 1.6), (0, 0, height - 0.11), (0, 0, 0), 0.8, "#fff9f0")
    lighting.soft_light((length * 0.85, 1.6), left.point(0, 1.8, 0.2), (90, 0, -90), 2.0, "#eef4ff")


def _front(rng: np.random.Generator, wall: Wall) -> None:
    oak = wood(*_OAK)
    wall.put(displays.chalkboard(rng, pick(rng, ("#2c4a3c", "#2d3638")), oak), 0, 1.55)
    wall.put(displays.alphabet(5.4), -0.2, 2.55)
    wall.put(props.clock(rng, gloss(BLACK)), 2.95, 2.5)
    wall.put(displays.bar_chart(rng), 2.8, 1.55)
    wall.put(props.pot_plant(rng, 1.25), 0.6 - wall.length / 2, out=0.6)
    wall.put(props.waste_bin("#4c5a66"), 2.4, out=0.25)
    wall.put(props.waste_bin("#3f7f4f"), 2.8, out=0.25)

    x, y, _ = wall.point(rng.uniform(-1.7, -1.2), out=1.35)
    furniture.office_desk(oak, gloss("#c9c4b6")).place((x, y, 0), 180)
    furniture.school_chair(gloss(BLACK), gloss("#8e9296")).place((x + 0.2, y + 0.6, 0), rng.normal(180, 15))
    props.laptop().place((x + 0.15, y + 0.08, DESK_HEIGHT), rng.normal(180, 12))
    props.book_pile(rng, 5).place((x - 0.5, y - 0.05, DESK_HEIGHT), rng.normal(0, 15))
    props.pencil_pot(rng).place((x + 0.55, y - 0.15, DESK_HEIGHT))


def _window_side(rng: np.random.Generator, wall: Wall, windows: list[Opening]) -> None:
    aired = rng.integers(len(windows))
    for index, window in enumerate(windows):
        building.fit_window(wall, window, 0.12 if index == aired else rng.uniform(0.15, 0.7), index == aired)
        wall.put(building.radiator(1.4), window.centre)
        wall.put(props.pot_plant(rng, rng.uniform(0.35, 0.5)), window.centre + rng.uniform(-0.8, 0.8), 0.938, 0.06)


def _back(rng: np.random.Generator, wall: Wall, accent: str) -> None:
    beech, start = wood(*_BEECH, "z"), -wall.length / 2
    for along in (start + 1.0, start + 1.95):
        _stocked_bookcase(rng, wall, along, 5, beech)
    wall.put(furniture.cupboard(2.7, 0.88, wood(*_BEECH), gloss(accent)), 0.7, out=0.02)
    wall.put(displays.pinboard(rng, 8, wood(*_OAK)), 0.7, 1.85)
    wall.put(props.globe(), rng.uniform(1.4, 1.8), 0.88, 0.26)
    wall.put(props.book_pile(rng, 4), rng.uniform(0.6, 1.0), 0.88, 0.26)
    for along in (-0.35, 0.05):
        wall.put(props.storage_box(rng), along, 0.88, 0.25)
    wall.put(displays.planets_poster(), wall.length / 2 - 0.75, 1.8)


def _door_side(rng: np.random.Generator, wall: Wall, door: Opening, accent: str) -> None:
    building.fit_door(wall, door, wood(*_OAK, "z"))
    wall.put(building.light_switch(), door.centre + 0.75, 1.15)
    wall.put(props.extinguisher(), door.centre - 0.82, 0.9)
    wall.put(displays.whiteboard(rng), door.centre + 2.0, 1.6)
    wall.put((displays.periodic_table, displays.wall_map)[rng.integers(2)](), door.centre + 4.0, 1.85)
    _stocked_bookcase(rng, wall, door.centre + 4.0, 2, wood(*_BEECH, "z"))
    for number in range(5):
        colour = accent if number % 2 == 0 else "#d8d6cc"
        wall.put(furniture.locker(number, colour), wall.length / 2 - 2.3 + 0.36 * number, out=0.02)
    wall.put(props.storage_box(rng), wall.length / 2 - rng.uniform(1.0, 2.1), 1.8, 0.25)


def _stocked_bookcase(rng: np.random.Generator, wall: Wall, along: float, shelves: int, timber: Material) -> None:
    wall.put(furniture.bookcase(0.9, shelves, timber), along, out=0.02)
    for shelf in range(shelves):
        up = SHELF_BASE + shelf * SHELF_PITCH
        if rng.random() < 0.8:
            wall.put(props.book_row(rng, 0.86), along, up, 0.29)
        else:
            wall.put(props.storage_box(rng), along + rng.uniform(-0.2, 0.2), up, 0.18)
    wall.put(props.pot_plant(rng, 0.45), along + rng.uniform(-0.25, 0.25), SHELF_BASE + shelves * SHELF_PITCH, 0.2)


def _seating(rng: np.random.Generator, width: float, length: float, shell: Material) -> None:
    steel = gloss(pick(rng, ("#9a9da1", "#5b6066", "#b9b6ab")))
    desk, chair = furniture.school_desk(wood(*_BEECH), steel), furniture.school_chair(shell, steel)
    columns = (-2.1, -0.7, 0.7, 2.1) if rng.random() < 0.5 else (-2.35, -1.57, -0.39, 0.39, 1.57, 2.35)
    for row in np.linspace(1.9 - length / 2, length / 2 - 2.9, 4):
        for column in columns:
            x, y = column * width / 7 - 0.1 + rng.normal(0, 0.008), row + rng.normal(0, 0.03)
            desk.place((x, y, 0), rng.normal(0, 1.5))
            chair.place((x + rng.normal(0, 0.025), y - rng.uniform(0.42, 0.58), 0), rng.normal(0, 9))
            _belongings(rng, x, y)


def _belongings(rng: np.random.Generator, x: float, y: float) -> None:
    chance = rng.random()
    if chance < 0.4:
        props.exercise_book(rng).place((x - 0.05, y - 0.06, DESK_HEIGHT), rng.normal(0, 12))
    elif chance < 0.75:
        props.book_pile(rng, int(rng.integers(1, 4))).place((x - 0.12, y + 0.03, DESK_HEIGHT), rng.normal(90, 25))
    if rng.random() < 0.4:
        (props.bottle, props.pencil_pot)[rng.integers(2)](rng).place((x + 0.26, y + 0.17, DESK_HEIGHT))
    if rng.random() < 0.35:
        props.backpack(rng).place((x + rng.normal(0, 0.05), y + 0.38, 0), rng.normal(180, 15))


def _ceiling(width: float, length: float, height: float) -> None:
    lamp = building.strip_lamp()
    for x in (-width / 4, width / 4):
        for y in (-length * 0.3, 0, length * 0.3):
            lamp.place((x, y, height), 90)
    for x, y in ((0.3, -2.1), (-0.3, 2.7)):
        building.ceiling_vent().place((x, y, height))
    building.projector().place((0, length / 2 - 3.4, height))


def _yard(rng: np.random.Generator, wall: Wall) -> None:
    """What the windows look out on: paving, a brick wall and trees far off."""
    paving, boundary, stone = Model("ground"), Model("wall"), matte("#c4c0b5")
    paving.box((40, 8, 0.1), (0, 4 + building.THICKNESS, -0.2), tiles("#a9a69e", "#9b9890", "#77756f", 0.8, 0.02), 0)
    boundary.box((40, 0.3, 1.3), (0, 8, 0.5), brickwork(), 0)
    boundary.box((40, 0.4, 0.08), (0, 8, 1.19), stone, 0)
    for x in np.arange(-18, 19, 3):
        boundary.box((0.45, 0.5, 1.6), (x, 8, 0.65), brickwork(), 0)
        boundary.box((0.55, 0.6, 0.08), (x, 8, 1.49), stone, 0)
    wall.put(paving, 0)
    wall.put(boundary, 0)
    lighting.sky("forest", rng.uniform(0, 360), exposure=1.4, daylight=1.4)
