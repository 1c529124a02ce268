"""Four rooms joined in a ring by wide doorways. The seed sets their sizes, colours, pictures and clutter."""

from dataclasses import dataclass

import numpy as np

from blender_scenes import building, furniture, lighting, props
from blender_scenes.building import THICKNESS, Opening, Wall
from blender_scenes.furniture import DESK_HEIGHT, SHELF_BASE, SHELF_PITCH
from blender_scenes.indoors import decor, fittings, home_furniture, kitchen, outlook, seating
from blender_scenes.indoors.kitchen import UNIT, WORKTOP_HEIGHT
from blender_scenes.indoors.seating import LOW_TABLE_HEIGHT, TABLE_HEIGHT
from blender_scenes.materials import BLACK, WHITE, Material, floorboards, gloss, matte, tiles, wall_tiles, wood
from blender_scenes.model import Model

_DOORWAY = (1.9, 2.4)  # width and height
_RING = 2.0  # from where the partitions cross to the middle of each doorway
_SCHEMES = (  # feature wall, upholstery, accent and kitchen units
    ("#8fa8a0", "#56708c", "#d9a441", "#5f8078"),
    ("#c99a7c", "#6f8468", "#b5533c", "#e6e2d6"),
    ("#8ea2bd", "#a8a296", "#2f5d68", "#3f5673"),
    ("#d6c08a", "#a85a40", "#3f5673", "#9aa88c"),
)
_WOODS = (  # furniture and floor
    (("#a8763f", "#82552b"), ("#d6c0a0", "#bfa47e")),
    (("#d2ae7c", "#b98f5c"), ("#b89670", "#977552")),
)


@dataclass(frozen=True)
class _Style:
    feature: str
    upholstery: str
    accent: str
    units: str
    timber: Material
    paint: Material


def build(rng: np.random.Generator) -> None:
    west, east, south, north = rng.uniform((5.3, 4.4, 4.9, 4.2), (5.8, 4.8, 5.3, 4.5))
    height = rng.uniform(2.75, 2.9)
    grain, boards = _WOODS[rng.integers(len(_WOODS))]
    style = _Style(*_SCHEMES[rng.integers(len(_SCHEMES))], wood(*grain), matte("#ebe6d8"))
    stone = tiles("#bfa084", "#ab8668", "#c9c2b4", 0.3, 0.012)
    for furnish, width, length, floor in (
        (_sitting_room, -west, -south, floorboards(*boards)),
        (_kitchen, east, -south, stone),
        (_bedroom, -west, north, floorboards(*boards)),
        (_hall, east, north, floorboards(*boards)),
    ):
        x, y = ((side + np.sign(side) * THICKNESS) / 2 for side in (width, length))
        walls = building.room(abs(width), abs(length), height, floor, matte("#d6d6d6"), (x, y), THICKNESS / 2)
        furnish(rng, style, *walls)
        for wall in walls:
            fittings.cornice(wall, 0.09, gloss(WHITE))
        fittings.drum_lamp().place((x, y, height))
        lighting.bulb((x, y, 1.65), 0.45, 3.6 * abs(width * length), "#fffbf4")
    lighting.sun(rng.uniform(240, 300), rng.uniform(30, 38), 6)
    outlook.town_sky(rng, 1.6)


def _partition(wall: Wall, paint: Material) -> None:
    """Build this room's half of an inner wall. The partitions cross at the origin."""
    crossing = -wall.x * np.cos(np.radians(wall.yaw)) - wall.y * np.sin(np.radians(wall.yaw))
    inward = np.sign(crossing)
    doorway = Opening(crossing - inward * _RING, _DOORWAY[0], 0, _DOORWAY[1])
    wall.build(paint, None, [doorway])
    fittings.architrave(wall, doorway, gloss(WHITE))
    wall.put(building.light_switch(), doorway.centre + inward * 1.2, 1.15)


def _window_wall(wall: Wall, style: _Style, centres: tuple[float, ...], cloth: str) -> None:
    windows = [Opening(centre, 1.5, 0.85, 2.4) for centre in centres]
    wall.build(style.paint, None, windows)
    for window in windows:
        fittings.glaze(wall, window, 2, 3, gloss(WHITE))
        fittings.curtains(wall, window, matte(cloth))
        wall.put(building.radiator(0.9), window.centre)


def _bookcase(rng: np.random.Generator, wall: Wall, along: float, timber: Material) -> None:
    wall.put(furniture.bookcase(0.8, 5, timber), along, out=0.025)
    for shelf in range(6):
        up = SHELF_BASE + shelf * SHELF_PITCH
        if shelf < 5 and rng.random() < 0.75:
            wall.put(props.book_row(rng, 0.76), along, up, 0.29)
        else:
            wall.put(decor.vase(rng, rng.uniform(0.18, 0.3)), along + rng.uniform(-0.25, 0.25), up, 0.18)


def _sitting_room(rng: np.random.Generator, style: _Style, front: Wall, left: Wall, back: Wall, right: Wall) -> None:
    _partition(front, style.paint)
    _partition(right, style.paint)
    left.build(matte(style.feature), None)
    _window_wall(back, style, (-1.2, 1.25), "#d9cdb2")
    outlook.terrace(rng, back, -3.2)
    cloth, timber = matte(style.upholstery), style.timber
    left.put(decor.rug(2.9, 2.1, "#c9c0ac", style.upholstery), -0.1, out=1.75)
    left.put(seating.sofa(3, cloth, timber, (style.accent, "#e0d8c4")), -0.1, out=0.05)
    left.put(decor.landscape(rng, 1.2, 0.85, timber), -0.5, 1.7)
    left.put(decor.abstract(rng, 0.62, 0.85, timber), 0.6, 1.7)
    left.put(fittings.shaded_lamp(1.6, gloss(BLACK)), -1.6, out=0.4)
    left.put(props.pot_plant(rng, 1.3), 1.55, out=0.5)
    left.put(seating.table(1.15, 0.6, LOW_TABLE_HEIGHT, timber), -0.1, 0.012, 1.65, rng.normal(0, 4))
    left.put(props.book_pile(rng, 3), -0.4, LOW_TABLE_HEIGHT + 0.012, 1.65, rng.uniform(0, 90))
    left.put(decor.mug(rng), 0.25, LOW_TABLE_HEIGHT + 0.012, 1.55)
    left.put(seating.sofa(1, matte(style.accent), timber, ("#e0d8c4",)), -1.85, out=2.75, turn=rng.uniform(105, 125))
    along = 1.45 - front.length / 2
    front.put(home_furniture.drawers(1.7, 0.55, timber, gloss(WHITE)), along, out=0.03)
    front.put(home_furniture.television(), along, 0.55, 0.03)
    for offset in (0.65, 1.48):
        _bookcase(rng, right, right.length / 2 - offset, gloss(WHITE))
    front.put(decor.abstract(rng, 0.5, 0.65, gloss(BLACK)), front.length / 2 - 0.42, 1.65)


def _kitchen(rng: np.random.Generator, style: _Style, front: Wall, left: Wall, back: Wall, right: Wall) -> None:
    _partition(front, style.paint)
    _partition(left, style.paint)
    window, paint = Opening(-0.3, 1.7, 1.1, 2.4), gloss(style.units)
    back.build(style.paint, None, [window])
    fittings.glaze(back, window, 3, 2, gloss(WHITE))
    right.build(style.paint, None)
    corner, splashback = right.length / 2, Model("wall")
    splashback.card((6 * UNIT, 0.75), (0, -0.004, 1.26), wall_tiles("#f0eee8", "#e2e4e0", "#a5a29a"))
    right.put(splashback, corner - 3 * UNIT)
    for start, count in ((0, 3), (4, 2)):
        along = corner - UNIT * (start + count / 2)
        right.put(kitchen.base_units(count, paint, style.timber), along)
        right.put(kitchen.wall_units(count, paint), along)
    right.put(kitchen.cooker(), corner - 3.5 * UNIT)
    right.put(kitchen.fridge(rng), corner - 6 * UNIT - 0.37)
    right.put(kitchen.kettle(), corner - rng.uniform(2.7, 3.3), WORKTOP_HEIGHT, 0.3)
    right.put(decor.bottles(rng, 1.0), corner - 1.1, WORKTOP_HEIGHT, 0.12)
    back.put(kitchen.base_units(4, paint, style.timber), 0.62 + 2 * UNIT - back.length / 2)
    back.put(kitchen.sink(), window.centre, WORKTOP_HEIGHT)
    back.put(props.pot_plant(rng, 0.45), window.centre + 0.75, WORKTOP_HEIGHT, 0.3)
    back.put(props.waste_bin("#9fa3a8"), 3.3 - back.length / 2, out=0.25)
    back.put(props.clock(rng, gloss(style.accent)), 1.4, 2.0)
    left.put(decor.abstract(rng, 0.9, 0.7, style.timber), 1.1 - left.length / 2, 1.6)
    front.put(decor.abstract(rng, 0.5, 0.5, gloss(BLACK)), 0.42 - front.length / 2, 1.65)
    front.put(decor.landscape(rng, 0.6, 0.8, style.timber), front.length / 2 - 0.85, 1.6)

    x, y, _ = left.point(2.2 - left.length / 2, out=1.9)
    seating.table(1.4, 0.9, TABLE_HEIGHT, style.timber).place((x, y, 0))
    kitchen.fruit_bowl(rng).place((x, y, TABLE_HEIGHT))
    chair, plate = seating.wooden_chair(style.timber, matte(style.accent)), kitchen.plate()
    for seat, side in np.ndindex(2, 2):
        across, toward = x + 0.7 * (seat - 0.5), 1 - 2 * side
        chair.place((across, y + toward * rng.uniform(0.45, 0.62), 0), rng.normal(180 * side, 8))
        plate.place((across, y + toward * 0.28, TABLE_HEIGHT), rng.normal(0, 5))


def _bedroom(rng: np.random.Generator, style: _Style, front: Wall, left: Wall, back: Wall, right: Wall) -> None:
    _partition(back, style.paint)
    _partition(right, style.paint)
    left.build(matte(style.upholstery), None)
    _window_wall(front, style, (-0.6,), style.accent)
    outlook.terrace(rng, front, -3.2)
    timber = style.timber
    left.put(decor.rug(2.6, 1.9, style.feature, "#a89882"), 0.4, out=1.9)
    left.put(home_furniture.bed(rng, timber, style.feature, style.accent), 0.4, out=0.03)
    left.put(decor.landscape(rng, 1.4, 0.7, gloss(WHITE)), 0.4, 1.8)
    for along in (-0.82, 1.62):
        left.put(home_furniture.drawers(0.48, 0.55, timber, timber), along, out=0.03)
        left.put(fittings.shaded_lamp(0.5, gloss(WHITE)), along, 0.55, 0.22)
    back.put(furniture.cupboard(1.8, 2.2, timber, gloss("#e6e2d6")), back.length / 2 - 1.4, out=0.03)
    along = front.length / 2 - 1.2
    front.put(home_furniture.drawers(1.15, 0.85, timber, timber), along, out=0.03)
    front.put(fittings.mirror(0.8, 0.95, timber), along, 1.55)
    front.put(decor.vase(rng, 0.2, 8), along + 0.42, 0.85, 0.28)
    front.put(decor.bottles(rng, 0.4), along - 0.3, 0.85, 0.25)
    right.put(props.pot_plant(rng, 1.0), 0.5 - right.length / 2, out=0.45)
    back.put(fittings.mirror(0.45, 1.5, gloss(BLACK)), 0.33 - back.length / 2, 1.15)
    back.put(props.backpack(rng), back.length / 2 - 2.55, out=0.25)
    right.put(decor.abstract(rng, 0.55, 0.75, timber), 0.65 - right.length / 2, 1.6)


def _hall(rng: np.random.Generator, style: _Style, front: Wall, left: Wall, back: Wall, right: Wall) -> None:
    """The way in, which doubles as a study."""
    _partition(back, style.paint)
    _partition(left, style.paint)
    _window_wall(front, style, (-0.9,), "#d9cdb2")
    door, timber = Opening(right.length / 2 - 1.2, 0.95, 0, 2.1), style.timber
    right.build(matte(style.feature), None, [door])
    fittings.panelled_door(right, door, gloss(style.accent), gloss(WHITE))
    right.put(decor.rug(1.1, 1.6, style.accent, style.upholstery), door.centre, out=1.0)
    right.put(fittings.coat_stand(rng, timber, (style.upholstery, "#3a3a40")), door.centre - 0.95, out=0.4)
    _bookcase(rng, right, door.centre - 1.9, timber)
    back.put(home_furniture.drawers(1.0, 0.8, timber, gloss(WHITE)), 0.85 - back.length / 2, out=0.03)
    back.put(fittings.mirror(0.7, 0.9, gloss(BLACK)), 0.85 - back.length / 2, 1.55)
    back.put(props.pot_plant(rng, 0.45), 0.55 - back.length / 2, 0.8, 0.25)
    along = front.length / 2 - 1.15
    front.put(furniture.office_desk(timber, gloss(WHITE)), along, out=0.4)
    front.put(decor.monitor(), along - 0.15, DESK_HEIGHT, 0.3)
    front.put(fittings.shaded_lamp(0.5, fittings.brass()), along + 0.55, DESK_HEIGHT, 0.22)
    front.put(decor.mug(rng), along + 0.3, DESK_HEIGHT, 0.55)
    front.put(seating.wooden_chair(timber, matte(style.upholstery)), along - 0.2, out=1.0, turn=rng.normal(180, 15))
    front.put(props.backpack(rng), along - 0.95, out=0.45)
    for offset in (-0.35, 0.35):
        front.put(decor.landscape(rng, 0.55, 0.45, gloss(BLACK)), along + offset, 1.75)
    back.put(decor.landscape(rng, 0.5, 0.6, timber), back.length / 2 - 0.42, 1.65)
    left.put(decor.abstract(rng, 0.6, 0.8, timber), left.length / 2 - 0.7, 1.7)
    left.put(props.pot_plant(rng, 1.1), left.length / 2 - 0.7, out=0.45)
