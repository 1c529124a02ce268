"""Joinery, lamps and curtains that several rooms share. What hangs from a ceiling hangs down from z = 0."""

import numpy as np

from blender_scenes.building import Opening, Wall, frame
from blender_scenes.materials import BLACK, WHITE, Material, glass, gloss, glow, matte, polished
from blender_scenes.model import Model, circle

LAMPLIGHT = "#ffe9c4"


def brass() -> Material:
    return polished("#d9b66a", 0.3)


def glaze(wall: Wall, hole: Opening, columns: int, rows: int, paint: Material) -> None:
    """A window of equal panes, with a sill."""
    model, panes, height = Model("window"), Model("glass"), hole.top - hole.bottom
    middle = (0, wall.thickness * 0.6, hole.bottom + height / 2)
    with model.moved(middle):
        frame(model, hole.width, height, 0.06, 0.07, paint)
        for column in range(1, columns):
            model.box((0.04, 0.05, height - 0.1), (hole.width * (column / columns - 0.5), 0, 0), paint)
        for row in range(1, rows):
            model.box((hole.width - 0.1, 0.044, 0.035), (0, 0, height * (row / rows - 0.5)), paint)
    model.box((hole.width + 0.1, 0.2, 0.04), (0, 0, hole.bottom), paint, 0.008)
    panes.card((hole.width, height), middle, glass())
    wall.put(model, hole.centre)
    wall.put(panes, hole.centre)


def architrave(wall: Wall, hole: Opening, paint: Material) -> None:
    """Line a doorway through this wall's thickness."""
    model, depth = Model("door"), wall.thickness + 0.03
    y = wall.thickness - depth / 2
    for side in (-1, 1):
        model.box((0.1, depth, hole.top - 0.02), (side * (hole.width / 2 + 0.03), y, hole.top / 2 - 0.01), paint)
    model.box((hole.width + 0.16, depth, 0.1), (0, y, hole.top + 0.03), paint)
    wall.put(model, hole.centre)


def panelled_door(wall: Wall, hole: Opening, leaf: Material, trim: Material) -> None:
    """Closed, with two leaves if the opening is wide."""
    model, leaves = Model("door"), round(hole.width / 0.9)
    width = hole.width / leaves
    model.card((hole.width, hole.top), (0, 0.1, hole.top / 2), matte(BLACK))
    for index in range(leaves):
        with model.moved((width * (index + 0.5) - hole.width / 2, 0.05, 0)):
            model.box((width - 0.008, 0.045, hole.top), (0, 0.022, hole.top / 2), leaf)
            for bottom, top in ((0.2, 0.88), (1.08, hole.top - 0.16)):
                with model.moved((0, 0, (bottom + top) / 2)):
                    frame(model, width - 0.26, top - bottom, 0.03, 0.035, leaf)
                    model.box((width - 0.42, 0.03, top - bottom - 0.16), (0, 0, 0), leaf, 0.01)
            model.ball(0.032, ((-1) ** index * (width / 2 - 0.08), -0.04, 1.0), brass())
    wall.put(model, hole.centre)
    architrave(wall, hole, trim)


def cornice(wall: Wall, size: float, paint: Material) -> None:
    model = Model("wall")
    profile = size * np.array([(0, 0), (-1, 0), (-1, -0.15), (-0.55, -0.3), (-0.2, -0.7), (-0.15, -1), (0, -1)])
    with model.moved(turn=(0, 0, 90)):
        model.prism(profile, -wall.length / 2, wall.length / 2, paint)
    wall.put(model, 0, wall.height)


def curtains(wall: Wall, hole: Opening, cloth: Material) -> None:
    """Drawn back to each side of a window, on a pole."""
    model, reach, top = Model("curtain"), hole.width / 2 + 0.32, hole.top + 0.14
    model.tube([(-reach - 0.05, -0.16, top), (reach + 0.05, -0.16, top)], 0.013, gloss(BLACK))
    share = np.linspace(0, 1, 37)
    for side in (-1, 1):
        hems = [
            np.stack([side * (reach - width * share), fold * np.sin(share * 9 * np.pi) - 0.16, 0 * share + z], axis=1)
            for width, fold, z in ((0.44, 0.045, 0.04), (0.5, 0.03, top))
        ]
        model.mesh(np.concatenate(hems), [(i, i + 1, i + 38, i + 37) for i in range(36)], cloth)
    wall.put(model, hole.centre)


def pendant(drop: float, radius: float, shade: Material) -> Model:
    """A domed shade on a cord, with its rim `drop` below the ceiling."""
    model = Model("lamp")
    dome = radius * np.array([(1, 0), (0.95, 0.25), (0.75, 0.52), (0.4, 0.7), (0.18, 0.75), (0.15, 1.05)])
    model.lathe(dome, (0, 0, -drop), shade)
    model.lathe(radius * np.array([(0.3, -0.16), (0.7, -0.1), (0.92, -0.005)]), (0, 0, -drop), glow(LAMPLIGHT, 2.2))
    model.tube([(0, 0, radius - drop), (0, 0, 0)], 0.007, matte(BLACK))
    model.lathe([(0.04, -0.03), (0.06, 0)], (0, 0, 0), shade)
    return model


def drum_lamp() -> Model:
    model = Model("lamp")
    model.lathe([(0.26, -0.16), (0.26, 0)], (0, 0, 0), glow("#f0d9b0", 0.7), 32)
    model.lathe([(0.1, -0.19), (0.2, -0.18), (0.24, -0.161)], (0, 0, 0), glow(LAMPLIGHT, 2.2), 32)
    return model


def chandelier(drop: float) -> Model:
    model = Model("lamp")
    model.tube([(0, 0, -drop), (0, 0, 0)], 0.014, brass())
    model.lathe([(0.03, -0.06), (0.09, -0.02), (0.1, 0)], (0, 0, 0), brass())
    model.ball(0.06, (0, 0, -drop), brass())
    for x, y in 0.5 * circle(6):
        model.tube([(0, 0, -drop), (x, y, -drop - 0.04), (x, y, 0.08 - drop)], 0.011, brass())
        model.ball(0.095, (x, y, 0.13 - drop), glow(LAMPLIGHT, 1.8))
    return model


def shaded_lamp(height: float, stem: Material) -> Model:
    """For a table, or for the floor if it is tall."""
    model, radius = Model("lamp"), 0.1 + 0.08 * height
    foot = [(0.6 * radius, 0), (0.6 * radius, 0.02), (0.03, 0.05), (0.045, 0.14), (0.014, 0.24), (0.012, height - 0.1)]
    model.lathe(foot, (0, 0, 0), stem)
    model.lathe([(radius, height - 1.3 * radius), (0.7 * radius, height)], (0, 0, 0), glow("#ffdfae", 1.0))
    return model


def sconce() -> Model:
    """For a wall."""
    model = Model("lamp")
    model.box((0.08, 0.02, 0.16), (0, -0.01, 0), brass(), 0.006)
    model.tube([(0, 0, 0), (0, -0.13, 0), (0, -0.13, 0.08)], 0.011, brass())
    model.ball(0.075, (0, -0.13, 0.14), glow(LAMPLIGHT, 1.8))
    return model


def mirror(width: float, height: float, surround: Material) -> Model:
    """Hung by its centre."""
    model = Model("mirror")
    model.card((width - 0.04, height - 0.04), (0, -0.025, 0), polished("#eef2f0", 0))
    with model.moved((0, -0.025, 0)):
        frame(model, width, height, 0.07, 0.05, surround)
    return model


def coat_stand(rng: np.random.Generator, timber: Material, coats: tuple[str, ...]) -> Model:
    model = Model("clutter")
    model.lathe([(0.2, 0), (0.19, 0.03), (0.03, 0.07), (0.02, 1.75), (0.035, 1.8), (0.01, 1.84)], (0, 0, 0), timber)
    for x, y in circle(5):
        model.tube([(0, 0, 1.6), (0.15 * x, 0.15 * y, 1.62), (0.18 * x, 0.18 * y, 1.74)], 0.01, timber)
    for index, colour in enumerate(coats):
        hem, folds = rng.uniform(0.6, 0.9), circle(24) * (1 + 0.14 * np.sin(np.arange(24) * np.pi / 2))[:, None]
        drape = ((0.23, hem), (0.2, 1.25), (0.18, 1.5), (0.07, 1.62), (0.03, 1.68))
        with model.moved(turn=(0, 0, 144 * index + 90)):
            rings = [np.insert(folds * (half, half * 0.4) - (0, 0.14), 2, z, axis=1) for half, z in drape]
            model.loft(rings, matte(colour))
    return model


def notice(words: str, size: tuple[float, float], paper: str, ink: str = WHITE) -> Model:
    """One line of lettering on a board that hangs by its centre."""
    model = Model("sign")
    model.box((size[0], 0.02, size[1]), (0, -0.01, 0), matte(paper))
    letter = min(0.8 * size[1], 1.45 * size[0] / len(words))
    model.text(words, letter, (0, -0.022, -0.34 * letter), matte(ink))
    return model
