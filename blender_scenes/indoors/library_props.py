"""The shelving and furniture of a reading room."""

import numpy as np

from blender_scenes.building import Opening, Wall
from blender_scenes.indoors.fittings import LAMPLIGHT, brass
from blender_scenes.materials import BLACK, MUTED, WHITE, Material, gloss, glow, matte, pick
from blender_scenes.model import Model, circle

BAY = 0.96  # the width of one bookcase
COUNTER_HEIGHT = 1.0
_BINDINGS = (*MUTED, "#8f2f28", "#b07a45", "#c9b48a", "#3f6f5a", "#9a3f2c", "#34568a")


def spines(rng: np.random.Generator, width: float) -> Model:
    """A full shelf of bound sets, seen only from the front, so that thousands of books cost few triangles."""
    model, x, end = Model("book"), -width / 2, width / 2 - rng.choice([0.0, 0.0, 0.0, 0.1, 0.25])
    while x < end - 0.06:
        thickness, height = rng.uniform(0.032, 0.06), rng.uniform(0.21, 0.31)
        cover, band = matte(pick(rng, _BINDINGS)), matte(pick(rng, ("#d9bb6c", "#d9bb6c", "#e6dfcc", BLACK)))
        label = height * rng.uniform(0.03, 0.14)
        for _ in range(min(rng.choice([1, 1, 2, 3, 6]), int((end - x) / thickness))):
            middle, y = x + thickness / 2, rng.uniform(0, 0.02)
            model.box((thickness - 0.004, 0.19, height), (middle, y + 0.095, height / 2), cover, 0)
            model.card((thickness * 0.7, label), (middle, y - 0.001, height * 0.72), band)
            model.card((thickness - 0.004, 0.006), (middle, y - 0.001, height * 0.15), band)
            x += thickness
    return model


def arch(wall: Wall, hole: Opening, plaster: Material, paint: Material) -> None:
    """Round off the head of a window."""
    infill, rim, radius = Model("wall"), Model("window"), hole.width / 2
    quarter = radius * circle(32)[:9]
    for side in (-1, 1):
        spandrel = np.vstack([quarter[::-1], (radius, radius)]) * (side, 1)
        infill.prism(spandrel[::side], 0, wall.thickness, plaster)
    rim.tube([(x, 0, z) for x, z in radius * circle(32)[:17]], 0.045, paint, 0.03)
    for model in (infill, rim):
        wall.put(model, hole.centre, hole.top - radius)


def reading_lamp() -> Model:
    """Brass, with a shade of green glass."""
    model = Model("lamp")
    model.lathe([(0.085, 0), (0.08, 0.02), (0.02, 0.04), (0.012, 0.33)], (0, 0, 0), brass(), 14)
    with model.moved((0, 0, 0.32), (0, 0, 90)):
        model.prism(circle(16)[:9] * (0.09, 0.085), -0.17, 0.17, glow("#1f8a4c", 0.8))
    model.box((0.32, 0.15, 0.016), (0, 0, 0.312), glow(LAMPLIGHT, 2.0), 0)
    return model


def ladder(height: float, timber: Material) -> Model:
    """Leaning on shelves whose front is at y = 0."""
    model, foot = Model("clutter"), -0.22 * height
    for x in (-0.23, 0.23):
        model.strut((x, foot, 0.01), (x, -0.05, height), 0.055, timber)
    for share in np.arange(0.28, height - 0.2, 0.28) / height:
        model.box((0.46, 0.1, 0.025), (0, foot * (1 - share) - 0.05 * share, share * height), timber)
    return model


def catalogue(timber: Material) -> Model:
    """A chest of index-card drawers, for a wall."""
    model = Model("cabinet")
    model.box((1.3, 0.46, 1.3), (0, -0.23, 0.65), timber)
    model.box((1.36, 0.52, 0.04), (0, -0.26, 1.32), timber, 0.01)
    model.card((1.22, 1.06), (0, -0.461, 0.72), matte(BLACK))
    for column, row in np.ndindex(6, 7):
        x, z = 0.2 * (column - 2.5), 0.27 + 0.15 * row
        model.box((0.188, 0.02, 0.138), (x, -0.47, z), timber, 0)
        model.card((0.07, 0.035), (x, -0.481, z + 0.025), matte(WHITE))
        model.box((0.04, 0.02, 0.014), (x, -0.49, z - 0.025), brass(), 0)
    return model


def issue_desk(timber: Material) -> Model:
    """A panelled counter whose public side faces −y."""
    model = Model("counter")
    model.box((2.6, 0.6, COUNTER_HEIGHT - 0.04), (0, 0, COUNTER_HEIGHT / 2 - 0.02), timber)
    model.box((2.75, 0.75, 0.04), (0, 0, COUNTER_HEIGHT - 0.02), timber, 0.01, 0.05)
    model.box((2.64, 0.64, 0.12), (0, 0, 0.06), timber, 0.01)
    for x in 0.62 * (np.arange(4) - 1.5):
        model.box((0.5, 0.05, 0.46), (x, -0.3, 0.42), timber, 0.016)
    model.card((1.9, 0.22), (0, -0.301, 0.8), matte(BLACK))
    model.text("LOANS & RETURNS", 0.17, (0, -0.302, 0.745), matte("#e8cf8a"))
    return model


def trolley(paint: Material) -> Model:
    """With shelves 0.8 m wide whose tops are at 0.2 and 0.65 m."""
    model = Model("shelf")
    for z in (0.19, 0.64):
        model.box((0.84, 0.36, 0.02), (0, 0, z), paint)
    for x in (-0.43, 0.43):
        model.tube([(x, -0.17, 0.08), (x, -0.17, 1.0), (x, 0.17, 1.0), (x, 0.17, 0.08)], 0.014, paint)
        for y in (-0.17, 0.17):
            model.tube([(x, y - 0.015, 0.045), (x, y + 0.015, 0.045)], 0.045, gloss(BLACK))
    return model
