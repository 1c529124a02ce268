"""The one-off structures by which a place is known."""

import numpy as np

from blender_scenes.materials import BLACK, WHITE, Material, gloss, glow, matte, metal
from blender_scenes.model import Model, circle
from blender_scenes.outdoors.fixtures import IRON
from blender_scenes.outdoors.shapes import Assembly, about, arch, block, face, hoop, panel, rod
from blender_scenes.outdoors.surfaces import courses, mottled, pane, rubble, stucco, water


def arched_light(model: Model, x: float, y: float, width: float, zs: tuple[float, float], fill: Material) -> None:
    """A round-headed window or door in a stone surround, on a wall that lies at `y`."""
    outline = np.vstack([(x + width / 2, zs[0]), arch(x, width / 2, zs[1] - width / 2), (x - width / 2, zs[0])])
    model.patch(outline, y - 0.02, fill)
    rod(model, np.insert(outline, 1, y, axis=1), 0.13, stucco("#d9d0ba"), 4)


def bell_tower(height: float, spire: float, wall: Material, roof: Material) -> Assembly:
    """A square tower with a clock and a belfry on each side."""
    parts, half = Assembly(), 2.3
    tower, clock = parts["building"], parts["clock"]
    block(tower, about(0, 2 * half), about(0, 2 * half), (0, height), wall)
    for z in (height - 7.4, height - 4.2, height):
        tower.box((2 * half + 0.4, 2 * half + 0.4, 0.3), (0, 0, z), stucco("#d9d0ba"), 0.06)
    for turn in range(0, 360, 90):
        with tower.moved(turn=(0, 0, turn)), clock.moved((0, 0, height - 5.8), (0, 0, turn)):
            for x in (-0.85, 0.85):
                louvres = courses("#3a322a", "#3a322a", "#101010", 40.0, 0.2)
                arched_light(tower, x, -half, 1.0, (height - 3.5, height - 0.8), louvres)
            clock.disc(1.0, (0, -half - 0.03, 0), matte(WHITE))
            hoop(clock, 1.0, (0, -half - 0.03, 0), 0.08, matte(BLACK))
            for x, z in ((-0.45, 0.3), (0.62, 0.55)):
                rod(clock, [(0, -half - 0.06, 0), (x, -half - 0.06, z)], 0.06, matte(BLACK), 4)
    arched_light(parts["door"], 0, -half, 1.8, (0, 3.2), matte("#54341f"))
    with parts["roof"].moved((0, 0, height + 0.15), (0, 0, 45)):
        parts["roof"].lathe([(3.8, 0), (2.7, min(1.0, 0.3 * spire)), (0.05, spire)], (0, 0, 0), roof, 4)
    top = height + spire
    rod(parts["roof"], [(0, 0, top), (0, 0, top + 1.6)], 0.05, matte(BLACK))
    rod(parts["roof"], [(-0.45, 0, top + 1.1), (0.45, 0, top + 1.1)], 0.05, matte(BLACK))
    return parts


def fountain() -> Assembly:
    """Two bowls over an eight-sided basin, with water falling from each."""
    parts, stone, origin = Assembly(), mottled("#d2c6aa", "#b5aa90", 0.25), (0, 0, 0)
    masonry, pool = parts["structure"], parts["water"]
    masonry.lathe([(2.35, 0), (2.35, 0.12), (1.95, 0.12)], origin, stone, 8)
    masonry.lathe([(1.9, 0.1), (1.9, 0.48)], origin, courses("#2f6c9c", "#d8d4c4", "#e4e0d4", 0.15, 0.12), 8)
    masonry.lathe(
        [(1.6, 0.2), (1.89, 0.48), (2.0, 0.5), (2.0, 0.58), (1.96, 0.61), (1.66, 0.61), (1.66, 0.3)], origin, stone, 8
    )
    pool.lathe([(1.67, 0.3), (1.67, 0.49)], origin, water("#2a6a68", 0.3), 8)
    for scale, base, landing in ((1.0, 0.45, 0.49), (0.55, 1.45, 1.5)):
        stem = [(0.34, 0), (0.3, 0.15), (0.14, 0.28), (0.23, 0.52), (0.12, 0.75), (0.5, 0.84), (0.8, 1.0), (0.86, 1.08)]
        masonry.lathe(np.array([*stem, (0.78, 1.08), (0.74, 1.0)]) * (scale, scale**0.5), (0, 0, base), stone)
        lip = base + 1.06 * scale**0.5
        pool.lathe([(0.76 * scale, lip - 0.04), (0.78 * scale, lip)], origin, water("#2a6a68", 0.3))
        t = np.linspace(0, 1, 7)
        for x, y in circle(10):
            out = scale * (0.84 + 0.36 * t)
            rod(pool, np.stack([x * out, y * out, lip + (landing - lip) * t**2], axis=1), 0.011, gloss("#dcecf2"), 4)
    masonry.lathe([(0.1, 2.2), (0.05, 2.35), (0.13, 2.48), (0.1, 2.6), (0.01, 2.75)], origin, stone, 12)
    return parts


def bandstand(colour: str) -> Assembly:
    parts, paint, origin = Assembly(), gloss(WHITE), (0, 0, 0)
    frame, corners = parts["structure"], 3.2 * circle(8)
    with frame.moved(turn=(0, 0, 22.5)), parts["roof"].moved(turn=(0, 0, 22.5)):
        frame.lathe([(3.4, 0), (3.4, 0.7)], origin, courses("#ac6448", "#8c4a38", "#b0a898", 0.26, 0.09), 8)
        frame.lathe([(3.55, 0.7), (3.55, 0.8)], origin, stucco("#cfc6b2"), 8)
        frame.lathe([(3.4, 3.6), (3.4, 3.9), (3.95, 3.92), (3.95, 4.0)], origin, paint, 8)
        canopy = [(4.0, 4.0), (2.4, 4.6), (1.1, 5.5), (0.5, 5.7), (0.45, 6.1), (0.06, 6.4), (0.02, 7.1)]
        parts["roof"].lathe(canopy, origin, stucco(colour), 8)
        for side, (start, end) in enumerate(zip(corners, np.roll(corners, -1, axis=0), strict=True)):
            frame.lathe([(0.13, 0.8), (0.13, 1.7), (0.075, 1.8), (0.065, 3.4), (0.14, 3.6)], (*start, 0), paint, 8)
            along = np.linspace(start, end, 13)
            rod(frame, np.column_stack([along, 2.9 + 0.65 * np.sqrt(1 - np.linspace(-1, 1, 13) ** 2)]), 0.04, paint, 4)
            if side != 5:  # the front is left open for the steps
                rod(frame, [(*start, 1.7), (*end, 1.7)], 0.045, paint, 4)
                for x, y in along[1:-1]:
                    rod(frame, [(x, y, 0.8), (x, y, 1.7)], 0.025, paint, 4)
    for step in range(4):
        block(frame, about(0, 2.2), (-4.4 + 0.3 * step, -3), (0.17 * step, 0.17 * (step + 1)), stucco("#cfc6b2"))
    return parts


def well(roof: Material) -> Model:
    model, timber = Model("structure"), mottled("#5c4630", "#7a6044", 0.2)
    model.lathe([(0.9, 0), (0.9, 0.75)], (0, 0, 0), rubble(), 10)
    model.lathe([(0.97, 0.75), (0.97, 0.86), (0.68, 0.86), (0.68, 0.76)], (0, 0, 0), stucco("#b0a894"), 10)
    model.lathe([(0.67, 0.76), (0.67, 0.77)], (0, 0, 0), matte("#080808"), 10)
    for side in (-1, 1):
        block(model, about(side * 0.82, 0.12), about(0, 0.12), (0.8, 2.6), timber)
        rod(model, [(side * 0.82, -0.65, 2.1), (side * 0.82, 0.65, 2.1)], 0.06, timber, 4)
        with model.moved((0, 0, 2.7), (-40 * side, 0, 0)):
            block(model, about(0, 2.2 + 0.01 * side), (0, side * 1.1), (-0.04, 0.04), roof)
    rod(model, [(-0.8, 0, 1.65), (0.8, 0, 1.65)], 0.08, timber, 10)
    model.tube([(0.8, 0, 1.65), (1.0, 0, 1.65), (1.0, 0, 1.35), (1.2, 0, 1.35)], 0.018, gloss(IRON))
    rod(model, [(0, -0.08, 1.65), (0, -0.08, 1.1)], 0.012, matte("#b8a478"))
    model.lathe([(0.11, 0.95), (0.15, 1.2), (0.13, 1.2), (0.1, 1.0)], (0, -0.08, 0), metal("#8e9296"), 10)
    return model


def windmill(rng: np.random.Generator) -> Model:
    model, timber = Model("building"), matte("#54412e")
    model.lathe([(4.2, -2), (2.5, 13)], (0, 0, 0), stucco("#e8e2d4"), 12)
    model.lathe([(2.9, 13), (2.3, 14.8), (0.2, 16.2)], (0, 0, 0), timber, 12)
    for z in (3, 8):
        panel(model, about(0, 0.9), -3.7 + 0.113 * z, (z, z + 1.3), pane())
    rod(model, [(0, 0, 13.8), (0, -4, 13.8)], 0.4, timber)
    for angle in rng.uniform(20, 70) + np.arange(0, 360, 90):
        with model.moved((0, -3.9, 13.8), (0, angle, 0)):
            rod(model, [(0, 0, 0), (0, 0, 10.5)], 0.18, timber, 4)
            face(model, [(0, 0, 2), (2, 0.3, 2), (2, 0.3, 10.4), (0, 0, 10.4)], matte("#e0d6bc"))
    return model


def lighthouse(colour: str) -> Model:
    model, origin, iron = Model("building"), (0, 0, 0), matte(BLACK)
    model.lathe([(3.2, -2), (3.0, 1.0)], origin, rubble())
    for band in range(5):
        profile = [(2.2 - 0.16 * level, 1 + 2.4 * level) for level in (band, band + 1)]
        model.lathe(profile, origin, stucco(colour if band % 2 else WHITE))
    model.lathe([(1.4, 12.6), (2.2, 13.1), (2.2, 13.3), (1.1, 13.3), (1.1, 14.1)], origin, stucco(WHITE))
    model.lathe([(0.95, 14.1), (0.95, 15.5)], origin, glow("#d8d0a0", 0.6), 8)
    model.lathe([(1.35, 15.5), (0.9, 16.2), (0.1, 16.7), (0.04, 17.6)], origin, gloss(colour))
    for x, y in circle(8):
        rod(model, [(x, y, 14.1), (x, y, 15.5)], 0.07, iron, 4)
        rod(model, [(2.1 * x, 2.1 * y, 13.3), (2.1 * x, 2.1 * y, 14.3)], 0.04, iron, 4)
    with model.moved((0, 0, 14.3), (90, 0, 0)):
        hoop(model, 2.1, origin, 0.04, iron)
    for z in (1.0, 6.3):
        block(model, about(0, 0.7), (-2.25 + 0.067 * (z - 1), 0), (z, z + 1.6), iron)
    return model
