"""Furniture at real scale. Pieces that stand against a wall have their back at y = 0."""

import numpy as np

from blender_scenes.materials import BLACK, WHITE, Material, gloss, matte, metal
from blender_scenes.model import Model

DESK_HEIGHT = 0.74
SHELF_PITCH = 0.36
SHELF_BASE = 0.09


def school_desk(top: Material, steel: Material) -> Model:
    """A single desk on two bent tubes, with a tray for books."""
    model, under = Model("desk"), DESK_HEIGHT - 0.036
    model.box((0.72, 0.52, 0.024), (0, 0, DESK_HEIGHT - 0.012), top, 0.005, 0.045)
    for x in (-0.31, 0.31):
        model.tube([(x, -0.23, 0), (x, -0.2, under), (x, 0.2, under), (x, 0.23, 0)], 0.014, steel)
        model.tube([(x, -0.222, 0.18), (x, 0.222, 0.18)], 0.01, steel)
        model.box((0.006, 0.34, 0.11), (x * 0.92, 0.02, under - 0.04), steel)
        for y in (-0.23, 0.23):
            model.lathe([(0.018, 0), (0.018, 0.03)], (x, y, 0), matte(BLACK), 10)
    model.tube([(-0.31, 0.1, 0.18), (0.31, 0.1, 0.18)], 0.01, steel)
    model.box((0.57, 0.34, 0.006), (0, 0.02, under - 0.098), steel)
    model.box((0.56, 0.006, 0.11), (0, 0.19, under - 0.04), steel)
    return model


def school_chair(shell: Material, steel: Material) -> Model:
    """A tube chair with a curved back. Whoever sits on it faces +y."""
    model = Model("chair")
    model.box((0.39, 0.39, 0.016), (0, 0.01, 0.45), shell, 0.005, 0.07)
    for x in (-0.17, 0.17):
        model.tube([(x * 1.1, 0.2, 0), (x, 0.17, 0.43), (x, -0.18, 0.43)], 0.012, steel)
        model.tube([(x * 1.1, -0.25, 0), (x, -0.185, 0.44), (x, -0.235, 0.8)], 0.012, steel)
        model.tube([(x * 1.06, 0.188, 0.18), (x * 1.06, -0.223, 0.18)], 0.008, steel)
    model.tube([(-0.17, -0.185, 0.42), (0.17, -0.185, 0.42)], 0.01, steel)
    rings = []
    for u in np.sin(np.linspace(-np.pi / 2, np.pi / 2, 15)):
        half = 0.09 * (1 - 0.6 * u**12)
        section = [(-0.006, -half), (0.006, -half), (0.006, half), (-0.006, half)]
        rings.append([(0.21 * u, -0.235 + 0.04 * u**2 + y - 0.14 * z, 0.74 + z) for y, z in section])
    model.loft(rings, shell)
    return model


def office_desk(top: Material, body: Material) -> Model:
    """A desk with a stack of drawers, used from −y."""
    model = Model("desk")
    model.box((1.5, 0.72, 0.035), (0, 0, DESK_HEIGHT - 0.0175), top, 0.007, 0.03)
    model.box((0.03, 0.64, 0.705), (-0.69, 0, 0.3525), body)
    model.box((0.42, 0.64, 0.705), (0.5, 0, 0.3525), body)
    model.box((0.97, 0.02, 0.45), (-0.19, 0.28, 0.48), body)
    for z in (0.16, 0.375, 0.59):
        model.box((0.39, 0.02, 0.2), (0.5, -0.33, z), top)
        model.box((0.12, 0.025, 0.014), (0.5, -0.35, z + 0.04), metal())
    return model


def bookcase(width: float, shelves: int, timber: Material) -> Model:
    """Shelf n has its top at SHELF_BASE + n × SHELF_PITCH, and the last of those is the lid."""
    model, height = Model("shelf"), SHELF_BASE + shelves * SHELF_PITCH
    for x in (-width / 2, width / 2):
        model.box((0.024, 0.32, height + 0.004), (x, -0.16, height / 2), timber)
    for shelf in range(shelves + 1):
        model.box((width, 0.31, 0.024), (0, -0.157, SHELF_BASE + shelf * SHELF_PITCH - 0.012), timber)
    model.box((width, 0.01, height - 0.01), (0, -0.01, height / 2), timber, 0)
    model.box((width, 0.02, 0.07), (0, -0.28, 0.035), timber, 0)
    return model


def cupboard(width: float, height: float, body: Material, doors: Material) -> Model:
    model, count = Model("cabinet"), round(width / 0.45)
    model.box((width - 0.04, 0.38, 0.08), (0, -0.2, 0.04), matte(BLACK))
    model.box((width, 0.42, height - 0.11), (0, -0.21, (height + 0.05) / 2), body)
    model.box((width + 0.03, 0.46, 0.03), (0, -0.23, height - 0.015), body, 0.007)
    for door in range(count):
        x = (door + 0.5) * width / count - width / 2
        model.box((width / count - 0.012, 0.02, height - 0.14), (x, -0.43, (height + 0.05) / 2), doors)
        model.box((0.014, 0.03, 0.13), (x + (-1) ** door * 0.16, -0.45, min(height - 0.2, 1.05)), metal())
    return model


def locker(number: int, colour: str) -> Model:
    """A column of two steel lockers, 0.36 m wide."""
    model, dark = Model("cabinet"), matte(BLACK)
    model.box((0.358, 0.42, 1.8), (0, -0.21, 0.9), gloss("#8e9296"))
    for row, z in enumerate((1.36, 0.52)):
        model.box((0.32, 0.016, 0.8), (0, -0.425, z), gloss(colour, 0.28))
        for slot in range(3):
            model.card((0.16, 0.012), (0, -0.434, z - 0.32 + 0.035 * slot), dark)
        model.card((0.1, 0.07), (0, -0.434, z + 0.28), matte(WHITE))
        model.text(str(2 * number + row + 1), 0.07, (0, -0.435, z + 0.257), dark)
        model.box((0.025, 0.02, 0.09), (0.115, -0.44, z), metal())
    return model
