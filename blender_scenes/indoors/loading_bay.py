"""The machines and steelwork of a warehouse."""

import numpy as np

from blender_scenes.building import Opening, Wall
from blender_scenes.indoors.freight import SAFETY_YELLOW
from blender_scenes.materials import BLACK, Material, gloss, glow, matte, metal
from blender_scenes.model import Model

FORK_REACH = 1.75  # from the middle of a forklift to the middle of its forks


def _wheel(model: Model, radius: float, x: float, y: float) -> None:
    tyre = radius * np.array([(0.55, -0.25), (0.6, -0.36), (0.9, -0.36), (1, -0.25)])
    with model.moved((x, y, radius), (0, 90, 0)):
        model.lathe([*tyre, *tyre[::-1] * (1, -1)], (0, 0, 0), matte(BLACK))
        model.lathe(radius * np.array([(0.2, -0.36), (0.55, -0.26), (0.55, 0.26), (0.2, 0.36)]), (0, 0, 0), metal())


def forklift(paint: Material) -> Model:
    """With its forks lowered, towards −y."""
    model, steel, vinyl = Model("vehicle"), gloss("#2c2d31"), gloss("#1e1e20", 0.5)
    model.box((0.98, 1.7, 0.4), (0, 0.05, 0.38), paint, 0.03)
    model.cushion((1.02, 0.85, 0.5), (0, 0.35, 0.75), paint, 0.07)
    model.cushion((1.12, 0.52, 0.75), (0, 0.98, 0.72), paint, 0.15)
    model.cushion((0.95, 0.22, 0.6), (0, -0.68, 0.85), steel)
    model.cushion((0.5, 0.48, 0.12), (0, 0.2, 1.05), vinyl)
    model.cushion((0.48, 0.12, 0.45), (0, 0.46, 1.3), vinyl)
    model.tube([(0, -0.65, 1.1), (0, -0.42, 1.38)], 0.025, steel)
    with model.moved((0, -0.42, 1.38), (-38, 0, 0)):
        model.lathe([(0.03, -0.02), (0.17, -0.01), (0.18, 0.01), (0.16, 0.02), (0.03, 0)], (0, 0, 0), vinyl)
    model.tube([(-0.4, 0.98, 1.24), (0.4, 0.98, 1.24)], 0.15, gloss("#c9cbd0"))
    model.lathe([(0.05, 2.16), (0.045, 2.27), (0.02, 2.29)], (0.48, 0.55, 0), glow("#ff9a2a", 1.4), 10)
    for side in (-1, 1):
        _wheel(model, 0.32, side * 0.5, -0.55)
        _wheel(model, 0.26, side * 0.5, 0.72)
        guard = [(side * 0.48, y, z) for y, z in ((-0.72, 0.6), (-0.5, 2.12), (0.66, 2.12), (0.72, 0.95))]
        model.tube(guard, 0.036, steel, 0.14)
        model.box((0.09, 0.14, 2.4), (side * 0.34, -0.98, 1.28), steel, 0.01)
        model.tube([(side * 0.22, -0.94, 0.3), (side * 0.22, -0.94, 2.3)], 0.025, metal())
        model.box((0.11, 0.04, 0.6), (side * 0.22, -1.14, 0.34), steel)
        model.box((0.11, 1.1, 0.035), (side * 0.22, -1.68, 0.06), steel)
        model.box((0.12, 0.08, 0.09), (side * 0.56, -0.56, 1.85), glow("#fff8ea", 1.2), 0.015)
    for y in np.linspace(-0.38, 0.55, 6):
        model.box((0.96, 0.06, 0.03), (0, y, 2.13), steel)
    for z in (0.2, 0.55, 1.15):
        model.box((0.95, 0.05, 0.08), (0, -1.09, z), steel)
    for x in np.linspace(-0.45, 0.45, 6):
        model.strut((x, -1.09, 0.55), (x, -1.09, 1.15), 0.025, steel)
    model.box((0.76, 0.1, 0.1), (0, -0.98, 2.42), steel)
    return model


def pallet_truck(paint: Material) -> Model:
    model, steel = Model("vehicle"), gloss(BLACK)
    for x in (-0.19, 0.19):
        model.box((0.16, 1.15, 0.05), (x, -0.6, 0.06), paint, 0.01, 0.05)
        _wheel(model, 0.09, x * 0.45, 0.16)
    model.prism(
        [(-0.27, 0.04), (0.27, 0.04), (0.27, 0.16), (0.06, 0.42), (-0.06, 0.42), (-0.27, 0.16)], -0.05, 0.08, paint
    )
    model.tube([(0, 0.15, 0.15), (0, 0.15, 0.45), (0, 0.3, 1.05)], 0.022, steel)
    model.tube([(0, 0.3, 1.05), (0.18, 0.33, 1.2), (-0.18, 0.33, 1.2), (0, 0.3, 1.05)], 0.014, steel)
    return model


def cladding(wall: Wall, bottom: float, top: float, paint: Material) -> None:
    """Ribbed steel sheet over the whole length of a wall."""
    model = Model("wall")
    for x in np.arange(0.2 - wall.length / 2, wall.length / 2, 0.4):
        rib = [(x - 0.07, 0), (x - 0.03, -0.05), (x + 0.03, -0.05), (x + 0.07, 0)]
        model.loft([[(*corner, z) for corner in rib] for z in (bottom, top)], paint)
    wall.put(model, 0)


def roller_door(wall: Wall, hole: Opening, raised: float, paint: Material) -> None:
    """Rolled up by `raised` metres, with a striped post on each side."""
    model, steel, posts = Model("door"), gloss("#5b6066"), Model("pole")
    model.card((hole.width, hole.top - raised), (0, 0.1, (hole.top + raised) / 2), matte(BLACK))
    for z in np.arange(raised, hole.top, 0.2):
        model.box((hole.width, 0.05, 0.19), (0, 0.06, z + 0.1), paint, 0.016)
    model.box((hole.width + 0.4, 0.45, 0.45), (0, -0.22, hole.top + 0.2), steel, 0.06)
    for side in (-1, 1):
        model.box((0.14, 0.16, hole.top), (side * (hole.width / 2 + 0.05), -0.04, hole.top / 2), steel)
        for band, z in enumerate(np.arange(0, 1.05, 0.22)):
            stripe = gloss((SAFETY_YELLOW, BLACK)[band % 2])
            posts.lathe([(0.08, z), (0.08, z + 0.22)], (side * (hole.width / 2 + 0.1), -0.45, 0), stripe, 14)
    wall.put(model, hole.centre)
    wall.put(posts, hole.centre)


def truss(span: float, steel: Material) -> Model:
    """Along x, hanging down from z = 0."""
    model, nodes = Model("structure"), np.linspace(-span / 2, span / 2, 21)
    for z in (-0.06, -0.8):
        model.box((span, 0.14, 0.12), (0, 0, z), steel, 0)
    for index, x in enumerate(nodes[:-1]):
        start, end = ((-0.06, -0.8), (-0.8, -0.06))[index % 2]
        model.strut((x, 0, start), (nodes[index + 1], 0, end), 0.06, steel)
    return model


def column(height: float, steel: Material) -> Model:
    """An I-section, for a wall."""
    model = Model("structure")
    model.box((0.02, 0.3, height), (0, -0.2, height / 2), steel, 0)
    for y in (-0.06, -0.35):
        model.box((0.26, 0.025, height), (0, y, height / 2), steel, 0)
    return model
