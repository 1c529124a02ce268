"""Shop fronts: a named fascia, an awning, and clear glass with stocked shelves behind it."""

import numpy as np

from blender_scenes.materials import BRIGHT, MUTED, WHITE, glass, gloss, metal, pick
from blender_scenes.model import Model
from blender_scenes.outdoors.facades import Style
from blender_scenes.outdoors.shapes import Assembly, Span, about, block, panel, skin
from blender_scenes.outdoors.surfaces import backlit

_DEPTH = 2.4


def shop_front(name: str, parts: Assembly, rng: np.random.Generator, style: Style, width: float) -> None:
    """A ground storey for `build_house`, once `name` is bound."""
    wall, joinery, paint = parts["building"], parts["window"], gloss(style.accent)
    end, head = width / 2 - 0.5, style.ground_storey - 1.0
    panel(wall, about(0, width), 0, (head, style.ground_storey), style.wall)
    for side in (-1, 1):
        block(wall, (side * end, side * (width / 2 - 0.005)), (-0.08, 0.3), (0, head), style.trim)
    parts["sign"].box((width - 0.5, 0.2, 0.74), (0, -0.1, head + 0.38), paint, 0.02)
    parts["sign"].text(name, min(0.66, 1.3 * width / len(name)), (0, -0.21, head + 0.16), backlit("#f4ead0", 0.3))

    door = about(rng.choice((-1, 1)) * (end - 0.55), 1.1)
    display = (door[1], end) if door[0] < 0 else (-end, door[0])
    block(joinery, display, (0, 0.2), (0, 0.55), paint)
    block(joinery, (-end, end), (0.05, 0.15), about(head - 0.45, 0.07), paint)
    for x in (*np.linspace(*display, round(width / 2.2)), door[int(door[0] > 0)]):
        block(joinery, about(x, 0.1), (0.03, 0.17), (0, head), paint)
    block(parts["door"], door, (0.06, 0.14), (0, 0.35), paint)
    block(parts["door"], about(door[0] + 0.2, 0.04), (0, 0.04), (0.9, 1.5), metal())
    panel(parts["glass"], (-end, end), 0.1, (0, head), glass())
    _interior(parts, rng, (-end, end), head)
    if rng.random() < 0.6:
        _awning(parts["structure"], display, head - 0.02, style.accent)


def _interior(parts: Assembly, rng: np.random.Generator, xs: Span, top: float) -> None:
    room = [
        [(x, y, z) for x, z in ((xs[0], 0.14), (xs[0], top), (xs[1], top), (xs[1], 0.14), (xs[0], 0.14))]
        for y in (0.31, _DEPTH)
    ]
    lining = backlit(pick(rng, ("#b09c7c", "#9aa4a4", "#8c7458")), 0.22)
    skin(parts["building"], room, lining)
    panel(parts["building"], xs, _DEPTH, (0, top), lining)
    for x in np.linspace(xs[0] + 1.1, xs[1] - 1.1, 5):
        block(parts["shelf"], about(x, 0.06), (_DEPTH - 0.55, _DEPTH), (0.14, 2.5), backlit("#5a4030", 0.2))
    block(parts["shelf"], (xs[0] + 1.15, xs[1] - 1.15), (0.35, 0.75), (0.14, 0.57), backlit("#5a4030", 0.2))
    colours = (BRIGHT, MUTED)[rng.integers(2)]
    for y, z in ((0.55, 0.62), (_DEPTH - 0.3, 0.9), (_DEPTH - 0.3, 1.45), (_DEPTH - 0.3, 2.0)):
        block(parts["shelf"], (xs[0] + 1.1, xs[1] - 1.1), about(y, 0.45), (z - 0.05, z), backlit(WHITE, 0.2))
        for x in np.arange(xs[0] + 1.3, xs[1] - 1.2, 0.42):
            across, up = about(x, rng.uniform(0.16, 0.36)), (z, z + rng.uniform(0.15, 0.42))
            block(parts["clutter"], across, about(y, 0.2), up, backlit(pick(rng, colours), 0.35))


def _awning(model: Model, xs: Span, z: float, colour: str) -> None:
    edges = np.linspace(*xs, 2 * round((xs[1] - xs[0]) / 0.6) + 2)
    for stripe in range(len(edges) - 1):
        rows = [
            [(x, y, z - drop) for x in edges[stripe : stripe + 2]] for y, drop in ((-1.3, 0.7), (-1.3, 0.5), (0, 0))
        ]
        skin(model, rows, backlit(WHITE if stripe % 2 else colour, 0.15))
