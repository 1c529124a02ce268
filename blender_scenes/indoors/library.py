"""A reading room with stacks. The seed sets its size, colours, every shelf of books and what readers left about."""

from dataclasses import dataclass

import numpy as np

from blender_scenes import building, furniture, lighting, props
from blender_scenes.building import Opening, Wall
from blender_scenes.furniture import SHELF_BASE, SHELF_PITCH
from blender_scenes.indoors import decor, fittings, library_props, outlook, seating
from blender_scenes.indoors.library_props import BAY, COUNTER_HEIGHT
from blender_scenes.indoors.seating import TABLE_HEIGHT
from blender_scenes.materials import WHITE, Material, floorboards, gloss, matte, wood
from blender_scenes.model import Model

_SCHEMES = (  # wall, carpet and leather, light and dark grain
    ("#e4d9bf", "#8a2f2a", "#a8763f", "#82552b"),
    ("#cfd8c6", "#2f5d48", "#96603a", "#734424"),
    ("#e2dcd0", "#2f4a72", "#8f6238", "#6e4624"),
)
_SUBJECTS = ("HISTORY", "SCIENCE", "POETRY", "FICTION", "TRAVEL", "ART", "MUSIC", "LAW", "DRAMA")


@dataclass(frozen=True)
class _Shelving:
    """Fills bookcases from a stock of ready-made rows."""

    rng: np.random.Generator
    rows: list[Model]
    timber: Material

    def row(self) -> Model:
        return self.rows[self.rng.integers(len(self.rows))]

    def line(self, wall: Wall, centre: float, bays: int, shelves: int) -> None:
        case, crown = furniture.bookcase(BAY - 0.025, shelves, self.timber), Model("shelf")
        crown.box((bays * BAY + 0.06, 0.37, 0.12), (0, -0.186, 0.065), self.timber, 0.02)
        wall.put(crown, centre, SHELF_BASE + shelves * SHELF_PITCH)
        for along in centre + BAY * (np.arange(bays) - (bays - 1) / 2):
            wall.put(case, along, out=0.025)
            for shelf in range(shelves):
                wall.put(self.row(), along, SHELF_BASE + shelf * SHELF_PITCH, 0.32)


def build(rng: np.random.Generator) -> None:
    width, length, height = rng.uniform(9.8, 10.3), rng.uniform(11.8, 12.6), rng.uniform(4.3, 4.6)
    paint, accent, *grain = _SCHEMES[rng.integers(len(_SCHEMES))]
    plaster, timber = matte(paint), wood(*grain, "z")
    walls = front, left, back, right = building.room(
        width, length, height, floorboards("#cdb18c", "#ad8d66"), matte("#f0eee8")
    )
    shelving = _Shelving(rng, [library_props.spines(rng, BAY - 0.06) for _ in range(48)], timber)
    for wall in (front, right):
        wall.build(plaster, None, trim=timber)
    _window_side(rng, left, plaster, shelving)
    _book_wall(rng, front, shelving)
    _stacks(rng, right, shelving, accent)
    _entrance(rng, back, plaster, shelving, accent)
    for y in (-2.6, 0.3, 3.2):
        _reading_table(rng, 2.6 - width / 2, y, wood(*grain), gloss(accent, 0.4))
    decor.rug(1.7, length - 3.2, accent, "#8f7a58").place((0.55, 0, 0))
    _ceiling(walls, wood(*grain))
    lighting.soft_light((width - 1.6, length - 1.6), (0, 0, height - 0.32), (0, 0, 0), 1.45, "#f6f8ff")
    lighting.soft_light((width - 2.5, length - 2.5), (0, 0, 2.9), (180, 0, 0), 0.5, "#eaf2ff")
    lighting.sun(180 + rng.uniform(-30, 30), rng.uniform(36, 44), 7)


def _window_side(rng: np.random.Generator, wall: Wall, plaster: Material, shelving: _Shelving) -> None:
    windows = [Opening(2.9 * index, 1.6, 1.0, wall.height - 0.55) for index in (-1.5, -0.5, 0.5, 1.5)]
    wall.build(plaster, shelving.timber, windows, shelving.timber)
    radiator = building.radiator(1.1)
    for window in windows:
        fittings.glaze(wall, window, 3, 5, gloss(WHITE))
        library_props.arch(wall, window, plaster, gloss(WHITE))
        wall.put(radiator, window.centre)
    for along in (-2.9, 0, 2.9):
        shelving.line(wall, along, 1, 6)
        wall.put(decor.landscape(rng, 0.9, 0.7, fittings.brass()), along, 3.1)
    outlook.terrace(rng, wall, -3.2)
    outlook.town_sky(rng, 1.6)


def _book_wall(rng: np.random.Generator, wall: Wall, shelving: _Shelving) -> None:
    shelving.line(wall, 0, 10, 9)
    rail = Model("shelf")
    rail.tube([(-5 * BAY, 0, 0), (5 * BAY, 0, 0)], 0.016, fittings.brass())
    wall.put(rail, 0, 2.96, 0.37)
    wall.put(library_props.ladder(3.05, shelving.timber), rng.uniform(-1.5, 1.5), out=0.37)


def _stacks(rng: np.random.Generator, wall: Wall, shelving: _Shelving, accent: str) -> None:
    """Back-to-back cases that stand out from the wall, with alcoves between them."""
    panel, reach = Model("shelf"), 2 * BAY + 0.05
    panel.box((0.74, 0.05, 2.26), (0, -0.025, 1.13), shelving.timber)
    with panel.moved((0, -0.05, 0.95)):
        building.frame(panel, 0.56, 1.5, 0.04, 0.03, shelving.timber)
    places = 2.7 * np.arange(-1, 2) + 0.3
    for along, subject in zip(places, rng.permutation(_SUBJECTS), strict=False):
        x, y, _ = wall.point(along, out=reach / 2)
        for side in (-90, 90):
            shelving.line(Wall(x, y, wall.yaw + side, reach, wall.height), 0, 2, 6)
        wall.put(panel, along, out=reach - 0.02)
        wall.put(fittings.notice(str(subject), (0.66, 0.22), accent), along, 1.95, reach + 0.03)
    for along in [*places - 1.35, places[-1] + 1.35]:
        shelving.line(wall, along, 2, 9)
    x, y, _ = wall.point(places[rng.integers(3)], out=reach + 0.35)
    cart = Wall(x, y, wall.yaw + rng.normal(0, 8), 0.8, 1)
    cart.put(library_props.trolley(gloss(accent)), 0)
    for up in (0.2, 0.65):
        cart.put(props.book_row(rng, 0.8), 0, up, 0.1)


def _entrance(rng: np.random.Generator, wall: Wall, plaster: Material, shelving: _Shelving, accent: str) -> None:
    door, timber = Opening(-0.55, 1.8, 0, 2.5), shelving.timber
    wall.build(plaster, timber, [door], timber)
    fittings.panelled_door(wall, door, timber, timber)
    wall.put(fittings.notice("READING ROOM", (2.3, 0.36), accent, "#e8cf8a"), door.centre, 2.86)
    wall.put(props.clock(rng, fittings.brass()), door.centre, 3.45)
    wall.put(library_props.catalogue(timber), -2.4, out=0.03)
    wall.put(props.globe(), -2.2, 1.34, 0.28)
    wall.put(decor.landscape(rng, 1.4, 1.0, fittings.brass()), -2.6, 2.5)
    wall.put(props.pot_plant(rng, 1.5), -3.7, out=0.6)
    shelving.line(wall, 2.75, 4, 7)
    wall.put(library_props.issue_desk(timber), 2.6, out=1.45)
    wall.put(decor.monitor(), 3.2, COUNTER_HEIGHT, 1.5, 180)
    wall.put(library_props.reading_lamp(), 1.55, COUNTER_HEIGHT, 1.4)
    for along in (2.0, 2.4):
        wall.put(props.book_pile(rng, int(rng.integers(3, 9))), along, COUNTER_HEIGHT, 1.5, rng.normal(0, 15))


def _reading_table(rng: np.random.Generator, x: float, y: float, timber: Material, leather: Material) -> None:
    seating.table(2.7, 1.15, TABLE_HEIGHT, timber).place((x, y, 0))
    chair, lamp = seating.wooden_chair(timber, leather), library_props.reading_lamp()
    for offset in (-0.65, 0.65):
        lamp.place((x + offset, y, TABLE_HEIGHT))
    for seat, side in np.ndindex(3, 2):
        across, toward = x + 0.82 * (seat - 1), 1 - 2 * side
        chair.place((across, y + toward * rng.uniform(0.55, 0.8), 0), rng.normal(180 * side, 8))
        if rng.random() < 0.6:
            work = props.exercise_book(rng) if rng.random() < 0.5 else props.book_pile(rng, int(rng.integers(1, 6)))
            work.place((across, y + toward * 0.35, TABLE_HEIGHT), rng.normal(0, 15))
    if rng.random() < 0.6:
        props.backpack(rng).place((x + 1.42, y + rng.uniform(-0.4, 0.4), 0), 90)


def _ceiling(walls: list[Wall], timber: Material) -> None:
    """Coffered, with four chandeliers."""
    width, length, height = walls[0].length, walls[1].length, walls[0].height
    beams, lamp = Model("ceiling"), fittings.chandelier(1.25)
    for share in np.linspace(-0.5, 0.5, 6):
        beams.box((width, 0.22, 0.26), (0, share * length, -0.13), timber, 0.02)
        beams.box((0.16, length, 0.18), (share * width, 0, -0.09), timber, 0.02)
    beams.place((0, 0, height))
    for column, row in np.ndindex(2, 2):
        lamp.place((width * 0.4 * (column - 0.5), length * 0.4 * (row - 0.5), height))
