"""A fishing harbour seen from its quay and pier. The seed sets the boats, houses, gear, coast and weather."""

from functools import partial
from typing import Any

import numpy as np

from blender_scenes.materials import BLACK, MUTED, WHITE, gloss, matte, pick
from blender_scenes.model import Model, Vector
from blender_scenes.outdoors import boats, fixtures, goods, landmarks, plants, setting, vehicles
from blender_scenes.outdoors.facades import Style, doorway
from blender_scenes.outdoors.houses import build_house
from blender_scenes.outdoors.shapes import about, beside, blob, block, boulder, hanging, hoop, rod, sheet
from blender_scenes.outdoors.shops import shop_front
from blender_scenes.outdoors.surfaces import courses, driftwood, mottled, pane, paving, stucco, water

_SEA = -1.1  # the water's level below the quay, which is z = 0
_EDGE, _FRONTS = -3.0, -13.5  # y of the quay's edge and of the house fronts. The sea lies towards +y
_PIER, _PIER_END = 2.4, 11.0  # the pier's half width and the y of its end
_PAINTS = ("#b8644c", "#d8b460", "#6c90ac", "#e4ded0", "#84a08c", "#cc946c", "#984840")


def build(rng: np.random.Generator) -> None:
    _quay(rng)
    _waterfront(rng)
    _moorings(rng)
    _gear(rng)
    _breakwater(rng)
    _cargo_berth(rng)
    _coast(rng)
    setting.daylight(rng, rng.uniform(25, 155), rng.uniform(26, 40), 0.85)
    setting.roam((-13, 13), (_FRONTS + 1.5, _PIER_END), 4.0)


def _sea_wall(xs: tuple[float, float], ys: tuple[float, float], top: float = 0.0) -> None:
    """A block of masonry standing in the water, dark with weed at the foot."""
    wall, surface = Model("wall"), Model("pavement")
    block(wall, xs, ys, (_SEA + 0.4, top - 0.2), courses("#a09884", "#7d7868", "#4c483e", 1.0, 0.35))
    block(wall, xs, ys, (_SEA - 1, _SEA + 0.4), courses("#46492e", "#33382a", "#20221a", 1.0, 0.35))
    size, centre = np.diff([xs, ys])[:, 0], np.mean([xs, ys], axis=1)
    surface.box((*size + 0.1, 0.2), (*centre, top - 0.1), paving("#bcb6a8", "#a8a294", "#66625a", 1.3, 500.0), 0.03)
    setts = paving("#a8a094", "#868078", "#54504a", 0.34, 0.2)
    sheet(surface, about(centre[0], size[0] - 1.1), about(centre[1], size[1] - 1.1), top + 0.004, setts)
    wall.place()
    surface.place()


def _quay(rng: np.random.Generator) -> None:
    _sea_wall((-90, 90), (-34, _EDGE))
    deck, piles, timber = Model("pavement"), Model("structure"), mottled("#3c3226", "#5c4c38", 0.25)
    for y in np.arange(_EDGE + 0.16, _PIER_END, 0.21):
        plank = driftwood(pick(rng, ("#a09280", "#8c7e6c", "#b0a490", "#988468")))
        deck.box((2 * _PIER + rng.uniform(0, 0.06), 0.2, 0.06), (0, y, -0.03), plank, 0.006)
        for x in (-2.1, -0.7, 0.7, 2.1):
            sheet(deck, about(x, 0.014), about(y + rng.uniform(-0.05, 0.05), 0.014), 0.001, matte("#3a2a20"))
    block(deck, about(0, 2 * _PIER - 0.2), (_EDGE, _PIER_END - 0.1), (-0.3, -0.05), timber)
    for y in np.linspace(_EDGE + 1.2, _PIER_END - 0.2, 5):
        for side in (-1, 1):
            piles.lathe([(0.17, _SEA - 1), (0.16, 0.55), (0.12, 0.6)], (side * (_PIER + 0.1), y, 0), timber, 10)
    for x in np.arange(-28.0, 29, 4):
        if abs(x) > 3:
            fixtures.bollard(0.5, 0.15, BLACK).place((x, _EDGE - 0.35, 0))
            hoop(piles, 0.28, (x + 2, _EDGE + 0.12, -0.55), 0.1, matte("#1d1d1f"))
    deck.place()
    piles.place()


def _house_style(rng: np.random.Generator, paint: str, storeys: int) -> Style:
    boarded = rng.random() < 0.4
    return Style(
        courses(paint, paint, "#4a4038", 60.0, 0.2) if boarded else stucco(paint),
        stucco(WHITE),
        pick(rng, ("#1f3f68", "#1f5540", "#2a2a30")),
        courses(*(("#a06448", "#804c38"), ("#5c6068", "#464a52"))[rng.integers(2)], "#33241c", 0.24, 0.17),
        pitch=47,
        gable_to_front=rng.random() < 0.7,
        storeys=storeys,
        storey=2.7,
        ground_storey=3.7,
        bay=2.1,
        window=(1.0, 1.45),
        flowers=0.1,
    )


def _waterfront(rng: np.random.Generator) -> None:
    paints, edge = rng.permutation(_PAINTS), -50.0
    trades = {6: "CHANDLER", 7: "FRESH FISH", 9: "THE ANCHOR"}
    for number in range(14):
        width = rng.uniform(6, 7)
        style = _house_style(rng, paints[number % len(paints)], int(rng.integers(2, 4)))
        ground = partial(shop_front, trades[number]) if number in trades else doorway
        build_house(rng, style, (width - 0.02, 9), (edge + width / 2, _FRONTS + rng.uniform(-0.2, 0.2), 0), 180, ground)
        edge += width
    for x in (-20.0, -6, 6, 20):
        fixtures.lamp_post().place((x, _EDGE - 1.2, 0))
    for x in (10.5, 13.5):
        fixtures.cafe_table(rng, (x, _FRONTS + 2.8, 0), "#2a5c94")
    fixtures.bench().place((-14, _EDGE - 1.6, 0), 180)
    vehicles.car(rng, vehicles.VAN).place((-17, _FRONTS + 3.5, 0), 4)
    vehicles.bicycle(rng).place((3, _FRONTS + 1, 0))
    plants.plant_tree(rng, (24, _FRONTS + 4, 0), 7)


def _moor(boat: Model, at: Vector, yaw: float, lines: list[tuple[Vector, Vector]]) -> None:
    """Each line runs from a point of the boat to a point of the world."""
    afloat, ropes = (at[0], at[1], _SEA), Model("clutter")
    boat.place(afloat, yaw)
    for cleat, ashore in lines:
        rod(ropes, hanging(beside(afloat, yaw, cleat), ashore, 0.2), 0.018, matte("#c4b48c"), 4)
    ropes.place()


def _moorings(rng: np.random.Generator) -> None:
    hulls, pile = rng.permutation(boats.HULLS), _PIER + 0.1
    lines: list[tuple[Vector, Vector]] = [
        ((5.3, 0, 2.1), (-pile, _PIER_END - 0.2, 0.4)),
        ((-5.3, -1.4, 1.5), (-4, _EDGE - 0.35, 0.3)),
    ]
    _moor(boats.trawler(rng, hulls[0]), (-pile - 2.5, 4.2), 90, lines)
    lines = [((5.3, 0, 2.1), (20, _EDGE - 0.35, 0.3)), ((-5.3, -1.4, 1.5), (8, _EDGE - 0.35, 0.3))]
    _moor(boats.trawler(rng, hulls[1]), (13.5, _EDGE + 2.4), 0, lines)
    _moor(boats.dinghy(hulls[2]), (pile + 1.4, 1.4), rng.uniform(80, 95), [((2, 0, 0.7), (pile, 4.5, 0.4))])
    _moor(boats.yacht(rng), (pile + 2.3, 10.5), 88, [((-4.4, 1, 1), (pile, 4.5, 0.4))])
    for x in (-12, -16, -20, -24, -32):
        _moor(boats.yacht(rng), (x, _EDGE + 5.6), rng.normal(90, 2), [((-4.4, 0, 1), (x, _EDGE - 0.35, 0.3))])
    wind = rng.uniform(-30, 30)
    for x, y in ((-16, 22), (17, 17), (-3, 27), (-32, 30), (29, 27)):
        at, kind = rng.normal((x, y, _SEA), (1.2, 1.2, 0)), rng.integers(2)
        (boats.yacht(rng) if kind else boats.trawler(rng, pick(rng, boats.HULLS))).place(at, rng.normal(wind, 8))
        buoy = Model("clutter")
        buoy.ball(0.3, (7.5, 0, 0.1), gloss("#ee5a1e"))
        buoy.place(at, wind)
    for x, y in ((30, 85), (-60, 150), (95, 170)):
        boats.yacht(rng, under_sail=True).place((x, y, _SEA), rng.uniform(-30, 30))
    boats.freighter(rng).place((rng.uniform(0, 120), 330, _SEA), 170)


def _gear(rng: np.random.Generator) -> None:
    for x, y in ((-4.6, _EDGE - 1.5), (8.5, _EDGE - 1.5), (-1.6, 8.6)):
        goods.lobster_pots(rng).place((x, y, 0), rng.normal(0, 10))
    for x, y in ((-8, _EDGE - 1.3), (-9, _EDGE - 1.5), (4.3, _EDGE - 1.4), (-1.8, 2.6), (-3, _FRONTS + 1.4)):
        goods.crate_stack(rng, ("#35649c", "#c8a838", "#b8b4a8", "#a84434")).place((x, y, 0), rng.normal(90, 12))
    for x, y in ((11, _EDGE - 1.2), (11.7, _EDGE - 1.5), (-6, _FRONTS + 0.9)):
        goods.barrel().place((x, y, 0))
    for x, y in ((1.7, 4.0), (-1.8, -0.8), (-11, _EDGE - 0.9)):
        goods.rope_coil().place((x, y, 0))
    stand = Model("sign")
    block(stand, about(0, 0.1), (0.06, 0.16), (0, 1.5), matte(WHITE))
    goods.life_ring(stand, (0, 0, 1.1))
    stand.place((_PIER - 0.3, -0.2, 0), -90)


def _breakwater(rng: np.random.Generator) -> None:
    _sea_wall((-90, 6), (40, 44), 0.6)
    landmarks.lighthouse(pick(rng, ("#c0281e", "#1f6e4a"))).place((6, 42, 0.6))
    rocks = Model("structure")
    for x in np.arange(-60, 11, 0.9):
        at = (x, rng.uniform(38.6, 40), _SEA + rng.uniform(0, 0.4))
        boulder(rocks, rng, (0.9, 0.9, 0.8), at, mottled("#8c8678", "#55524a", 0.8))
    rocks.place()


def _cargo_berth(rng: np.random.Generator) -> None:
    """Containers under a jib crane."""
    _sea_wall((38, 62), (_EDGE + 0.11, 34))
    for y in (4, 10.4, 24, 30.4):
        for x in (42, 44.7):
            for level in range(rng.integers(1, 4)):
                goods.shipping_container(pick(rng, (*boats.HULLS, *MUTED[:3]))).place((x, y, 2.6 * level), 90)
    crane, paint = Model("structure"), gloss("#e0a81e", 0.5)
    for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
        rod(crane, [(2.4 * x, 2.4 * y, 0), (1.1 * x, 1.1 * y, 9)], 0.3, paint, 4)
        rod(crane, [(2.1 * x, 2.1 * y, 2), (-1.4 * y, 1.4 * x, 7)], 0.14, paint, 4)
    crane.box((3.2, 5.5, 2.8), (0, 0.8, 10.4), paint, 0.15)
    block(crane, about(0, 3.24), (-2, -0.6), (10.3, 11.4), pane())
    tip = (0, -13, 23)
    chords = [np.linspace(foot, tip, 11) for foot in ((-1, -1.8, 11), (1, -1.8, 11), (0, -0.6, 13))]
    for chord, other in zip(chords, (*chords[1:], chords[0]), strict=True):
        rod(crane, chord[[0, -1]], 0.15, paint, 4)
        for start, end in zip(chord[:-2], other[1:], strict=False):
            rod(crane, [start, end], 0.08, paint, 3)
    rod(crane, [(0, 2.5, 11.8), (0, 2, 17)], 0.2, paint, 4)
    for end in ((0, 2, 17), (0, -13, 11)):
        rod(crane, [tip, end], 0.05, matte(BLACK), 3)
    blob(crane, (0.35, 0.35, 0.6), (0, -13, 11), matte(BLACK))
    crane.place((42, 17.2, 0), rng.uniform(-160, -130))


def _coast(rng: np.random.Generator) -> None:
    """Open sea ahead, between headlands that run out from the hills behind the town."""
    hills = setting.hills(rng, 0, 330)

    def relief(x: Any, y: Any) -> Any:
        inland = np.minimum(0.0016 * x**2, 900) - 22 - y
        return np.clip(0.15 * inland, -6, -0.1) + hills(x, y) * np.clip(inland / 450, 0, 1)

    setting.land(relief)
    setting.woods(rng, relief, (110, 500), 40, (175, 365))
    sea = Model("water")
    sheet(sea, about(0, 4 * setting.REACH), (-30, 2 * setting.REACH), _SEA, water("#173c42", 0.22))
    sea.place()
