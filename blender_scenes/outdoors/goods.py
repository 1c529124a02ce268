"""What is left about in yards, markets and on quays."""

import numpy as np

from blender_scenes.materials import BLACK, WHITE, gloss, matte, metal, pick
from blender_scenes.model import Model, Vector, circle
from blender_scenes.outdoors.shapes import about, blob, block, hoop, rod, skin
from blender_scenes.outdoors.surfaces import backlit, mottled

TIMBER = ("#7d6448", "#9c8260")


def barrel() -> Model:
    model, heights = Model("clutter"), np.linspace(0, 0.9, 7)
    staves = np.column_stack([0.34 - 0.35 * (heights - 0.45) ** 2, heights])
    model.lathe([*staves, (0.24, 0.9), (0.24, 0.86)], (0, 0, 0), mottled("#6a4a2e", "#86603c", 0.12), 14)
    for z in (0.08, 0.27, 0.59, 0.78):
        model.lathe([(0.345 - 0.35 * (up - 0.45) ** 2, up) for up in (z, z + 0.045)], (0, 0, 0), metal("#55585c"), 14)
    return model


def crate(model: Model, at: Vector, colour: str) -> None:
    """An open slatted box, 0.7 × 0.45 × 0.28 m."""
    with model.moved(at):
        block(model, about(0, 0.68), about(0, 0.43), (0, 0.02), matte(colour))
        for side in (-1, 1):
            for z in (0.05, 0.145, 0.24):
                block(model, about(0, 0.7), about(side * 0.215, 0.02), about(z, 0.07), matte(colour))
            block(model, about(side * 0.335, 0.02), about(0, 0.41), (0.02, 0.28), matte(colour))


def crate_stack(rng: np.random.Generator, colours: tuple[str, ...]) -> Model:
    model = Model("box")
    for y in (-0.25, 0.25):
        for level in range(rng.integers(1, 5)):
            crate(model, (rng.normal(0, 0.025), y + rng.normal(0, 0.01), 0.281 * level), pick(rng, colours))
    return model


def market_stall(rng: np.random.Generator, colour: str) -> Model:
    model, timber = Model("structure"), mottled(*TIMBER, 0.3)
    block(model, about(0, 3.0), about(0, 1.2), (0.7, 0.76), timber)
    for x in (-1.45, 1.45):
        for y in (-0.62, 0.62):
            block(model, about(x, 0.07), about(y, 0.07), (0, 2.32), timber)
    for stripe in range(11):
        section = ((-1.0, 2.0), (-1.0, 2.18), (0, 2.55), (1.0, 2.18), (1.0, 2.0))
        rows = [[(x, y, z) for x in about(0.3 * (stripe - 5), 0.3)] for y, z in section]
        skin(model, rows, backlit(WHITE if stripe % 2 else colour, 0.15))
    for column, fruit in enumerate(rng.permutation(("#c8281e", "#e8861e", "#86b032", "#e4c83a"))):
        with model.moved((0.72 * (column - 1.5), -0.3, 0.83), (18, 0, 0)):
            crate(model, (0, 0, 0), "#b89a6c")
            for x, y in np.ndindex(6, 4):
                at = rng.normal((0.105 * (x - 2.5), 0.1 * (y - 1.5), 0.26), 0.01)
                blob(model, (0.058, 0.058, 0.058), at, gloss(fruit), 6)
    return model


def hay_bale(model: Model, at: Vector) -> None:
    model.box((0.9, 0.48, 0.4), at, mottled("#d2b45e", "#a88a40", 0.04), 0.05, 0.08)
    for x in (-0.22, 0.22):
        model.box((0.015, 0.49, 0.41), np.add(at, (x, 0, 0)), matte("#6a5430"), 0.04)


def hay_cart(rng: np.random.Generator) -> Model:
    model, timber = Model("vehicle"), mottled(*TIMBER, 0.3)
    block(model, about(0, 2.6), about(0, 1.3), (0.68, 0.76), timber)
    for side in (-1, 1):
        for z in (0.92, 1.15):
            block(model, about(0, 2.6), about(side * 0.64, 0.03), about(z, 0.13), timber)
        for x in (-1.2, -0.4, 0.4, 1.2):
            block(model, about(x, 0.06), about(side * 0.67, 0.05), (0.66, 1.3), timber)
        rod(model, [(1.2, side * 0.45, 0.66), (3.0, side * 0.35, 0.04)], 0.045, timber)
        for x in (-0.8, 0.8):
            hub = np.array([x, side * 0.78, 0.55])
            hoop(model, 0.51, hub, 0.045, matte("#8a2c20"))
            rod(model, [(x, 0, 0.55), (x, side * 0.88, 0.55)], 0.075, matte(BLACK))
            for spoke in np.insert(0.5 * circle(12)[:6], 1, 0, axis=1):
                rod(model, [hub - spoke, hub + spoke], 0.022, timber, 4)
    for x, y, z in ((-0.7, -0.27, 0), (-0.7, 0.27, 0), (0.3, -0.27, 0), (0.3, 0.27, 0), (-0.3, -0.2, 1), (0.1, 0.3, 1)):
        hay_bale(model, (x + rng.normal(0, 0.03), y, 0.96 + 0.4 * z))
    return model


def rope_coil() -> Model:
    model, turns = Model("clutter"), np.linspace(0, 5, 70)
    radius = 0.3 + 0.03 * np.sin(8 * turns)
    spiral = [radius * np.cos(2 * np.pi * turns), radius * np.sin(2 * np.pi * turns), 0.025 + 0.035 * turns]
    rod(model, np.stack(spiral, axis=1), 0.024, mottled("#b8a478", "#8c7a54", 0.03))
    return model


def lobster_pots(rng: np.random.Generator) -> Model:
    """A stack of hooped cages, with floats beside it."""
    model, net = Model("clutter"), matte(pick(rng, ("#2a5c54", "#26344a")))
    bow = 0.27 * circle(14)[:8] * (1, 1.5)
    for y, z in ((-0.58, 0), (0, 0), (0.58, 0), (-0.29, 0.44), (0.29, 0.44)):
        with model.moved((rng.normal(0, 0.04), y, z + 0.04)):
            block(model, about(0, 0.84), about(0, 0.56), (-0.04, 0), mottled(*TIMBER, 0.3))
            for rib, x in enumerate(np.linspace(-0.4, 0.4, 9)):
                rod(model, np.insert(bow, 0, x, axis=1), 0.006 if rib % 4 else 0.018, net, 3)
            for across, up in bow[1:-1]:
                rod(model, [(-0.4, across, up), (0.4, across, up)], 0.008, net, 3)
    for y in (-0.45, 0, 0.4):
        model.ball(0.16, (0.65 + rng.normal(0, 0.05), y, 0.16), gloss(pick(rng, ("#ee5a1e", "#e8c22e", "#e8486a"))))
    return model


def life_ring(model: Model, at: Vector) -> None:
    for eighth in range(8):
        arc = 0.3 * circle(24)[np.arange(3 * eighth, 3 * eighth + 4) % 24]
        rod(model, np.insert(arc, 1, 0, axis=1) + at, 0.06, gloss(WHITE if eighth % 2 else "#e8481e"), 8)


def shipping_container(colour: str) -> Model:
    """Twenty feet long, with corrugated sides."""
    model, paint = Model("container"), gloss(colour, 0.5)
    block(model, about(0, 6.0), about(0, 2.3), (0.02, 2.56), paint)
    for x in np.linspace(-2.7, 2.7, 19):
        block(model, about(x, 0.15), about(0, 2.4), (0.1, 2.5), paint)
    for z in (0.07, 2.52):
        block(model, about(0, 6.06), about(0, 2.44), about(z, 0.14), paint)
    for y in (-0.8, -0.3, 0.3, 0.8):
        block(model, about(0, 6.1), about(y, 0.04), (0.1, 2.5), metal())
    return model
