"""What stands on pavements and paths: lamps, signs, seats, bins and shelters."""

import numpy as np

from blender_scenes.materials import BLACK, BRIGHT, WHITE, glass, gloss, glow, matte, metal, pick, wood
from blender_scenes.model import Model, Vector, circle
from blender_scenes.outdoors.shapes import Assembly, about, bearing, block, facing, hanging, panel, rod
from blender_scenes.outdoors.surfaces import backlit

IRON = "#24302c"


def lantern(model: Model, at: Vector) -> None:
    """A four-sided lantern that stands on `at`."""
    iron = gloss(IRON)
    model.lathe([(0.12, 0.05), (0.21, 0.45)], at, backlit("#f2e6c4", 0.4), 4)
    model.lathe([(0.04, -0.05), (0.14, 0.05)], at, iron, 4)
    model.lathe([(0.27, 0.45), (0.08, 0.62), (0.03, 0.64), (0.01, 0.78)], at, iron, 4)
    for x, y in circle(4):
        rod(model, np.add([(0.12 * x, 0.12 * y, 0.05), (0.21 * x, 0.21 * y, 0.45)], at), 0.014, iron, 4)


def lamp_post() -> Model:
    model = Model("lamp")
    profile = [(0.16, 0), (0.16, 0.12), (0.1, 0.2), (0.09, 0.85), (0.11, 0.9), (0.055, 1.0), (0.04, 3.1), (0.07, 3.2)]
    model.lathe(profile, (0, 0, 0), gloss(IRON), 10)
    rod(model, [(-0.3, 0, 2.95), (0.3, 0, 2.95)], 0.018, gloss(IRON))
    lantern(model, (0, 0, 3.25))
    return model


def street_light(banner: str) -> Model:
    """Its arm reaches to the front."""
    model, steel = Model("lamp"), gloss("#4d5358")
    model.lathe([(0.12, 0), (0.12, 1.1), (0.075, 1.2), (0.055, 6.0)], (0, 0, 0), steel, 10)
    model.tube([(0, 0, 6), (0, 0, 7.2), (0, -1.9, 7.45)], 0.05, steel, 0.9)
    model.box((0.3, 0.8, 0.12), (0, -2.1, 7.45), steel, 0.04)
    block(model, about(0, 0.2), about(-2.15, 0.55), (7.37, 7.4), matte(WHITE))
    block(model, about(0, 0.01), (-0.7, -0.1), (3.8, 5.2), backlit(banner, 0.2))
    for z in (3.8, 5.2):
        rod(model, [(0, 0, z), (0, -0.75, z)], 0.018, steel)
    return model


def traffic_light() -> Model:
    model = Model("sign")
    model.lathe([(0.09, 0), (0.09, 0.9), (0.055, 1.0), (0.055, 3.3)], (0, 0, 0), gloss("#4d5358"), 10)
    for turn in (0, 180):
        with model.moved(turn=(0, 0, turn)):
            model.box((0.34, 0.2, 1.0), (0, -0.15, 2.85), gloss(BLACK), 0.03)
            panel(model, about(0, 0.48), -0.06, about(2.85, 1.14), matte("#d9b52c"))
            for z, colour, strength in ((3.16, "#ff2a1a", 0.04), (2.85, "#ffb020", 0.04), (2.54, "#20e070", 1.5)):
                model.disc(0.11, (0, -0.252, z), glow(colour, strength))
                block(model, about(0, 0.26), (-0.38, -0.25), about(z + 0.13, 0.015), matte(BLACK))
    return model


def road_sign(words: str, rim: str, field: str, ink: str) -> Model:
    model = Model("sign")
    rod(model, [(0, 0, 0), (0, 0, 2.9)], 0.035, metal(), 10)
    for turn in (0, 180):
        with model.moved(turn=(0, 0, turn)):
            model.disc(0.33, (0, -0.04, 2.55), matte(rim))
            model.disc(0.25, (0, -0.043, 2.55), matte(field))
            model.text(words, 0.36, (0, -0.046, 2.43), matte(ink))
    return model


def bench() -> Model:
    model, slat, iron = Model("bench"), wood("#a87444", "#7d5230"), gloss(IRON)
    for y in (-0.2, -0.09, 0.02, 0.13):
        model.box((1.8, 0.09, 0.035), (0, y, 0.45), slat)
    for y, z in ((0.22, 0.58), (0.245, 0.71), (0.27, 0.84)):
        model.box((1.8, 0.03, 0.1), (0, y, z), slat)
    for x in (-0.8, 0.8):
        rod(model, [(x, 0.32, 0), (x, 0.22, 0.42), (x, 0.31, 0.88)], 0.028, iron)
        rod(model, [(x, -0.26, 0), (x, -0.22, 0.42), (x, -0.25, 0.62), (x, -0.15, 0.67), (x, 0.26, 0.66)], 0.025, iron)
        rod(model, [(x, -0.22, 0.41), (x, 0.22, 0.41)], 0.025, iron)
    return model


def litter_bin() -> Model:
    model = Model("bin")
    model.lathe([(0.26, 0), (0.26, 0.08), (0.23, 0.1), (0.25, 0.72), (0.27, 0.74)], (0, 0, 0), gloss("#2c4a3a"), 14)
    model.lathe([(0.2, 0.74), (0.2, 0.88)], (0, 0, 0), matte("#0c0c0c"), 10)
    model.lathe([(0.28, 0.88), (0.26, 0.95), (0.1, 1.02)], (0, 0, 0), gloss("#2c4a3a"), 14)
    model.lathe([(0.249, 0.58), (0.251, 0.63)], (0, 0, 0), metal("#c8a45c"), 14)
    return model


def bollard(height: float, radius: float, colour: str) -> Model:
    model = Model("pole")
    profile = np.array([(1.3, 0), (1.3, 0.06), (1, 0.1), (0.85, 0.75), (1.35, 0.85), (1.25, 0.94), (0.5, 1)])
    model.lathe(profile * (radius, height), (0, 0, 0), gloss(colour), 12)
    return model


def bus_shelter(rng: np.random.Generator) -> Assembly:
    parts, steel = Assembly(), gloss("#3c4248")
    frame, poster = parts["structure"], parts["sign"]
    frame.box((4.1, 1.6, 0.1), (0, -0.1, 2.45), steel, 0.03)
    for x in (-1.9, -0.63, 0.63, 1.9):
        block(frame, about(x, 0.07), about(0.55, 0.07), (0, 2.4), steel)
    block(frame, about(0, 3.8), about(0.55, 0.03), about(1.1, 0.06), matte(WHITE))
    panel(parts["glass"], about(0, 3.8), 0.55, (0.15, 2.3), glass())
    block(poster, about(1.9, 0.12), (-0.7, 0.5), (0, 2.4), steel)
    for turn, x in ((90, 1.965), (270, 1.835)):
        with poster.moved((x, -0.1, 0), (0, 0, turn)):
            panel(poster, about(0, 1.04), 0, (0.5, 2.2), backlit(pick(rng, BRIGHT), 0.4))
            poster.disc(0.36, (0, -0.003, 1.6), backlit("#f4ead0", 0.4))
            poster.text("JAZZ", 0.4, (0, -0.003, 0.75), backlit(WHITE, 0.4))
    parts["bench"] = bench()
    return parts


def cafe_table(rng: np.random.Generator, at: Vector, parasol: str | None = None) -> None:
    """Place a laid table with chairs round it, under a parasol of the given colour."""
    parts, chair, iron = Assembly(), Model("chair"), gloss(IRON)
    parts["table"].lathe(
        [(0.24, 0), (0.03, 0.05), (0.025, 0.7), (0.4, 0.71), (0.4, 0.74)], (0, 0, 0), gloss(WHITE, 0.2)
    )
    for x, y in rng.uniform(-0.24, 0.24, (2, 2)):
        parts["clutter"].lathe([(0.07, 0), (0.03, 0.01), (0.045, 0.08)], (x, y, 0.74), gloss(pick(rng, BRIGHT)), 8)
    if parasol:
        shade = parts["structure"]
        rod(shade, [(0, 0, 0.74), (0, 0, 2.7)], 0.022, matte("#8a6a48"))
        shade.lathe(
            [(0.03, 2.56), (1.35, 2.16), (1.35, 2.05), (1.37, 2.18), (0.03, 2.62)], (0, 0, 0), backlit(parasol, 0.2), 8
        )
        for x, y in 1.33 * circle(8):
            rod(shade, [(0, 0, 2.5), (x, y, 2.14)], 0.012, matte("#8a6a48"), 3)
    parts.place(at)
    chair.lathe([(0.2, 0.44), (0.21, 0.47)], (0, 0, 0), matte("#b98a55"), 12)
    for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
        rod(chair, [(0.19 * x, 0.19 * y, 0), (0.13 * x, 0.13 * y, 0.44)], 0.013, iron, 4)
    for half in (0.17, 0.08):
        rod(chair, hanging((-half, 0.16, 0.46), (half, 0.16, 0.46), -0.3 - 0.8 * half), 0.013, iron, 4)
    for angle in rng.normal((0, 180), 12):
        offset = bearing(angle, rng.uniform(0.6, 0.75))
        chair.place(offset + at, facing(offset) + rng.normal(0, 12))


def bunting(start: Vector, end: Vector) -> Model:
    model = Model("clutter")
    line = hanging(start, end, 0.7, round(float(np.linalg.norm(np.subtract(end, start))) / 0.45))
    rod(model, line, 0.008, matte(WHITE), 3)
    for flag, (left, right) in enumerate(zip(line, line[:-1] + 0.65 * np.diff(line, axis=0), strict=False)):
        tip = (left + right) / 2 - (0.03, 0.03, 0.36)
        model.mesh([left, right, tip], [(0, 1, 2)], backlit(BRIGHT[flag % 6], 0.25))
    return model
