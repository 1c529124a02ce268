"""Pallet racking, and the goods that it holds."""

import numpy as np

from blender_scenes.materials import BLACK, WHITE, Material, gloss, matte, pick
from blender_scenes.model import Model

BAY, RACK_DEPTH, RACK_HEIGHT = 2.3, 1.0, 5.3
LEVELS = (0.0, 1.5, 2.9, 4.3)  # the heights at which pallets stand
PALLET_HEIGHT = 0.14
SAFETY_YELLOW = "#e8b820"
_CARDBOARD = ("#c29a66", "#b58c58", "#cfab7a", "#a9804f")


def rack(bays: int, posts: Material, beams: Material) -> Model:
    """A run of bays along x, about the origin."""
    model, edges = Model("shelf"), BAY * (np.arange(bays + 1) - bays / 2)
    sides = (-RACK_DEPTH / 2, RACK_DEPTH / 2)
    for x in edges:
        for y in sides:
            model.box((0.09, 0.08, RACK_HEIGHT), (x, y, RACK_HEIGHT / 2), posts, 0.008)
            model.box((0.15, 0.14, 0.4), (x, y, 0.2), gloss(SAFETY_YELLOW), 0.015)
        for brace, z in enumerate(np.arange(0.3, RACK_HEIGHT - 0.7, 0.7)):
            model.strut((x, sides[brace % 2], z), (x, sides[1 - brace % 2], z + 0.7), 0.035, posts)
    for z in LEVELS[1:]:
        for x in edges[1:] - BAY / 2:
            for turn in (0, 180):
                with model.moved((x, 0, z - 0.06), (0, 0, turn)):
                    model.box((BAY - 0.09, 0.055, 0.12), (0, sides[0], 0), beams, 0)
                    model.card((0.2, 0.07), (0.5, sides[0] - 0.029, 0), matte(WHITE))
    return model


def pallet(colour: str) -> Model:
    """1.0 m along x by 1.1 m."""
    model, timber = Model("pallet"), matte(colour)
    for x in np.linspace(-0.43, 0.43, 5):
        model.box((0.14, 1.1, 0.022), (x, 0, PALLET_HEIGHT - 0.011), timber, 0)
    for y in (-0.5, 0.5):
        model.box((1.0, 0.1, 0.022), (0, y, PALLET_HEIGHT - 0.033), timber, 0)
    for x in (-0.44, 0, 0.44):
        model.box((0.12, 1.1, PALLET_HEIGHT - 0.044), (x, 0, PALLET_HEIGHT / 2 - 0.022), timber, 0)
    return model


def carton(model: Model, size: np.ndarray, board: Material, label: bool) -> None:
    """Taped shut, standing on the origin."""
    width, depth, height = size
    model.box(size, (0, 0, height / 2), board, 0)
    model.box((0.06, depth + 0.002, 0.1), (0, 0, height - 0.049), gloss("#8f6a3c"), 0)
    for turn, reach, span in ((0, depth, width), (90, width, depth), (180, depth, width), (270, width, depth)):
        with model.moved(turn=(0, 0, turn)):
            if label:
                model.card((0.13, 0.09), (span * 0.22, -reach / 2 - 0.001, height * 0.4), matte(WHITE))
            model.card((span * 0.25, 0.03), (-span * 0.22, -reach / 2 - 0.001, height * 0.25), matte("#4a3a2a"))


def cartons(rng: np.random.Generator) -> Model:
    """A pallet's load, whose top layer may have been picked from."""
    model, counts = Model("box"), np.array([(2, 2, 2), (2, 2, 3), (2, 2, 2), (3, 2, 2), (1, 2, 2)])[rng.integers(5)]
    size = np.array([0.98, 1.04, rng.uniform(0.75, 1.05)]) / counts
    colours, picked = ("#dedad0",) if rng.random() < 0.15 else _CARDBOARD, rng.choice([0, 0, 0.5])
    for cell in np.ndindex(*counts):
        if cell[2] < counts[2] - 1 or rng.random() >= picked:
            at = (cell - (counts - 1) / 2 * (1, 1, 0)) * size + (*rng.normal(0, 0.005, 2), 0)
            with model.moved(at, (0, 0, rng.normal(0, 1))):
                carton(model, size - (0.025, 0.025, 0.002), matte(pick(rng, colours)), rng.random() < 0.6)
    return model


def drums(rng: np.random.Generator) -> Model:
    model, paint = Model("container"), gloss(pick(rng, ("#2558a8", "#b5352c", "#2f7050")), 0.3)
    hoops = [(0.23 + bulge, z + lift) for z in (0.27, 0.56) for bulge, lift in ((0, -0.02), (0.014, 0), (0, 0.02))]
    for x, y in np.ndindex(2, 2):
        at = (0.5 * x - 0.25, 0.52 * y - 0.26, 0)
        model.lathe([(0.23, 0), *hoops, (0.23, 0.85), (0.215, 0.83)], at, paint, 14)
    return model


def sacks(rng: np.random.Generator) -> Model:
    model, paper = Model("bag"), gloss(pick(rng, ("#e2ded2", "#c9d2d6")), 0.45)
    for layer, side in np.ndindex(int(rng.integers(3, 5)), 2):
        with model.moved(turn=(0, 0, 90 * layer + rng.normal(0, 2))):
            model.cushion((0.98, 0.49, 0.22), (0, 0.5 * side - 0.25, 0.105 + 0.2 * layer), paper, 0.1)
    return model


def crate(rng: np.random.Generator) -> Model:
    model, height = Model("box"), rng.uniform(0.7, 1.0)
    model.box((0.92, 0.92, height), (0, 0, height / 2), matte("#d2b584"), 0)
    for turn in range(0, 360, 90):
        with model.moved(turn=(0, 0, turn)):
            for z in (0.05, height - 0.048):
                model.box((0.96, 0.02, 0.1), (0, -0.47, z), matte("#b89560"), 0)
            model.strut((-0.42, -0.44, 0.1), (0.42, -0.44, height - 0.1), 0.075, matte("#b89560"))
            model.card((0.2, 0.1), (-0.22, -0.461, height * 0.7), matte(BLACK))
    return model
