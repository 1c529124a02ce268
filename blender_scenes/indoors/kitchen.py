"""Fitted units and appliances. Each has its back at y = 0."""

from itertools import pairwise

import numpy as np

from blender_scenes.materials import BLACK, WHITE, Material, gloss, glow, matte, metal, pick, polished
from blender_scenes.model import Model

UNIT, WORKTOP_HEIGHT = 0.6, 0.9


def _front(model: Model, x: float, bottom: float, top: float, y: float, paint: Material, handle: float) -> None:
    model.box((UNIT - 0.012, 0.02, top - bottom - 0.01), (x, y, (top + bottom) / 2), paint)
    model.box((0.2, 0.03, 0.014), (x, y - 0.025, handle), metal())


def base_units(count: int, paint: Material, worktop: Material) -> Model:
    """Cupboards and drawers by turns."""
    model, width = Model("counter"), count * UNIT
    model.box((width, 0.5, 0.1), (0, -0.25, 0.05), matte(BLACK), 0)
    model.box((width - 0.002, 0.56, 0.76), (0, -0.28, 0.48), matte("#77746e"), 0)
    model.box((width, 0.62, 0.04), (0, -0.31, WORKTOP_HEIGHT - 0.02), worktop)
    for unit in range(count):
        splits = (0.1, 0.4, 0.68, 0.86) if unit % 2 else (0.1, 0.68, 0.86)
        for bottom, top in pairwise(splits):
            _front(model, UNIT * (unit + 0.5) - width / 2, bottom, top, -0.57, paint, top - 0.07)
    return model


def wall_units(count: int, paint: Material) -> Model:
    model, width = Model("cabinet"), count * UNIT
    model.box((width - 0.004, 0.32, 0.74), (0, -0.16, 1.87), paint)
    for unit in range(count):
        _front(model, UNIT * (unit + 0.5) - width / 2, 1.5, 2.24, -0.335, paint, 1.57)
    model.box((width - 0.1, 0.04, 0.012), (0, -0.24, 1.495), glow("#fff3dc", 2.0), 0)
    return model


def cooker() -> Model:
    """With a pan on the hob and a hood above."""
    model, steel, enamel = Model("device"), gloss("#b4b7bb", 0.25), gloss("#17171a", 0.2)
    model.box((UNIT - 0.004, 0.6, WORKTOP_HEIGHT - 0.01), (0, -0.3, WORKTOP_HEIGHT / 2 - 0.005), steel)
    model.box((0.58, 0.56, 0.012), (0, -0.3, WORKTOP_HEIGHT - 0.004), enamel)
    model.box((0.52, 0.012, 0.44), (0, -0.604, 0.47), enamel)
    model.tube(
        [(-0.24, -0.6, 0.72), (-0.24, -0.65, 0.72), (0.24, -0.65, 0.72), (0.24, -0.6, 0.72)], 0.009, metal(), 0.02
    )
    for x in np.linspace(-0.21, 0.21, 5):
        model.tube([(x, -0.6, 0.81), (x, -0.63, 0.81)], 0.02, enamel)
    for x, y in np.ndindex(2, 2):
        model.lathe([(0.09, 0), (0.085, 0.012)], (0.28 * x - 0.14, -0.17 - 0.26 * y, WORKTOP_HEIGHT), matte("#55565a"))
    pan = [(0.1, 0.012), (0.115, 0.03), (0.115, 0.13), (0.02, 0.16), (0.02, 0.185)]
    model.lathe(pan, (0.14, -0.43, WORKTOP_HEIGHT), gloss("#c8452a", 0.22))
    hood = ((0.29, 0.5, 1.6), (0.29, 0.5, 1.65), (0.12, 0.25, 1.85), (0.12, 0.25, 2.7))
    model.loft([[(-x, -y, z), (x, -y, z), (x, 0, z), (-x, 0, z)] for x, y, z in hood], steel)
    return model


def fridge(rng: np.random.Generator) -> Model:
    model, enamel = Model("device"), gloss(pick(rng, (WHITE, "#c3c6ca", "#b9d2cc")), 0.22)
    model.box((0.68, 0.6, 1.85), (0, -0.32, 0.925), enamel, 0.012)
    for bottom, top in ((0.05, 0.7), (0.72, 1.85)):
        model.cushion((0.68, 0.07, top - bottom), (0, -0.66, (top + bottom) / 2), enamel, 0.02)
    for z in (0.5, 1.0):
        model.box((0.025, 0.04, 0.3), (-0.27, -0.715, z), metal())
    for note in range(4):
        with model.moved((rng.uniform(-0.12, 0.2), -0.697, 1.1 + 0.18 * note), (0, rng.normal(0, 8), 0)):
            model.card((0.11, 0.14), (0, 0, 0), matte(pick(rng, ("#efe3a6", "#8fb8d8", "#e0a0a8"))))
    return model


def sink() -> Model:
    """A ceramic trough and its tap, standing on a worktop."""
    model = Model("sink")
    section = np.array([(1, -1), (1, 1), (-1, 1), (-1, -1)])
    rims = ((0, 0), (0, 0.05), (0.03, 0.05), (0.05, 0.004))
    rings = [np.insert(section * (0.36 - inset, 0.21 - inset) - (0, 0.35), 2, z, axis=1) for inset, z in rims]
    model.loft(rings, gloss("#b4b7bb", 0.22))
    model.tube([(0, -0.11, 0), (0, -0.11, 0.34), (0, -0.31, 0.34), (0, -0.31, 0.25)], 0.014, polished(), 0.045)
    return model


def kettle() -> Model:
    model = Model("device")
    model.lathe([(0.085, 0), (0.088, 0.03), (0.065, 0.19), (0.015, 0.21), (0.015, 0.23)], (0, 0, 0), polished())
    model.tube([(0.06, 0, 0.18), (0.14, 0, 0.18), (0.14, 0, 0.05), (0.08, 0, 0.04)], 0.011, gloss(BLACK), 0.03)
    model.tube([(-0.06, 0, 0.12), (-0.12, 0, 0.19)], 0.014, polished())
    return model


def fruit_bowl(rng: np.random.Generator) -> Model:
    model = Model("clutter")
    model.lathe([(0.06, 0), (0.13, 0.04), (0.16, 0.09), (0.15, 0.09), (0.06, 0.02)], (0, 0, 0), gloss("#28466b"))
    for at in ((0.06, 0, 0.07), (-0.04, 0.06, 0.07), (-0.04, -0.06, 0.07), (0, 0, 0.125)):
        model.ball(0.042, at, gloss(pick(rng, ("#e58f25", "#b5302a", "#8fb03c"))))
    return model


def plate() -> Model:
    """Laid with a knife and fork."""
    model = Model("clutter")
    model.lathe([(0.07, 0), (0.125, 0.02), (0.12, 0.022), (0.07, 0.008)], (0, 0, 0), gloss(WHITE, 0.22))
    for x in (-0.155, 0.155):
        model.box((0.018, 0.19, 0.004), (x, 0, 0.002), metal(), 0)
    return model
