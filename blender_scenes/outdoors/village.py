"""A village square among fields. The seed sets the cottages, their gardens, the hills and the weather."""

import numpy as np

from blender_scenes.materials import BLACK, WHITE, Material, matte, pick
from blender_scenes.model import Model, Vector
from blender_scenes.outdoors import fixtures, goods, landmarks, plants, setting
from blender_scenes.outdoors.facades import Style
from blender_scenes.outdoors.houses import build_house, pitched_roof
from blender_scenes.outdoors.shapes import (
    Assembly,
    about,
    bearing,
    beside,
    blob,
    block,
    boulder,
    face,
    facing,
    ribbon,
    rod,
    rounded,
    sheet,
)
from blender_scenes.outdoors.surfaces import cobbles, courses, mottled, rubble, stucco

_LANES = (-8, 140, 245)  # bearings from the middle of the square
_COTTAGES = (20, 56, 115, 167, 203, 272, 308)
_CHURCH = 86
_LIMEWASH = ("#efe8d6", "#ead8a8", "#e8cdb8", "#f0ece2")
_DOORS = ("#2f5d48", "#7a2e2a", "#3a5f88", "#54341f")


def build(rng: np.random.Generator) -> None:
    relief = setting.hills(rng, 45, 330)
    setting.land(relief)
    _square(rng)
    for angle in _COTTAGES:
        _cottage(rng, bearing(angle + rng.normal(0, 1), rng.uniform(12.6, 13.6)))
    for angle in (38, 128, 152, 186, 232, 258, 290, 5):
        at = bearing(angle, rng.uniform(30, 38))
        build_house(rng, _style(rng), (8, 6), at, facing(at) + rng.uniform(-35, 35), windowed_sides=True)
    _church(rng, bearing(_CHURCH, 19))
    _market(rng)
    _signpost().place(bearing(338, 7.6), -25)
    for angle, distance in (
        (38, 22),
        (102, 27),
        (70, 28),
        (186, 23),
        (225, 11.5),
        (290, 23),
        (150, 45),
        (238, 48),
        (0, 50),
    ):
        plants.plant_tree(
            rng, bearing(angle, distance), rng.uniform(8.5, 11), (plants.FRESH, plants.DEEP)[angle % 4 // 2]
        )
    _farmland(rng, relief)
    setting.daylight(rng, rng.uniform(215, 325), rng.uniform(32, 44), 0.95)
    setting.roam((-10, 10), (-10, 10), 4.0)


def _roofing(choice: int) -> Material:
    colours = (("#a86848", "#804c38"), ("#8c5a44", "#6c4636"), ("#6c7078", "#50545c"))[choice]
    return courses(*colours, "#33241c", 0.24, 0.17)


def _style(rng: np.random.Generator) -> Style:
    timbered = rng.random() < 0.65
    return Style(
        stucco(pick(rng, _LIMEWASH)) if timbered else rubble(),
        stucco("#b5aa92"),
        pick(rng, _DOORS),
        _roofing(int(rng.integers(3))),
        pitch=rng.uniform(44, 52),
        gable_to_front=timbered and rng.random() < 0.6,
        storeys=2 if timbered else int(rng.integers(1, 3)),
        storey=2.45,
        ground_storey=2.75,
        bay=2.2,
        window=(0.9, 1.1),
        shutters=not timbered,
        timber=matte(pick(rng, ("#3c2c20", "#5c3424"))) if timbered else None,
        flowers=0.6,
    )


def _square(rng: np.random.Generator) -> None:
    road, outline = Model("road"), np.insert(rounded(rng, (8.6, 8.6), 60), 2, 0.02, axis=1)
    setts = cobbles("#b0a898", "#7c7870", "#4c483a", 0.16)
    face(road, outline, setts)
    for angle in _LANES:
        bend = rng.uniform(-0.15, 0.15)
        line = np.array([bearing(angle + bend * max(out - 20, 0), out)[:2] for out in np.linspace(6, 46, 21)])
        ribbon(road, line, 3.2, 0.016, setts)
    ribbon(road, np.array([bearing(_CHURCH, out)[:2] for out in (6, 19)]), 1.8, 0.016, setts)
    road.place()
    verge = outline[rng.integers(len(outline), size=1600)] * rng.uniform(1, 1.2, (1600, 1))
    verge += rng.normal(0, (0.3, 0.3, 0), verge.shape)
    ways = np.array([bearing(angle, 1) for angle in (*_LANES, _CHURCH)])
    plants.blades(rng, verge[(verge @ ways.T).max(axis=1) < 0.98 * np.linalg.norm(verge, axis=1)], 0.16, 0.02).place()


def _cottage(rng: np.random.Generator, at: Vector) -> None:
    """A house behind a strip of garden with a picket fence or a stone wall."""
    yaw, width, fence = facing(at) + rng.normal(0, 4), rng.uniform(6.2, 7.2), Model("fence")
    build_house(rng, _style(rng), (width, 6.5), at, yaw, windowed_sides=True)
    pickets = rng.random() < 0.6
    for xs in ((-width / 2 + 0.4, -0.5), (0.5, width / 2 - 0.4)):
        if pickets:
            for z in (0.25, 0.65):
                block(fence, xs, (-2.37, -2.33), about(z, 0.06), matte(WHITE))
            for x in np.arange(*xs, 0.16):
                picket = [(x, 0), (x + 0.085, 0), (x + 0.085, 0.85), (x + 0.042, 0.93), (x, 0.85)]
                fence.prism(picket, -2.39, -2.371, matte(WHITE))
        else:
            _dry_wall(rng, fence, xs, -2.3)
        blooms = Model("plant")
        plants.flowers(blooms, rng, rng.uniform((xs[0], -2, 0.15), (xs[1], -1.3, 0.6), (12, 3)), 0.34, 90)
        blooms.place(at, yaw)
    fence.place(at, yaw)
    path = Model("pavement")
    sheet(path, about(0, 0.9), (-6, 0), 0.012, mottled("#a89c84", "#8c806c", 0.03))
    path.place(at, yaw)
    corner = beside(at, yaw, (rng.choice((-1, 1)) * width / 2, -0.9, 0))
    plants.shrub(rng, rng.uniform(0.7, 1.1), 0.16, (pick(rng, plants.PETALS),)).place(corner)


def _dry_wall(rng: np.random.Generator, model: Model, xs: tuple[float, float], y: float) -> None:
    block(model, xs, about(y, 0.4), (0, 0.7), rubble())
    for x in np.arange(xs[0] + 0.1, xs[1], 0.24):
        boulder(model, rng, (0.14, 0.24, 0.11), (x, y, 0.73), mottled("#a8a08c", "#7d7868", 0.3))


def _church(rng: np.random.Generator, at: Vector) -> None:
    stone, slate, yaw = courses("#c0b59c", "#9c937e", "#77705f", 0.6, 0.3), _roofing(2), facing(at)
    landmarks.bell_tower(14, 9, stone, slate).place(beside(at, yaw, (0, 2.3, 0)), yaw)
    nave, yard = Assembly(), Model("fence")
    block(nave["building"], about(0, 15), about(0, 8.5), (0, 5.5), stone)
    pitched_roof(nave, rng, Style(stone, stone, BLACK, slate, pitch=48, storeys=1, ground_storey=5.5), 15, 8.5)
    with nave["window"].moved(turn=(0, 0, -90)):
        for x in (-3.3, 3.3):
            landmarks.arched_light(nave["window"], x, -7.5, 0.8, (1.8, 4.5), matte("#26303c"))
    nave.place(beside(at, yaw, (0, 11, 0)), yaw + 90)
    for xs in ((-4.2, -1.0), (1.0, 4.2)):
        _dry_wall(rng, yard, xs, -6.5)
    yard.place(at, yaw)


def _market(rng: np.random.Generator) -> None:
    landmarks.well(_roofing(0)).place(rng.normal(0, (0.5, 0.5, 0)), rng.uniform(0, 180))
    stall, cart = bearing(rng.uniform(30, 45), 7.2), bearing(rng.uniform(180, 195), 7)
    goods.market_stall(rng, pick(rng, ("#b5342c", "#2f6a48"))).place(stall, facing(stall))
    goods.crate_stack(rng, goods.TIMBER).place(beside(stall, facing(stall), (2.2, 0, 0)), facing(stall))
    goods.hay_cart(rng).place(cart, facing(cart) + 10)
    for offset in ((-2.2, 0, 0), (-2.7, 0.55, 0)):
        goods.barrel().place(beside(stall, facing(stall), offset))
    for angle in (102, 290):
        fixtures.bench().place(bearing(angle, 7.6), angle - 90)
        plants.flower_pot(rng, 0.65).place(bearing(angle - 12, 7.8))
    maypole = Model("pole")
    for band in range(16):
        rod(maypole, [(0, 0, band / 2), (0, 0, (band + 1) / 2)], 0.08, matte(WHITE if band % 2 else "#3a5f88"), 10)
    foot = bearing(150, 5)
    maypole.place(foot)
    for angle in (8, 128, 262):
        fixtures.lamp_post().place(bearing(angle, 8.2))
        fixtures.bunting(np.add(foot, (0, 0, 7.8)), bearing(angle, 8.2, 4.0)).place()


def _signpost() -> Model:
    post = Model("sign")
    rod(post, [(0, 0, 0), (0, 0, 2.6)], 0.06, matte(WHITE), 4)
    for turn, z, place in ((0, 2.35, "MILL"), (100, 2.05, "CHURCH")):
        with post.moved((0, 0, z), (0, 0, turn)):
            post.prism([(0, -0.11), (0.9, -0.11), (1.05, 0), (0.9, 0.11), (0, 0.11)], -0.015, 0.015, matte(WHITE))
            for side in (0, 180):
                with post.moved((0.5, 0, -0.065), (0, 0, side)):
                    post.text(place, 0.19, (0, -0.018, 0), matte(BLACK))
    return post


def _farmland(rng: np.random.Generator, relief: setting.Relief) -> None:
    """The view through the gap in the houses: a paddock with sheep, and a windmill."""
    x, y, _ = bearing(335, 62)
    landmarks.windmill(rng).place((x, y, relief(x, y)), facing((x, y)) + 20)
    fence, timber = Model("fence"), mottled(*goods.TIMBER, 0.3)
    posts = np.linspace(bearing(322, 12), bearing(344, 13), 4), np.linspace(bearing(344, 13), bearing(349, 40), 14)
    for run in posts:
        for x, y, _ in run[:-1]:
            block(fence, about(x, 0.12), about(y, 0.12), (0, 1.15), timber)
        for z in (0.5, 0.95):
            rod(fence, np.add(run[[0, -1]], (0, 0, z)), 0.05, timber, 4)
    fence.place()
    sheep = Model("clutter")
    blob(sheep, (0.55, 0.32, 0.31), (0, 0, 0.62), mottled("#e4dece", "#c4bca8", 0.06), 10)
    rod(sheep, [(0.45, 0, 0.7), (0.62, 0, 0.62), (0.76, 0, 0.42)], (0.1, 0.11, 0.055), matte(BLACK), 8)
    for x, y in ((-0.3, -0.13), (-0.3, 0.13), (0.3, -0.13), (0.3, 0.13)):
        rod(sheep, [(x, y, 0), (x, y, 0.45)], 0.035, matte(BLACK), 4)
    for distance in np.linspace(14.5, 30, 7):
        sheep.place(bearing(rng.uniform(328, 341), distance), rng.uniform(0, 360))
    for angle in np.linspace(0, 360, 40, endpoint=False):
        x, y, _ = bearing(angle + rng.normal(0, 3), rng.uniform(70, 120))
        plants.plant_tree(rng, (x, y, relief(x, y)), rng.uniform(9, 14), plants.DEEP)
    setting.woods(rng, relief, (170, 650), 50)
