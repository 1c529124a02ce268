"""Furniture for a bedroom and a sitting room. Each piece has its back at y = 0."""

import numpy as np

from blender_scenes.indoors.seating import legs, pillow
from blender_scenes.materials import BLACK, WHITE, Material, gloss, matte, metal
from blender_scenes.model import Model


def _spread(model: Model, rng: np.random.Generator, head: float, foot: float, top: float, cloth: Material) -> None:
    """A rumpled cover that lies from y = `head` to `foot` and hangs over both sides of the mattress."""
    across, along = np.meshgrid(np.linspace(-1.15, 1.15, 47), np.linspace(head, foot, 24))
    over = np.clip((np.abs(across) - 0.74) / 0.09, 0, None)  # radians round the mattress's edge, and then down it
    bend, hang = np.minimum(over, np.pi / 2), 0.09 * np.maximum(over - np.pi / 2, 0)
    x = np.sign(across) * (np.minimum(np.abs(across), 0.74) + 0.09 * np.sin(bend) + 0.07 * hang * np.sin(19 * along))
    ripples = sum(np.sin(a * across + b * along + 2 * np.sin(b * across)) for a, b in rng.uniform(-9, 9, (3, 2)))
    z = top - 0.09 * (1 - np.cos(bend)) - hang + 0.004 * ripples
    quads = [(i, i + 47, i + 48, i + 1) for i in range(47 * 23) if i % 47 != 46]
    model.mesh(np.stack([x + np.sign(across) * (top - 0.56), along, z], axis=-1).reshape(-1, 3), quads, cloth)


def bed(rng: np.random.Generator, timber: Material, cover: str, throw: str) -> Model:
    model, linen = Model("bed"), matte(WHITE)
    with model.moved((0, -1.08, 0)):
        legs(model, 1.45, 1.9, 0.15, 0.04, timber)
    model.box((1.58, 2.08, 0.16), (0, -1.08, 0.22), timber, 0.012)
    model.box((1.74, 0.06, 1.0), (0, -0.03, 0.62), timber, 0.015)
    model.box((1.62, 0.05, 0.5), (0, -2.12, 0.39), timber, 0.015)
    model.cushion((1.56, 2.0, 0.24), (0, -1.08, 0.42), linen, 0.07)
    _spread(model, rng, -0.75, -2.09, 0.56, matte(cover))
    _spread(model, rng, -0.62, -0.9, 0.585, linen)
    _spread(model, rng, -1.5, -1.98, 0.585, matte(throw))
    for x in (-0.39, 0.39):
        with model.moved((x, -0.27, 0.7), (42, 0, rng.normal(0, 3))):
            pillow(model, 0.72, 0.48, 0.2, linen)
        with model.moved((x * 0.8, -0.47, 0.7), (52, 0, rng.normal(0, 8))):
            pillow(model, 0.42, 0.36, 0.14, matte(throw))
    return model


def drawers(width: float, height: float, body: Material, fronts: Material) -> Model:
    """A chest on legs: by its size, a bedside table, a dresser or a sideboard."""
    model, columns, rows = Model("cabinet"), round(width / 0.55), round((height - 0.18) / 0.2)
    with model.moved((0, -0.22, 0)):
        legs(model, width - 0.1, 0.32, 0.15, 0.022, body)
    model.box((width, 0.42, height - 0.15), (0, -0.22, (height + 0.15) / 2), body, 0.008)
    wide, high = (width - 0.04) / columns, (height - 0.19) / rows
    for column, row in np.ndindex(columns, rows):
        x, z = wide * (column - (columns - 1) / 2), 0.17 + high * (row + 0.5)
        model.box((wide - 0.014, 0.02, high - 0.014), (x, -0.435, z), fronts)
        model.box((0.1, 0.025, 0.014), (x, -0.455, z), metal("#c8a45c"))
    return model


def television() -> Model:
    """Switched off, so that it reflects the room."""
    model, case = Model("device"), gloss(BLACK)
    model.box((0.5, 0.22, 0.015), (0, -0.2, 0.008), case, 0.004, 0.04)
    model.box((0.12, 0.03, 0.2), (0, -0.17, 0.1), case)
    model.box((1.24, 0.035, 0.72), (0, -0.2, 0.45), case)
    model.card((1.21, 0.68), (0, -0.219, 0.455), gloss("#0c0d10", 0.08))
    return model
