"""What a town window looks out on."""

import numpy as np

from blender_scenes.building import Wall, frame
from blender_scenes.materials import WHITE, brickwork, gloss, matte, pick, tiles
from blender_scenes.model import Model

_STOREY, _BAY = 3.1, 2.2


def terrace(rng: np.random.Generator, wall: Wall, level: float) -> None:
    """A street that runs along the outside of a wall at height `level`, and the houses across it."""
    street = Model("ground")
    street.box((52, 14, 0.1), (0, 7.3, -0.17), matte("#67686b"), 0)
    for y in (1.5, 11.6):
        street.box((52, 2.5, 0.2), (0, y, -0.11), tiles("#b3b0a8", "#a5a29a", "#77756f", 0.6, 0.02), 0)
    for x in np.arange(-24, 25, 4):
        street.box((1.8, 0.12, 0.01), (x, 6.5, -0.118), matte(WHITE), 0)
    wall.put(street, 0, level)
    for index in range(-3, 4):
        wall.put(_house(rng), 3 * _BAY * index, level, -12.8)


def _house(rng: np.random.Generator) -> Model:
    model, storeys, trim = Model("building"), rng.integers(3, 5), matte(WHITE)
    face = brickwork() if rng.random() < 0.4 else matte(pick(rng, ("#dcc9a4", "#c9d0c8", "#d8b49a", "#b4c2cc")))
    model.box((3 * _BAY, 1, storeys * _STOREY), (0, 0.5, storeys * _STOREY / 2), face, 0)
    model.box((3 * _BAY, 1.5, 0.3), (0, 0.45, storeys * _STOREY + 0.15), trim, 0)
    model.box((3 * _BAY, 0.12, 0.16), (0, -0.06, _STOREY), trim, 0)
    for storey, bay in np.ndindex(storeys, 3):
        is_door = (storey, bay) == (0, 0)
        height = 2.5 if is_door else 1.7
        with model.moved((_BAY * (bay - 1), -0.02, storey * _STOREY + 2.5 - height / 2)):
            model.card((1.1, height), (0, 0, 0), gloss("#7a2e2a" if is_door else "#3c4a57", 0.22))
            frame(model, 1.2, height, 0.09, 0.1, trim)
            model.card((1.1, 0.06), (0, -0.02, height / 2 - 0.7), trim)
    return model
