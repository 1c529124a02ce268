"""Aisles of pallet racks behind a loading bay. The seed sets the size, the colours, every load and the machines."""

from dataclasses import dataclass

import numpy as np

from blender_scenes import building, furniture, lighting, props
from blender_scenes.building import Opening, Wall
from blender_scenes.furniture import DESK_HEIGHT
from blender_scenes.indoors import decor, fittings, freight, loading_bay, outlook
from blender_scenes.indoors.freight import BAY, LEVELS, PALLET_HEIGHT, RACK_DEPTH, SAFETY_YELLOW
from blender_scenes.materials import BLACK, WHITE, Material, gloss, glow, matte, metal, pick, screed, wood
from blender_scenes.model import Model

_SCHEMES = (  # rack posts and doors, rack beams, forklift
    ("#2456a0", "#e2661c", "#e8b820"),
    ("#2f6d58", "#e0a81e", "#d2452a"),
    ("#4a5a70", "#d2452a", "#e8901c"),
)
_AISLES, _BAYS = 3, 4
_CROSSING, _APRON = 2.6, 5.6  # the clear floor behind the racks and before them
_BLOCK = 2 * RACK_DEPTH + 0.3  # two racks, back to back


@dataclass(frozen=True)
class _Stock:
    """Ready-made pallets and loads, to be copied about."""

    rng: np.random.Generator
    pallets: list[Model]
    loads: list[Model]

    def put(self, x: float, y: float, z: float, yaw: float) -> None:
        self.pallets[self.rng.integers(len(self.pallets))].place((x, y, z), yaw)
        self.loads[self.rng.integers(len(self.loads))].place((x, y, z + PALLET_HEIGHT), yaw)


def build(rng: np.random.Generator) -> None:
    pitch, height = _BLOCK + rng.uniform(2.7, 3.1), rng.uniform(6.8, 7.3)
    width, length = _AISLES * pitch + 0.8, _CROSSING + _BAYS * BAY + _APRON
    posts, beams, machine = (gloss(colour) for colour in _SCHEMES[rng.integers(len(_SCHEMES))])
    front, left, back, right = building.room(width, length, height, screed("#b9b8b2", "#9c9b96"), matte("#d9dcde"))
    kinds = [freight.cartons] * 22 + [freight.drums, freight.sacks, freight.crate] * 2
    pallets = [freight.pallet(colour) for colour in ("#d2b584", "#b89a6c", "#a08a6a", "#3f6aa8")]
    stock = _Stock(rng, pallets, [kind(rng) for kind in kinds])
    middle = (_APRON - _CROSSING) / 2

    _shell(front, [])
    for wall in (left, right):
        _shell(wall, [])
        for along in np.linspace(-0.4, 0.4, 5) * length:
            wall.put(loading_bay.column(height, gloss("#6d747c")), along)
    _racks(stock, pitch, middle, posts, beams)
    _markings(pitch, middle)
    truck = loading_bay.pallet_truck(gloss("#c8352a"))
    back.put(truck, 2.4, out=0.6, turn=rng.normal(0, 12))
    for x in (-pitch - 0.6, pitch + 0.6):
        truck.place((x, middle + rng.uniform(-3, 3), 0), rng.normal(0, 6))
    _dock(stock, back, posts, machine)
    _packing_bench(rng, left, -0.3 * length)
    for pile in range(2):
        for layer in range(rng.integers(4, 11)):
            along = length / 2 - 1.0 - 1.25 * pile
            right.put(pallets[rng.integers(4)], along, layer * PALLET_HEIGHT, 1.05, rng.normal(0, 2.5))
    front.put(fittings.notice("KEEP AISLES CLEAR", (2.4, 0.45), SAFETY_YELLOW, BLACK), 0, 2.0)
    for along in (-pitch, pitch):
        front.put(props.extinguisher(), along, 0.9)
    _roof(width, length, height, pitch)
    lighting.soft_light((width - 1.5, length - 1.5), (0, 0, height - 1.25), (0, 0, 0), 2.2, "#fbfaf6")
    lighting.soft_light((width - 1.5, length - 1.5), (0, 0, 5.5), (180, 0, 0), 0.3, "#f4f8ff")


def _shell(wall: Wall, openings: list[Opening]) -> None:
    """Plain blockwork below and ribbed steel above."""
    paint = matte("#d5d6d2")
    wall.build(paint, matte("#8a9096"), openings, matte("#70767c"))
    loading_bay.cladding(wall, max([2.6] + [hole.top for hole in openings]), wall.height, paint)


def _racks(stock: _Stock, pitch: float, middle: float, posts: Material, beams: Material) -> None:
    rack, rng = freight.rack(_BAYS, posts, beams), stock.rng
    for aisle, side in np.ndindex(_AISLES, 2):
        x = pitch * (aisle - (_AISLES - 1) / 2) + (2 * side - 1) * (pitch - RACK_DEPTH - 0.3) / 2
        rack.place((x, middle, 0), 90)
        sign = fittings.notice(f"{'ABC'[aisle]}{side + 1}", (0.8, 0.6), WHITE, BLACK)
        sign.place((x, middle - _BAYS * BAY / 2 - 0.05, 2.5))
        for bay, slot, level in np.ndindex(_BAYS, 2, len(LEVELS)):
            if rng.random() < 0.86:
                y = middle + BAY * (bay - (_BAYS - 1) / 2) + 1.08 * (slot - 0.5)
                stock.put(x + rng.normal(0, 0.015), y, LEVELS[level], rng.normal(90, 1))


def _markings(pitch: float, middle: float) -> None:
    """Lines and an arrow in each aisle, and a hatched walkway across their mouths."""
    model, paint = Model("floor"), gloss(SAFETY_YELLOW, 0.4)
    mouth, half = middle - _BAYS * BAY / 2, _AISLES * pitch / 2
    arrow = np.array([(-0.1, 0), (0.1, 0), (0.1, 0.7), (0.3, 0.7), (0, 1.2), (-0.3, 0.7), (-0.1, 0.7)])
    hatch = np.array([(0, 0), (0.14, 0), (0.64, 0.7), (0.5, 0.7)])
    with model.moved(turn=(-90, 0, 0)):
        for aisle in range(_AISLES):
            x = pitch * (aisle - (_AISLES - 1) / 2)
            for side in (-1, 1):
                model.card((0.1, _BAYS * BAY), (x + side * ((pitch - _BLOCK) / 2 - 0.25), -0.001, middle), paint)
            model.patch(arrow * (-1) ** aisle + (x, mouth + 1.6), -0.001, gloss(WHITE, 0.4))
        for y in (mouth - 0.4, mouth - 1.2):
            model.card((2 * half, 0.1), (0, -0.001, y), paint)
        for x in np.arange(-half, half - 0.6, 0.7):
            model.patch(hatch + np.array([x, mouth - 1.15]), -0.001, paint)
    model.place()


def _dock(stock: _Stock, wall: Wall, paint: Material, machine: Material) -> None:
    rng = stock.rng
    doors, side_door = [Opening(along, 3.2, 0, 3.6) for along in (-4.6, 0)], Opening(3.4, 0.96, 0, 2.08)
    _shell(wall, [*doors, side_door])
    ajar = rng.integers(len(doors))
    for number, door in enumerate(doors):
        loading_bay.roller_door(wall, door, 0.8 * (number == ajar), paint)
        wall.put(fittings.notice(f"DOCK {number + 1}", (1.8, 0.55), SAFETY_YELLOW, BLACK), door.centre, 4.5, 0.06)
    building.fit_door(wall, side_door, paint)
    wall.put(props.extinguisher(), 4.3, 0.9)
    wall.put(props.clock(rng, gloss(BLACK)), 2.4, 2.6)
    for number in range(4):
        wall.put(furniture.locker(number, "#8ea6bd"), 5.0 + 0.36 * number, out=0.02)

    x, y, _ = wall.point(rng.uniform(-3.0, -2.2), out=2.0)
    truck = Wall(x, y, -rng.uniform(65, 100), 0, 0)
    truck.put(loading_bay.forklift(machine), 0)
    stock.put(*truck.point(0, 0, loading_bay.FORK_REACH), truck.yaw)
    for along in (-6.9, -5.7):
        stock.put(*wall.point(along, 0, 1.3), rng.normal(0, 5))
    outlook.roadway(wall, 0)
    outlook.town_sky(rng, 2.5)


def _packing_bench(rng: np.random.Generator, wall: Wall, along: float) -> None:
    wall.put(furniture.office_desk(wood("#dfbd8c", "#c9a06c"), gloss("#6d747c")), along, out=0.8)
    wall.put(decor.monitor(), along + 0.4, DESK_HEIGHT, 0.7)
    wall.put(props.waste_bin(pick(rng, ("#3f7f4f", "#2558a8"))), along + 1.1, out=0.8)
    wall.put(fittings.notice("PACKING", (1.6, 0.4), "#2456a0"), along, 2.0)
    for offset, up, out in ((-0.35, DESK_HEIGHT, 0.8), (-1.2, 0, 0.8), (-1.1, 0, 1.5)):
        parcel = Model("box")
        freight.carton(parcel, rng.uniform(0.3, 0.5, 3), matte("#c29a66"), label=True)
        wall.put(parcel, along + offset, up, out, rng.normal(0, 15))


def _roof(width: float, length: float, height: float, pitch: float) -> None:
    steel, deck, rooflights = gloss("#6d747c"), Model("structure"), Model("window")
    truss, lamp = loading_bay.truss(width, steel), fittings.pendant(1.1, 0.3, metal())
    for y in np.linspace(-0.4, 0.4, 5) * length:
        truss.place((0, y, height))
    for x in np.linspace(-0.45, 0.45, 12) * width:
        deck.box((0.07, length, 0.14), (x, 0, -0.07), gloss("#a9aeb3"), 0)
    deck.tube([(1.0, -length / 2, -0.5), (1.0, length / 2, -0.5)], 0.05, gloss("#b5352c"))
    for aisle, bay in np.ndindex(_AISLES, 4):
        x, y = pitch * (aisle - (_AISLES - 1) / 2), length * 0.2 * (bay - 1.5)
        lamp.place((x, y - length * 0.1 + 0.3, height))
        rooflights.box((1.0, 2.2, 0.02), (x, y, -0.01), glow("#e6f0ff", 1.6), 0)
    deck.place((0, 0, height))
    rooflights.place((0, 0, height))
