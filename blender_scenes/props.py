"""The small things that make a room look used."""

import numpy as np

from blender_scenes.materials import BLACK, BRIGHT, MUTED, WHITE, Material, continents, gloss, matte, metal, pick
from blender_scenes.model import Model, circle


def _book(model: Model, rng: np.random.Generator, thickness: float, height: float, colour: str) -> None:
    """Upright, with its spine to the front at y = 0."""
    cover, depth = matte(colour), height * 0.72
    model.box((thickness - 0.005, depth - 0.008, height - 0.008), (0, depth / 2, height / 2), matte("#e6dfcc"), 0)
    model.box((thickness, 0.004, height), (0, 0, height / 2), cover, 0)
    for side in (-1, 1):
        model.box((0.002, depth, height), (side * (thickness / 2 - 0.001), depth / 2 + 0.002, height / 2), cover, 0)
    if rng.random() < 0.7:
        model.card((thickness * 0.7, height * rng.uniform(0.08, 0.3)), (0, -0.003, height * 0.68), matte("#d8cfae"))


def book_row(rng: np.random.Generator, width: float) -> Model:
    """Sets of books that fill most of a shelf, from its left end."""
    model, x, end = Model("book"), -width / 2, width * rng.uniform(0.15, 0.5) - 0.05
    while x < end:
        thickness, height, colour = rng.uniform(0.022, 0.05), rng.uniform(0.19, 0.3), pick(rng, MUTED + BRIGHT[:5])
        for _ in range(min(rng.integers(1, 5), int((end - x) / thickness) + 1)):
            with model.moved((x + thickness / 2, rng.uniform(-0.012, 0.012), 0)):
                _book(model, rng, thickness, height, colour)
            x += thickness + 0.001
    return model


def book_pile(rng: np.random.Generator, count: int) -> Model:
    model, z = Model("book"), 0.0
    for _ in range(count):
        thickness, height = rng.uniform(0.015, 0.035), rng.uniform(0.22, 0.27)
        with (
            model.moved((0, 0, z + thickness / 2), (0, 0, rng.normal(0, 9))),
            model.moved((-height / 2, -0.09, 0), (0, 90, 0)),
        ):
            _book(model, rng, thickness, height, pick(rng, MUTED + BRIGHT))
        z += thickness + 0.0005
    return model


def exercise_book(rng: np.random.Generator) -> Model:
    """Open, half filled in, with a pencil beside it."""
    model = Model("book")
    model.box((0.33, 0.23, 0.003), (0, 0, 0.002), matte(pick(rng, BRIGHT)), 0)
    for x in (-0.079, 0.079):
        model.box((0.155, 0.218, 0.005), (x, 0, 0.006), matte(WHITE), 0.002)
        with model.moved((x - 0.06, 0, 0.009), (-90, 0, 0)):
            for line in range(rng.integers(3, 10)):
                length = rng.uniform(0.07, 0.125)
                model.card((length, 0.004), (length / 2, 0, 0.085 - 0.019 * line), matte("#6a79a3"))
    model.tube([(0.19, -0.08, 0.005), (rng.uniform(0.175, 0.21), 0.09, 0.005)], 0.004, gloss(pick(rng, BRIGHT)))
    return model


def bottle(rng: np.random.Generator) -> Model:
    model = Model("clutter")
    body = [(0.028, 0), (0.034, 0.008), (0.034, 0.15), (0.028, 0.17), (0.016, 0.185)]
    model.lathe(body, (0, 0, 0), gloss(pick(rng, BRIGHT), 0.2))
    model.lathe([(0.019, 0.183), (0.019, 0.21)], (0, 0, 0), gloss(BLACK))
    return model


def pencil_pot(rng: np.random.Generator) -> Model:
    model = Model("clutter")
    model.lathe([(0.036, 0), (0.04, 0.1), (0.036, 0.1), (0.033, 0.01)], (0, 0, 0), gloss(pick(rng, BRIGHT)))
    for x, y in circle(6):
        model.tube([(0, 0, 0.01), (0.045 * x, 0.045 * y, rng.uniform(0.15, 0.19))], 0.004, matte(pick(rng, BRIGHT)))
    return model


def backpack(rng: np.random.Generator) -> Model:
    model, cloth, trim = Model("bag"), matte(pick(rng, BRIGHT + MUTED[:3])), matte(BLACK)
    section = np.sign(circle(20)) * np.abs(circle(20)) ** 0.6
    profile = [(0.8, 0), (0.97, 0.03), (1, 0.12), (0.95, 0.26), (0.82, 0.34), (0.6, 0.385), (0.25, 0.4)]
    model.loft([np.insert(section * (0.15, 0.085) * scale, 2, z, axis=1) for scale, z in profile], cloth)
    with model.moved((0, -0.09, 0.14), (90, 0, 0)):
        model.box((0.21, 0.18, 0.06), (0, 0, 0), cloth, 0.018, 0.04)
    model.box((0.16, 0.004, 0.008), (0, -0.121, 0.19), trim, 0)
    model.tube([(-0.04, 0, 0.39), (-0.03, 0, 0.45), (0.03, 0, 0.45), (0.04, 0, 0.39)], 0.007, trim, 0.02)
    for x in (-0.07, 0.07):
        model.tube([(x, 0.06, 0.34), (x, 0.14, 0.25), (x * 1.4, 0.08, 0.04)], 0.012, trim)
    return model


def storage_box(rng: np.random.Generator) -> Model:
    model, plastic = Model("clutter"), gloss(pick(rng, BRIGHT))
    model.box((0.33, 0.25, 0.18), (0, 0, 0.09), plastic, 0.008, 0.03)
    model.box((0.35, 0.27, 0.025), (0, 0, 0.19), plastic, 0.006, 0.03)
    model.card((0.12, 0.06), (0, -0.126, 0.1), matte(WHITE))
    return model


def pot_plant(rng: np.random.Generator, height: float) -> Model:
    """Long leaves that arch out of a clay pot."""
    model = Model("plant")
    pot = np.array([(0.11, 0), (0.15, 0.25), (0.165, 0.25), (0.165, 0.29), (0.14, 0.29), (0.14, 0.25)])
    model.lathe(pot * height, (0, 0, 0), matte("#b2643f"))
    model.lathe(np.array([(0.139, 0.25), (0.139, 0.26)]) * height, (0, 0, 0), matte("#3b2c22"))
    t = np.linspace(0, 1, 8)
    for leaf in range(30):
        reach, half = rng.uniform(0.05, 0.42), 0.04 * np.sin(np.pi * (0.04 + 0.95 * t**1.5))
        rib = np.stack([0.02 + reach * t**1.6, 0 * t, 0.26 + rng.uniform(0.6, 0.85) * t - 1.1 * reach * t**3], axis=1)
        blade = np.concatenate([rib + np.outer(half, (-0.3, side, 0.3)) * abs(side) for side in (-1, 0, 1)])
        faces = [(i, i + 1, i + 9, i + 8) for i in range(15) if i != 7]
        with model.moved(turn=(0, 0, leaf * 137.5)):
            model.mesh(blade * height, faces, matte(pick(rng, ("#3f7a38", "#55913f", "#34683a"))))
    return model


def globe() -> Model:
    model = Model("clutter")
    model.lathe([(0.1, 0), (0.095, 0.015), (0.015, 0.03), (0.012, 0.07)], (0, 0, 0), gloss(BLACK))
    with model.moved((0, 0, 0.24), (0, 23, 0)):
        model.ball(0.155, (0, 0, 0), continents(9))
        model.tube([(-0.172 * y, 0, 0.172 * x) for x, y in circle(20)[:11]], 0.006, metal("#c8a45c"), 0.02)
    return model


def laptop() -> Model:
    model, case = Model("device"), gloss("#9fa3a8")
    model.box((0.33, 0.23, 0.014), (0, 0, 0.007), case, 0.003, 0.012)
    model.box((0.29, 0.11, 0.002), (0, 0.035, 0.015), matte(BLACK), 0)
    with model.moved((0, 0.115, 0.014), (-18, 0, 0)):
        model.box((0.33, 0.008, 0.22), (0, 0, 0.11), case)
        model.card((0.31, 0.19), (0, -0.005, 0.115), gloss("#1d3550", 0.15))
    return model


def waste_bin(colour: str) -> Model:
    model = Model("bin")
    model.lathe(
        [(0.12, 0), (0.15, 0.36), (0.16, 0.36), (0.16, 0.38), (0.145, 0.38), (0.115, 0.02)], (0, 0, 0), gloss(colour)
    )
    return model


def extinguisher() -> Model:
    """For a wall."""
    model = Model("device")
    body = [(0.06, 0), (0.075, 0.015), (0.075, 0.36), (0.06, 0.41), (0.02, 0.44)]
    model.lathe(body, (0, -0.09, 0), gloss("#c0221c", 0.2))
    model.lathe([(0.076, 0.16), (0.076, 0.28)], (0, -0.09, 0), matte(WHITE))
    model.box((0.12, 0.03, 0.06), (-0.02, -0.09, 0.47), gloss(BLACK), 0.01)
    model.tube([(0.02, -0.09, 0.46), (0.1, -0.09, 0.46), (0.095, -0.09, 0.12)], 0.01, gloss(BLACK))
    return model


def clock(rng: np.random.Generator, rim: Material) -> Model:
    """For a wall."""
    model, ink, hours = Model("clock"), matte(BLACK), rng.uniform(8, 15)
    with model.moved(turn=(90, 0, 0)):
        model.lathe([(0.21, 0), (0.21, 0.04), (0.2, 0.05), (0.185, 0.05), (0.185, 0.025)], (0, 0, 0), rim, 32)
    model.disc(0.186, (0, -0.027, 0), matte(WHITE))
    for hour in range(12):
        with model.moved(turn=(0, 30 * hour, 0)):
            model.card((0.012 if hour % 3 else 0.022, 0.04), (0, -0.028, 0.15), ink)
    for angle, length, y in ((30 * hours, 0.12, -0.031), (360 * hours, 0.17, -0.034)):
        with model.moved(turn=(0, angle, 0)):
            model.card((0.016, length), (0, y, length / 2 - 0.02), ink)
    return model
