"""Walls, and what is built into a room: windows, doors, radiators and lamps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from blender_scenes.materials import BLACK, WHITE, Material, glass, gloss, glow, matte, metal
from blender_scenes.model import Model

THICKNESS = 0.24


class Opening(NamedTuple):
    centre: float
    width: float
    bottom: float
    top: float


@dataclass(frozen=True)
class Wall:
    """The inner face of a wall. `along` runs to the right from its middle, for someone facing it."""

    x: float
    y: float
    yaw: float
    length: float
    height: float
    thickness: float = THICKNESS

    def point(self, along: float, up: float = 0.0, out: float = 0.0) -> tuple[float, float, float]:
        cos, sin = np.cos(np.radians(self.yaw)), np.sin(np.radians(self.yaw))
        return self.x + along * cos + out * sin, self.y + along * sin - out * cos, up

    def put(self, model: Model, along: float, up: float = 0.0, out: float = 0.0, turn: float = 0.0) -> None:
        """Place a model with its back to the wall, then turn it anticlockwise on the spot."""
        model.place(self.point(along, up, out), self.yaw + turn)

    def build(
        self, paint: Material, dado: Material | None, openings: Sequence[Opening] = (), trim: Material | None = None
    ) -> None:
        """Raise the wall round its openings, with a skirting board and, given a `dado`, a lower band under a rail."""
        model, trim, depth = Model("wall"), trim or gloss(WHITE), self.thickness
        end = self.length / 2 + depth
        edges = [-end, *(hole.centre + side * hole.width / 2 for hole in sorted(openings) for side in (-1, 1)), end]
        blocks = [(left, right, 0.0, self.height) for left, right in zip(edges[::2], edges[1::2], strict=True)]
        for hole in openings:
            left, right = hole.centre - hole.width / 2, hole.centre + hole.width / 2
            blocks += [(left, right, 0.0, hole.bottom), (left, right, hole.top, self.height)]
        for left, right, bottom, top in blocks:
            width, middle = right - left, (left + right) / 2
            if top > bottom:
                model.box((width, depth, top - bottom), (middle, depth / 2, (top + bottom) / 2), paint, 0)
            if top > bottom == 0:
                model.box((width, 0.02, 0.1), (middle, -0.01, 0.05), trim, 0)
            if top > bottom == 0 and dado:
                model.card((width, 0.8), (middle, -0.002, 0.4), dado)
                model.box((width, 0.016, 0.04), (middle, -0.008, 0.81), trim, 0)
        self.put(model, 0)


def room(
    width: float,
    length: float,
    height: float,
    floor: Material,
    ceiling: Material,
    centre: tuple[float, float] = (0, 0),
    thickness: float = THICKNESS,
) -> list[Wall]:
    """Lay a floor and a ceiling about `centre`. Returns the walls to build: front (+y), left, back and right."""
    for label, z, material in (("floor", -0.1, floor), ("ceiling", height + 0.1, ceiling)):
        slab = Model(label)
        slab.box((width + THICKNESS, length + THICKNESS, 0.2), (0, 0, z), material, 0)
        slab.place((*centre, 0))
    x, y = centre
    return [
        Wall(x, y + length / 2, 0, width, height, thickness),
        Wall(x - width / 2, y, 90, length, height, thickness),
        Wall(x, y - length / 2, 180, width, height, thickness),
        Wall(x + width / 2, y, 270, length, height, thickness),
    ]


def frame(model: Model, width: float, height: float, bar: float, depth: float, material: Material) -> None:
    """Four bars whose outer edges bound a `width` × `height` rectangle about the origin."""
    for side in (-1, 1):
        model.box((bar, depth, height), (side * (width - bar) / 2, 0, 0), material)
        model.box((width - 2 * bar, depth, bar), (0, 0, side * (height - bar) / 2), material)


def fit_window(wall: Wall, hole: Opening, blind: float, vent_open: bool) -> None:
    """Three lights under a transom, with a sill and a roller blind drawn down by `blind` metres."""
    model, panes, paint = Model("window"), Model("glass"), gloss(WHITE)
    height, transom = hole.top - hole.bottom, hole.top - 0.55
    with model.moved((0, 0.14, hole.bottom + height / 2)):
        frame(model, hole.width, height, 0.06, 0.07, paint)
        for side in (-1, 1):
            model.box((0.055, 0.06, height - 0.1), (side * hole.width / 6, 0, 0), paint)
    model.box((hole.width - 0.1, 0.066, 0.06), (0, 0.14, transom), paint)
    model.box((hole.width + 0.12, 0.28, 0.035), (0, -0.02, hole.bottom), paint, 0.008)
    model.box((0.02, 0.03, 0.12), (hole.width / 6, 0.095, hole.bottom + 0.55), metal())
    model.tube([(-hole.width / 2, 0.04, hole.top - 0.04), (hole.width / 2, 0.04, hole.top - 0.04)], 0.03, paint)
    model.card((hole.width - 0.04, blind), (0, 0.06, hole.top - blind / 2), glow("#e9dfc8", 0.75))
    model.box((hole.width - 0.04, 0.015, 0.03), (0, 0.06, hole.top - blind), paint)
    for column in (-1, 0, 1):
        top = transom if vent_open and column == 0 else hole.top
        panes.card(
            (hole.width / 3, top - hole.bottom), (column * hole.width / 3, 0.14, (top + hole.bottom) / 2), glass()
        )
    wall.put(model, hole.centre)
    wall.put(panes, hole.centre)


def fit_door(wall: Wall, hole: Opening, leaf: Material) -> None:
    """A closed door with a frosted slit, a lever, a kick plate and an exit sign."""
    model, trim = Model("door"), gloss(WHITE)
    model.box((hole.width + 0.02, 0.045, hole.top + 0.02), (0, 0.06, hole.top / 2), leaf, 0)
    for side in (-1, 1):
        model.box((0.09, 0.1, hole.top - 0.02), (side * (hole.width / 2 + 0.025), 0.02, hole.top / 2 - 0.01), trim)
    model.box((hole.width + 0.14, 0.1, 0.09), (0, 0.02, hole.top + 0.025), trim)
    with model.moved((-0.16, 0.035, 1.5)):
        frame(model, 0.26, 0.74, 0.025, 0.02, metal())
        model.card((0.22, 0.7), (0, 0, 0), gloss("#b9cdd2", 0.15))
    model.box((hole.width - 0.1, 0.004, 0.2), (0, 0.035, 0.13), metal())
    model.box((0.045, 0.008, 0.18), (-0.38, 0.034, 1.0), metal())
    model.tube([(-0.38, 0.04, 1.03), (-0.38, -0.025, 1.03), (-0.25, -0.025, 1.03)], 0.01, metal(), 0.02)
    model.box((0.38, 0.05, 0.16), (0, -0.025, hole.top + 0.25), glow("#2f9a5b", 0.9))
    model.text("EXIT", 0.13, (0, -0.052, hole.top + 0.205), glow(WHITE, 1.0))
    wall.put(model, hole.centre)


def radiator(width: float) -> Model:
    model, enamel = Model("radiator"), gloss(WHITE)
    for x in np.arange(-width / 2, width / 2, 0.075):
        model.box((0.052, 0.09, 0.54), (x, -0.085, 0.44), enamel, 0.015)
    for z in (0.22, 0.66):
        model.tube([(-width / 2, -0.085, z), (width / 2, -0.085, z)], 0.018, enamel)
    model.tube(
        [(width / 2, -0.085, 0.22), (width / 2 + 0.1, -0.085, 0.22), (width / 2 + 0.1, -0.085, 0)], 0.01, metal()
    )
    return model


def strip_lamp() -> Model:
    """A ceiling fitting, hanging down from z = 0."""
    model = Model("lamp")
    model.box((1.3, 0.3, 0.06), (0, 0, -0.03), gloss("#c9cacb"), 0.01)
    for y in (-0.07, 0.07):
        model.box((1.2, 0.09, 0.04), (0, y, -0.07), glow("#fff8ea", 1.8), 0.012)
    return model


def ceiling_vent() -> Model:
    model = Model("device")
    model.box((0.5, 0.5, 0.012), (0, 0, -0.006), matte("#77787a"))
    for y in np.linspace(-0.22, 0.22, 7):
        model.box((0.5, 0.045, 0.012), (0, y, -0.018), matte(WHITE))
    return model


def projector() -> Model:
    """On a pole that hangs down from z = 0, with its lens towards +y."""
    model, case = Model("device"), gloss("#dcdcdc")
    model.lathe([(0.02, -0.32), (0.02, -0.02), (0.08, -0.015), (0.08, 0)], (0, 0, 0), case)
    model.box((0.36, 0.28, 0.11), (0, 0, -0.37), case, 0.015, 0.04)
    model.tube([(0.08, 0.1, -0.37), (0.08, 0.17, -0.37)], 0.04, gloss(BLACK, 0.15))
    return model


def light_switch() -> Model:
    model = Model("device")
    model.box((0.15, 0.012, 0.085), (0, -0.006, 0), gloss(WHITE))
    for x in (-0.035, 0.035):
        model.box((0.035, 0.01, 0.045), (x, -0.014, 0), gloss("#b5b5b0"))
    return model
