"""A city park with a pond, a bandstand and a playground. The seed sets the paths, trees, flowers and weather."""

import numpy as np

from blender_scenes.materials import BLACK, BRIGHT, WHITE, gloss, matte, metal, pick
from blender_scenes.model import Model, Vector, circle
from blender_scenes.outdoors import fixtures, landmarks, plants, setting, vehicles
from blender_scenes.outdoors.shapes import (
    Assembly,
    about,
    bearing,
    blob,
    block,
    boulder,
    face,
    ribbon,
    rod,
    rounded,
    skin,
)
from blender_scenes.outdoors.surfaces import mottled, paving, water

_POND, _BANDSTAND, _PLAYGROUND = (3.8, -8.6, 0), (5.0, 11.5, 0), (-8.5, 8.0, 0)
_BEDS = ((-1.8, 4.4, 0), (9.5, 4.8, 0), (-8.0, -4.6, 0))


def build(rng: np.random.Generator) -> None:
    walk = _paths(rng)
    for x, side in ((-5.5, 1), (1.5, 1), (-3.5, -1), (11, -1), (-15, -1), (19, 1)):
        fixtures.bench().place(_by(walk, x, 1.85 * side), 90 - 90 * side)
        if side > 0:
            fixtures.litter_bin().place(_by(walk, x + 1.45, 1.85))
    for x in (-33, -21, -9.5, 2.5, 14, 26):
        fixtures.lamp_post().place(_by(walk, x, -1.65))
    vehicles.bicycle(rng).place(_by(walk, -7.6, 1.8), 10)
    landmarks.bandstand(pick(rng, ("#5c9484", "#8a4034", "#56626e"))).place(_BANDSTAND)
    _pond(rng)
    _playground(rng).place(_PLAYGROUND, rng.uniform(20, 40))
    for at in _BEDS:
        _flower_bed(rng).place(at, rng.uniform(-15, 15))
    _trees(rng)
    _long_grass(rng, walk)
    _hedge(rng)
    setting.land(setting.hills(rng, 400, 90))
    setting.skyline(rng, 18, (170, 300), (150, 400))
    setting.daylight(rng, rng.uniform(190, 350), rng.uniform(34, 46), 0.85)
    setting.roam((-12, 12), (-8, 8), 4.0)


def _by(walk: np.ndarray, x: float, aside: float) -> np.ndarray:
    return np.array([x, np.interp(x, *walk.T) + aside, 0])


def _paths(rng: np.random.Generator) -> np.ndarray:
    """Lay the main walk and the way to the bandstand. Returns the main walk's centre line."""
    model, x = Model("pavement"), np.linspace(-70, 70, 141)
    walk = np.column_stack([x, rng.uniform(0.6, 1.0) * np.sin(x / 5 + rng.uniform(0, 7)) + 0.002 * x**2])
    spur = np.linspace(_by(walk, _BANDSTAND[0], 0)[:2], _BANDSTAND[:2], 4)
    for line, width, z in ((walk, 2.6, 0.016), (spur, 2.0, 0.012)):
        ribbon(model, line, width + 0.3, z - 0.008, paving("#a8a49a", "#8c887e", "#55524a", 0.22, 500.0))
        ribbon(model, line, width, z, mottled("#b4a88e", "#988c76", 0.022))
    model.place()
    return walk


def _pond(rng: np.random.Generator) -> None:
    parts, shore = Assembly(), np.insert(rounded(rng, (7.5, 4.8), 84), 2, 0.03, axis=1)
    face(parts["water"], shore, water("#22382c", 0.06))
    for at in shore:
        boulder(parts["structure"], rng, (0.32, 0.3, 0.15), at, mottled("#948e80", "#6c6a60", 0.15))
    for home in shore[rng.integers(len(shore), size=5)]:
        for at in rng.normal(0.72 * home, (0.45, 0.35, 0), (12, 3)):
            pad = np.insert(rng.uniform(0.1, 0.2) * circle(10), 2, rng.uniform(0.005, 0.02), axis=1)
            face(parts["plant"], pad + at, matte(pick(rng, plants.FRESH)))
        blob(parts["plant"], (0.07, 0.07, 0.05), np.add(0.72 * home, (0, 0, 0.07)), matte("#f0c4d8"))
    parts.place(_POND)
    for home in shore[[4, 38, 47, 66]]:
        plants.blades(rng, rng.normal(0.93 * home, (0.45, 0.35, 0), (45, 3)), 1.2, 0.035).place(_POND)
    for at in rng.uniform((-3.5, 0, 0.03), (3.5, 3.2, 0.03), (5, 3)):
        _duck(*((WHITE, WHITE), ("#8a7660", "#1f5c3c"))[rng.integers(2)]).place(at + _POND, rng.uniform(0, 360))


def _duck(body: str, head: str) -> Model:
    model = Model("clutter")
    spine = [(-0.27, 0, 0.15), (-0.15, 0, 0.07), (0, 0, 0.04), (0.14, 0, 0.05), (0.2, 0, 0.07)]
    rod(model, spine, (0.01, 0.08, 0.12, 0.09, 0.03), matte(body), 8)
    rod(model, [(0.14, 0, 0.08), (0.16, 0, 0.23)], 0.035, matte(head))
    blob(model, (0.06, 0.045, 0.045), (0.175, 0, 0.24), matte(head))
    rod(model, [(0.22, 0, 0.235), (0.29, 0, 0.22)], (0.022, 0.012), matte("#e8a22e"))
    return model


def _playground(rng: np.random.Generator) -> Assembly:
    """Swings and a slide on sand."""
    parts = Assembly()
    face(parts["ground"], np.insert(rounded(rng, (5, 3)), 2, 0.01, axis=1), mottled("#d8c296", "#c4ac80", 0.3))
    model, red, blue, yellow = parts["structure"], gloss(BRIGHT[0]), gloss(BRIGHT[5]), gloss(BRIGHT[2])
    rod(model, [(-3.8, 0, 2.4), (-0.6, 0, 2.4)], 0.055, yellow, 8)
    for x, y in ((-3.7, -1.0), (-3.7, 1), (-0.7, -1), (-0.7, 1)):
        rod(model, [(x, y, 0), (x, 0, 2.4)], 0.05, red, 8)
    for x in (-2.8, -1.6):
        model.box((0.5, 0.2, 0.04), (x, 0, 0.5), matte(BLACK), 0.01)
        for chain in about(x, 0.44):
            rod(model, [(chain, 0, 0.5), (chain, 0, 2.4)], 0.012, matte("#55585c"), 4)
    block(model, about(1.0, 1.1), about(0.6, 1.1), (1.35, 1.42), yellow)
    for x in about(1.0, 1.0):
        for y in about(0.6, 1.0):
            rod(model, [(x, y, 0), (x, y, 2.8)], 0.05, blue, 8)
        rod(model, [(x, -0.5, 0), (x, 0.1, 1.4)], 0.03, blue)
    block(model, about(0.5, 0.03), about(0.6, 1.0), (1.5, 2.1), red)
    block(model, about(1.0, 1.0), about(1.1, 0.03), (1.5, 2.1), red)
    for rung in np.linspace((0, -0.4, 0.25), (0, 0, 1.15), 4):
        rod(model, np.add([(0.5, 0, 0), (1.5, 0, 0)], rung), 0.022, metal())
    with model.moved((1.0, 0.6, 2.75), (0, 0, 45)):
        model.lathe([(1.0, 0), (0.02, 0.65)], (0, 0, 0), red, 4)
    trough, t = ((0.28, 0.15), (0.32, 0), (0.88, 0), (0.92, 0.15)), np.linspace(0, 1, 10)
    skin(model, [[(1.55 + 2.7 * s, y, 0.8 + 0.6 * np.cos(np.pi * s) + z) for y, z in trough] for s in t], yellow)
    block(model, about(4.0, 0.06), about(0.6, 0.5), (0, 0.22), blue)
    return parts


def _flower_bed(rng: np.random.Generator) -> Model:
    model, outline = Model("plant"), np.insert(rounded(rng, (1.9, 0.95), 30), 2, 0.02, axis=1)
    face(model, outline, mottled("#3f3228", "#5a4a38", 0.08))
    for scale, z, step in ((0.85, 0.14, 1), (0.55, 0.26, 2), (0.22, 0.38, 3)):
        plants.flowers(model, rng, np.add(scale * outline[::step], (0, 0, z)), 0.16 + 0.2 * z, 50)
    return model


def _trees(rng: np.random.Generator) -> None:
    def near(at: Vector) -> np.ndarray:
        return rng.normal((*at, 0), (0.5, 0.5, 0))

    for spot in ((-5.5, -7), (13, 7), (-14.5, 3.5), (14.5, -6), (-2, 12)):
        plants.plant_tree(rng, near(spot), rng.uniform(9.5, 11.5), (plants.FRESH, plants.DEEP)[rng.integers(2)])
    plants.broadleaf(rng, 5.5, 2.4, 0.17, plants.BLOSSOM).place(near((-12.5, -5.5)))
    for distance, count in ((27, 11), (44, 22), (66, 32)):
        for angle in np.linspace(0, 360, count, endpoint=False) + rng.normal(0, 4, count):
            at, kind = bearing(angle, distance * rng.uniform(0.88, 1.12)), rng.random()
            if abs(at[1] - 0.002 * at[0] ** 2) < 3:  # on the main walk
                continue
            if kind < 0.15:
                plants.cypress(rng, rng.uniform(11, 16), 2.6, plants.leaf_length(at)).place(at)
            else:
                palette = plants.COPPER if kind < 0.23 else plants.FRESH if kind < 0.6 else plants.DEEP
                plants.plant_tree(rng, at, rng.uniform(8, 11) + 0.06 * distance, palette)
    for angle in (*range(15, 170, 9), *range(195, 350, 9)):
        at = bearing(angle + rng.normal(0, 2), rng.uniform(19, 30))
        blooms = (pick(rng, plants.PETALS),) if rng.random() < 0.3 else ()
        plants.shrub(rng, rng.uniform(1.0, 1.9), 0.32, blooms).place(at)


def _hedge(rng: np.random.Generator) -> None:
    """The thicket that bounds the park, open where the main walk passes."""
    for angle in (*range(10, 172, 3), *range(180, 362, 3)):
        plants.shrub(rng, rng.uniform(2, 3.4), 1.2).place(bearing(angle, rng.uniform(50, 56)))


def _long_grass(rng: np.random.Generator, walk: np.ndarray) -> None:
    """Tufts on the open lawn, thickest where the mower misses the edge of the walk."""
    x = rng.uniform(-16, 16, 1500)
    verges = np.column_stack([x, np.interp(x, *walk.T) + rng.choice((-1, 1), len(x)) * rng.uniform(1.45, 1.7, len(x))])
    spots = np.vstack([verges, rng.uniform((-15, -10), (15, 10), (3500, 2))])
    clear = np.abs(spots[:, 1] - np.interp(spots[:, 0], *walk.T)) > 1.44
    clear &= (np.abs(spots[:, 0] - _BANDSTAND[0]) > 1.2) | (spots[:, 1] < -1)
    for centre, radii in ((_POND, (8.3, 5.4)), (_PLAYGROUND, (5, 4.2))):
        clear &= np.linalg.norm((spots - centre[:2]) / radii, axis=1) > 1
    plants.blades(rng, np.insert(spots[clear], 2, 0, axis=1), 0.13, 0.016).place()
