"""Seats and tables for homes and public rooms. Whoever sits on a seat faces −y."""

import numpy as np

from blender_scenes.materials import Material, matte
from blender_scenes.model import Model

TABLE_HEIGHT, LOW_TABLE_HEIGHT = 0.76, 0.42


def legs(model: Model, width: float, depth: float, height: float, radius: float, timber: Material) -> None:
    """Four tapered legs at the corners of a rectangle about the origin."""
    for x, y in np.ndindex(2, 2):
        model.lathe([(radius * 0.6, 0), (radius, height)], ((x - 0.5) * width, (y - 0.5) * depth, 0), timber, 10)


def pillow(model: Model, width: float, depth: float, thickness: float, cloth: Material) -> None:
    """Lying flat about the origin: plump in the middle and pinched at the seams."""
    around = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    v, rings = np.cos(around), []
    for u in np.sin(np.linspace(-1.5, 1.5, 9)):
        z = thickness / 2 * np.sin(around) * np.sqrt(1 - u**2)
        rings.append(np.stack([u * width / 2 * (0.92 + 0.08 * v**2), v * depth / 2 * (0.92 + 0.08 * u**2), z], axis=1))
    model.loft(rings, cloth)


def sofa(seats: int, cover: Material, timber: Material, scatter: tuple[str, ...] = ()) -> Model:
    """With its back at y = 0, and a loose cushion of each `scatter` colour. One seat makes an armchair."""
    model, width = Model("sofa"), 0.64 * seats
    with model.moved((0, -0.45, 0)):
        legs(model, width + 0.2, 0.7, 0.13, 0.03, timber)
    model.cushion((width + 0.3, 0.84, 0.19), (0, -0.45, 0.215), cover, 0.03)
    model.cushion((width + 0.26, 0.18, 0.6), (0, -0.11, 0.48), cover)
    for side in (-1, 1):
        model.cushion((0.2, 0.88, 0.48), (side * (width / 2 + 0.1), -0.46, 0.38), cover, 0.08)
    for x in (np.arange(seats) + 0.5) * 0.64 - width / 2:
        model.cushion((0.63, 0.68, 0.16), (x, -0.57, 0.385), cover, 0.055)
        with model.moved((x, -0.26, 0.67), (-12, 0, 0)):
            model.cushion((0.62, 0.18, 0.46), (0, 0, 0), cover, 0.075)
    for side, colour in zip((-1, 1), scatter, strict=False):
        with model.moved((side * (width / 2 - 0.2), -0.46, 0.65), (62, 0, -side * 25)):
            pillow(model, 0.44, 0.44, 0.16, matte(colour))
    return model


def wooden_chair(timber: Material, seat: Material) -> Model:
    model = Model("chair")
    legs(model, 0.37, 0.36, 0.43, 0.022, timber)
    model.box((0.43, 0.42, 0.04), (0, 0, 0.43), timber, 0.006, 0.04)
    model.cushion((0.38, 0.36, 0.04), (0, -0.015, 0.46), seat)
    with model.moved((0, 0.185, 0.44), (-9, 0, 0)):
        for x in (-0.185, 0.185):
            model.strut((x, 0, 0), (x, 0, 0.44), 0.032, timber)
        for x in (-0.1, 0, 0.1):
            model.box((0.04, 0.012, 0.4), (x, 0, 0.2), timber, 0)
        model.box((0.43, 0.036, 0.08), (0, 0, 0.44), timber, 0.01)
    return model


def table(width: float, depth: float, height: float, timber: Material) -> Model:
    model = Model("table")
    model.box((width, depth, 0.04), (0, 0, height - 0.02), timber, 0.008, 0.04)
    model.box((width - 0.14, depth - 0.14, 0.07), (0, 0, height - 0.075), timber)
    legs(model, width - 0.16, depth - 0.16, height - 0.04, 0.02 + 0.012 * width, timber)
    return model
