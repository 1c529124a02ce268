"""What a town window looks out on."""

from functools import partial

import numpy as np

from blender_scenes import lighting
from blender_scenes.building import Wall
from blender_scenes.materials import MUTED, WHITE, matte, pick, tiles
from blender_scenes.model import Model
from blender_scenes.outdoors import plants, vehicles
from blender_scenes.outdoors.facades import Style
from blender_scenes.outdoors.houses import build_house
from blender_scenes.outdoors.shops import shop_front
from blender_scenes.outdoors.surfaces import stucco

_FRONTS, _FRONTAGE = 14.0, 9.0  # how far off the houses are, and the width of each
_SHOPS = ("BAKERY", "BOOKS", "CAFE", "FLOWERS", "GROCER")


def roadway(wall: Wall, level: float) -> None:
    """A road between two pavements, along the outside of a wall at height `level`."""
    model = Model("ground")
    model.box((60, _FRONTS, 0.1), (0, _FRONTS / 2 + 0.3, -0.17), matte("#67686b"), 0)
    for y in (1.75, _FRONTS - 1.4):
        model.box((60, 3, 0.2), (0, y, -0.11), tiles("#b3b0a8", "#a5a29a", "#77756f", 0.6, 0.02), 0)
    for x in np.arange(-28, 29, 4):
        model.box((1.8, 0.12, 0.01), (x, _FRONTS / 2, -0.118), matte(WHITE), 0)
    wall.put(model, 0, level)


def terrace(rng: np.random.Generator, wall: Wall, level: float) -> None:
    """A roadway, and the shops, trees and parked cars across it."""
    roadway(wall, level)
    for index, name in enumerate(rng.permutation(_SHOPS).tolist()):
        plaster = stucco(pick(rng, ("#dcc9a4", "#c9d0c8", "#d0a088", "#a9b8c4", "#b5795c")))
        style = Style(plaster, stucco("#e6e0d2"), pick(rng, MUTED[:3]), storeys=3, ground_storey=3.8, flowers=0.3)
        at = wall.point(_FRONTAGE * (index - 2), level, -_FRONTS)
        build_house(rng, style, (_FRONTAGE - 0.01, 8), at, wall.yaw, partial(shop_front, name))
    tree = plants.broadleaf(rng, 7.5, 2.2, 0.36, plants.FRESH)
    for along in np.array([-12, -3, 6, 15]) + rng.uniform(-2, 2):
        wall.put(tree, along, level, 2.4 - _FRONTS, rng.uniform(0, 360))
    for along, shape in ((-4, vehicles.HATCHBACK), (3, vehicles.SALOON)):
        wall.put(vehicles.car(rng, shape), along + rng.uniform(-1, 1), level - 0.12, 4 - _FRONTS)


def town_sky(rng: np.random.Generator, daylight: float) -> None:
    lighting.sky("city", rng.uniform(0, 360), exposure=1.5, daylight=daylight)
