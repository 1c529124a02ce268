"""An arcaded courtyard round a fountain, open to the hills on one side. The seed sets its size, colours and plants."""

from dataclasses import replace

import numpy as np

from blender_scenes.materials import gloss, matte, pick
from blender_scenes.model import Model, Vector
from blender_scenes.outdoors import fixtures, goods, landmarks, plants, setting, vehicles
from blender_scenes.outdoors.facades import Style, doorway, window_row
from blender_scenes.outdoors.houses import build_house
from blender_scenes.outdoors.shapes import Assembly, about, arch, bearing, beside, blob, block, facing, rod, sheet
from blender_scenes.outdoors.surfaces import cobbles, courses, mottled, paving, stucco

_SCHEMES = (("#e8c07c", "#3f6a50"), ("#ece4d2", "#2f6690"), ("#dc9c78", "#4a6a5c"), ("#ead2a4", "#6a3c28"))
_WALK = 2.6  # the depth of the covered walk


def build(rng: np.random.Generator) -> None:
    width, length = rng.uniform(17.5, 20), rng.uniform(15, 17)
    wall, accent = _SCHEMES[rng.integers(len(_SCHEMES))]
    tiles = courses("#c0704a", "#9c5438", "#54301f", 0.22, 0.16)
    style = Style(stucco(wall), stucco("#e2d8c2"), accent, tiles, pitch=27, storey=3.3, ground_storey=4.0, bay=2.9)
    style = replace(style, shutters=True, balconies=0.35, flowers=0.7)
    for yaw, span, out in ((0, width, length), (90, length, width), (270, length, width)):
        at = beside((0, 0, 0), yaw, (0, out / 2, 0))
        build_house(rng, style, (span, 7), at, yaw, _covered_walk)
        _along_the_arcade(rng, style, span, at, yaw)
    for side in (-1, 1):
        corner = (side * (width / 2 + 3.53), length / 2 + 0.03, 0)
        build_house(rng, replace(style, storeys=3), (7, 7), corner, 0, window_row, windowed_sides=True)
    _open_side(rng, style, width, -length / 2)
    landmarks.bell_tower(23, 2.2, stucco("#dcc8a0"), tiles).place((rng.uniform(-5, 5), length / 2 + 10, 0))
    _floor(width, length)
    _garden(rng, width, length)
    relief = setting.hills(rng, 50, 260)
    setting.land(relief, -0.05)
    setting.woods(rng, relief, (150, 600), 30, (190, 350))
    for x, y in np.ndindex(9, 3):  # an olive grove
        at = rng.normal((9 * x - 36, -30 - 8 * y, 0), (1, 1, 0))
        plants.plant_tree(rng, at, rng.uniform(3.6, 4.8), ("#5c6c48", "#74825c", "#8c9870"))
    setting.daylight(rng, rng.uniform(235, 305), rng.uniform(46, 56), 0.95)
    setting.roam(about(0, width - 1), about(0, length - 1), 4.0)


def _arches(model: Model, style: Style, width: float) -> None:
    top = style.ground_storey
    for left, right in style.bays(width):
        radius = (right - left) / 2 - 0.22
        spring = top - 0.45 - radius
        curve = arch((left + right) / 2, radius, spring)
        model.prism([(right, spring), (right, top), (left, top), (left, spring), *curve[::-1]], 0, 0.42, style.wall)
        rod(model, np.insert(arch((left + right) / 2, radius + 0.07, spring), 1, 0.04, axis=1), 0.12, style.trim, 4)
    for x in (*(left for left, _ in style.bays(width)), width / 2):
        shaft = [
            (0.24, 0.2),
            (0.24, 0.28),
            (0.18, 0.34),
            (0.15, spring - 0.4),
            (0.18, spring - 0.36),
            (0.25, spring - 0.1),
        ]
        model.lathe(shaft, (x, 0.21, 0), style.trim, 14)
        for z, height in ((0.1, 0.2), (spring - 0.05, 0.14)):
            model.box((0.56, 0.56, height), (x, 0.21, z), style.trim, 0.015)


def _covered_walk(parts: Assembly, rng: np.random.Generator, style: Style, width: float) -> None:
    wall, top = parts["building"], style.ground_storey
    _arches(wall, style, width)
    block(wall, about(0, width - 0.02), (0.43, _WALK), (top - 0.1, top), stucco("#ece4d2"))
    for x in np.arange(0.4 - width / 2, width / 2, 0.8):
        block(wall, about(x, 0.14), (0.43, _WALK), (top - 0.28, top - 0.11), matte("#6a4a2e"))
    for left, right in style.bays(width)[::2]:
        fixtures.lantern(parts["lamp"], ((left + right) / 2, 1.4, 2.6))
        rod(parts["lamp"], [((left + right) / 2, 1.4, z) for z in (3.3, top)], 0.012, matte(fixtures.IRON))
    for x in (-width / 4, width / 4):
        back = (x, _WALK, 0)
        with wall.moved(back), parts["window"].moved(back), parts["door"].moved(back):
            doorway(parts, rng, replace(style, wall=stucco("#f0e8d8"), flowers=0), width / 2)


def _along_the_arcade(rng: np.random.Generator, style: Style, width: float, at: Vector, yaw: float) -> None:
    """Pots at the feet of the columns, and a creeper up one of them."""
    columns = [left for left, _ in style.bays(width)[1:]]
    for x in columns:
        plants.flower_pot(rng, rng.uniform(0.45, 0.7)).place(beside(at, yaw, (x + rng.normal(0, 0.1), -0.45, 0)))
    creeper, x = Model("plant"), rng.choice(columns)
    stem = np.array([(x + 0.12 * np.sin(3 * z), -0.08, z) for z in np.linspace(0, 4, 12)])
    rod(creeper, stem, 0.03, matte("#54412e"))
    sprays = np.vstack([stem[4:], rng.normal((x, -0.15, 4.0), (1.2, 0.04, 0.22), (26, 3))])
    plants.clumps(creeper, rng, sprays, (0.42, 0.22, 0.4), 2200, 0.14, plants.DEEP)
    plants.clumps(creeper, rng, sprays[5:], (0.45, 0.32, 0.45), 1500, 0.11, ("#b82a78", "#d8489a"))
    creeper.place(at, yaw)
    goods.barrel().place(beside(at, yaw, (width / 2 - 0.7, 2.0, 0)))


def _open_side(rng: np.random.Generator, style: Style, width: float, y: float) -> None:
    """A screen of arches with a balustrade, and cypresses beyond it."""
    screen, rail = Model("wall"), Model("fence")
    _arches(screen, style, width)
    screen.box((width, 0.75, 0.16), (0, 0.21, style.ground_storey + 0.08), style.roof, 0.04)
    rail.box((width, 0.24, 0.1), (0, 0.21, 0.9), style.trim, 0.02)
    for x in np.arange(0.2 - width / 2, width / 2, 0.27):
        rail.lathe([(0.08, 0), (0.04, 0.12), (0.085, 0.3), (0.035, 0.68), (0.07, 0.85)], (x, 0.21, 0), style.trim, 8)
    for model in (screen, rail):
        model.place((0, y, 0), 180)
    for x in (-17, -10, -6, 7, 11, 18):
        at = rng.normal((x, y - 12, 0), (0.6, 2.5, 0))
        plants.cypress(rng, rng.uniform(9, 13), 1.0, 0.32).place(at)


def _floor(width: float, length: float) -> None:
    floor = Model("floor")
    terracotta = paving("#ac7458", "#925c48", "#c4b8a0", 0.3, 0.3)
    sheet(floor, about(0, width + 6), (-length / 2 - 0.6, length / 2 + 3), -0.004, terracotta)
    sheet(floor, about(0, width - 1.6), about(0, length - 1.6), 0, paving("#bcb2a0", "#9c9284", "#6c6454", 0.9, 0.55))
    floor.lathe([(3.7, -0.01), (3.7, 0.004)], (0, 0, 0), terracotta, 40)
    floor.lathe([(3.4, -0.01), (3.4, 0.008)], (0, 0, 0), cobbles("#b8b4a8", "#77767a", "#55504a", 0.13), 40)
    floor.place()


def _garden(rng: np.random.Generator, width: float, length: float) -> None:
    landmarks.fountain().place()
    for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
        at, bed = (x * (width / 2 - 2.7), y * (length / 2 - 2.5), 0), Model("structure")
        bed.lathe([(0.9, 0), (0.9, 0.3), (0.78, 0.3), (0.78, 0.2)], (0, 0, 0), stucco("#d2c6aa"), 8)
        bed.lathe([(0.77, 0.2), (0.77, 0.25)], (0, 0, 0), mottled("#3f3228", "#5a4a38", 0.08), 8)
        bed.place(at)
        tree = plants.broadleaf(rng, rng.uniform(3.7, 4.3), 1.2, 0.13, plants.DEEP)
        for around in rng.uniform(0, 360, 50):
            fruit = bearing(around, rng.uniform(0.65, 0.95), rng.uniform(2.1, 3.1))
            blob(tree, (0.045, 0.045, 0.045), fruit, gloss("#f08a1a"), 6)
        tree.place(at)
        blooms = Model("plant")
        plants.flowers(blooms, rng, [bearing(angle, 0.5, 0.35) for angle in range(0, 360, 40)], 0.2)
        blooms.place(at)
    for x in (-1, 1):
        canvas = pick(rng, ("#ece4d2", "#b5493c"))
        fixtures.cafe_table(rng, (x * (width / 2 - 2.6), rng.uniform(-1.2, 1.2), 0), canvas)
        at = (0, x * (length / 2 - 1.3), 0)
        fixtures.bench().place(at, facing(at))
    for angle in range(0, 360, 90):
        plants.flower_pot(rng, 0.42).place(bearing(angle, 2.65))
    vehicles.bicycle(rng).place((3.2, length / 2 - 1.1, 0), 8)
