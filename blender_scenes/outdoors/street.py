"""A city street with a crossroads. The seed sets the buildings, shops, traffic and weather."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

import numpy as np

from blender_scenes.materials import BLACK, BRIGHT, WHITE, matte, pick
from blender_scenes.model import Model
from blender_scenes.outdoors import fixtures, plants, setting, vehicles
from blender_scenes.outdoors.facades import Style, doorway
from blender_scenes.outdoors.houses import build_house
from blender_scenes.outdoors.shapes import about, beside, block, sheet
from blender_scenes.outdoors.shops import shop_front
from blender_scenes.outdoors.surfaces import asphalt, courses, mottled, paving, stucco, tower_block

_KERB, _FRONTS, _STEP = 5.2, 8.8, 0.12  # from the centre line to the kerb and to the house fronts; the kerb's height
_CROSSING, _SIDE_KERB, _SIDE_FRONTS = 15.0, 3.5, 6.0  # the side street's x, and the same two distances for it
_SHOPS = ("BAKERY", "BOOKS", "CAFE", "PHARMACY", "FLOWERS", "HARDWARE", "PIZZA", "GROCER", "RECORDS", "HOTEL", "TOYS")
_BRICKS = (("#ac6448", "#8c4a38"), ("#c9ac7c", "#b09064"), ("#8a5644", "#6c4236"))
_PLASTER = ("#e4d6b8", "#d9b48a", "#c3cdd0", "#e6e2d8", "#cf9f8c", "#b9c4a8")
_JOINERY = ("#7a2226", "#1f3f68", "#1f5540", "#2a2a30", "#b4562a", "#2a6f7c")


def build(rng: np.random.Generator) -> None:
    _roadway(rng)
    names = cycle(rng.permutation(_SHOPS).tolist())
    for side in (-1, 1):
        for way in (-1, 1):
            _terrace(rng, names, side, way)
        _pavement_life(rng, side)
        for x in (-12, 0, 12):  # the side street ends at a junction
            build_house(rng, _style(rng), (11.9, 10), (_CROSSING + x, side * 54, 0), 90 - 90 * side)
    _traffic(rng)
    setting.land(setting.hills(rng, 500, 120), -0.05)
    setting.skyline(rng, 26, (150, 300))
    setting.daylight(rng, rng.choice((215, 325)) + rng.uniform(-6, 6), rng.uniform(48, 56), 1.15)
    setting.roam((-12, 16), (-7.5, 7.5), 4.0)


def _roadway(rng: np.random.Generator) -> None:
    road, paint = Model("road"), mottled("#dcdad2", "#bdbbb4", 0.3)
    sheet(road, about(0, 600), about(0, 600), 0, asphalt())
    zebra = _CROSSING - _SIDE_FRONTS - 2
    for x in np.arange(-120.0, 120, 5):
        if not zebra - 4 < x < _CROSSING + 8:
            sheet(road, about(x, 2.4), about(0, 0.13), 0.003, paint)
            for y in (-3.15, 3.15):
                sheet(road, about(x, 5), about(y, 0.08), 0.003, paint)
    for y in np.arange(-4.5, 4.6, 1.0):
        for x in (zebra, 2 * _CROSSING - zebra):
            sheet(road, about(x, 3), about(y, 0.5), 0.003, paint)
    sheet(road, about(zebra - 2.6, 0.3), (-3.0, 0), 0.003, paint)
    for y in (*range(-45, -7, 5), *range(10, 46, 5)):
        sheet(road, about(_CROSSING, 0.13), about(y, 2.4), 0.003, paint)
    for x in (-9, 1, 14):
        at = (x + rng.uniform(-1, 1), rng.choice((-1.6, 1.4)), 0)
        road.lathe([(0.42, 0), (0.42, 0.005)], at, matte("#8a8884"))
        road.lathe([(0.35, 0), (0.35, 0.01)], at, paving("#4e4844", "#45403c", "#262422", 0.12, 0.06))
    sheet(road, about(rng.uniform(-7, -3), 3.2), (0.4, 1.2), 0.002, mottled("#57575a", "#606063", 0.4))
    road.place()
    for side in (-1, 1):
        for way in (-1, 1):
            walk, at = Model("pavement"), (_CROSSING + way * (_SIDE_KERB + 60), side * (_KERB + 40), 0)
            walk.box((120, 80, 2 * _STEP), (0, 0, 0), paving("#bcb9b2", "#a9a6a0", "#66645e", 1.0, 500.0), 0.02, 1.6)
            slabs = paving("#b8b0a2", "#a29b90", "#6f6a62", 0.75, 0.5)
            walk.box((119.5, 79.5, 2 * _STEP + 0.01), (0, 0, 0), slabs, 0.004, 1.4)
            walk.place(at)


def _style(rng: np.random.Generator) -> Style:
    brick = rng.random() < 0.5
    return Style(
        courses(*_BRICKS[rng.integers(3)], "#b0a898", 0.26, 0.09) if brick else stucco(pick(rng, _PLASTER)),
        stucco(pick(rng, ("#e6e0d2", "#cfc6b2"))),
        pick(rng, _JOINERY),
        storeys=int(rng.integers(3, 6)),
        storey=rng.uniform(2.9, 3.2),
        ground_storey=4.0,
        window=(rng.uniform(1.05, 1.35), 1.7),
        balconies=0 if brick else 0.3,
    )


def _terrace(rng: np.random.Generator, names: Iterator[str], side: int, way: int) -> None:
    """Houses along one side of the street from the crossroads outwards, and round the corner."""
    edge = corner = _CROSSING + way * _SIDE_FRONTS
    while abs(edge) < 62:
        width = rng.uniform(7, 10.5)
        ground = partial(shop_front, next(names)) if abs(edge) < 34 else doorway
        at = (edge + way * width / 2, side * _FRONTS, _STEP)
        build_house(rng, _style(rng), (width - 0.01, 11), at, 90 - 90 * side, ground, windowed_sides=edge == corner)
        edge += way * width
    outskirts = Model("building")
    for x in edge + way * np.arange(8, 180, 15):
        walls = tower_block(pick(rng, _PLASTER), "#5d7488", 1.6)
        block(outskirts, about(x, 14.9), (side * _FRONTS, side * 24), (0, 3.6 * rng.integers(3, 7)), walls)
    outskirts.place()
    for y in (26, 38):
        build_house(rng, _style(rng), (11.9, 10), (corner, side * y, _STEP), -90 * way)


def _pavement_life(rng: np.random.Generator, side: int) -> None:
    yaw = 90 - 90 * side  # facing the road

    def spot(x: float, back: float) -> tuple[float, float, float]:
        return x, side * (_KERB + back), _STEP

    light = fixtures.street_light(pick(rng, BRIGHT))
    for x in (-42.0, -22, -3 + 3 * side, 27, 47):
        light.place(spot(x, 0.45), yaw)
    for x in (-30, -13, 34) if side > 0 else (-35, -15, 1.5, 30):
        at, pit = spot(x + rng.uniform(-0.5, 0.5), 0.95), Model("ground")
        block(pit, about(0, 1.2), about(0, 1.1), (0, 0.015), mottled("#3f3228", "#5a4a38", 0.08))
        pit.place(at)
        plants.broadleaf(rng, rng.uniform(6.8, 8), 2.3, 0.6 * plants.leaf_length(at), plants.FRESH).place(at)
    for way in (-1, 1):
        fixtures.traffic_light().place(spot(_CROSSING + way * 6.1, 0.5), 90)
    for x in (4.2, 5.2):
        fixtures.bollard(0.9, 0.07, BLACK).place(spot(x, 0.35))
    fixtures.litter_bin().place(spot(3.2, 0.6))
    if side > 0:
        fixtures.bus_shelter(rng).place(spot(-5.5, 1.4), yaw)
        fixtures.road_sign("BUS", WHITE, "#1f4fa0", WHITE).place(spot(-2.2, 0.45), 90)
        for x in (1.2, 2.0):
            vehicles.bicycle(rng).place(spot(x, 1.1), rng.normal(70, 5))
    else:
        fixtures.road_sign("30", "#c4201c", WHITE, BLACK).place(spot(-1.5, 0.45), 90)
        fixtures.bench().place(spot(-10.5, 2.9), yaw)
        for x in (-5.5, -3.2, -0.9):
            fixtures.cafe_table(rng, spot(x, 2.7))
    for x in (-7.2, 6.5):
        plants.flower_pot(rng, 0.6).place(spot(x, 3.1))


def _traffic(rng: np.random.Generator) -> None:
    shapes = cycle((vehicles.SALOON, vehicles.HATCHBACK, vehicles.ESTATE, vehicles.HATCHBACK, vehicles.VAN))
    for yaw, places in ((0, (1.5, -4.2, -10, -21, -27, -39, 29, 41)), (180, (-1.6, 12.5, 18, 24, 35, -30, -36))):
        for x in places:
            if abs(x) < 15 or rng.random() < 0.8:
                at = beside((0, 0, 0), yaw, (x + rng.uniform(-0.3, 0.3), -4.15, 0))
                vehicles.car(rng, next(shapes)).place(at, yaw + rng.normal(0, 1))
    vehicles.bus(rng).place((rng.uniform(-17, -14), 1.6, 0), 180)
    vehicles.car(rng, vehicles.SALOON).place((_CROSSING + 1.6, -10, 0), 90)
    vehicles.car(rng, vehicles.ESTATE).place((rng.uniform(27, 30), 1.5, 0), 180)
