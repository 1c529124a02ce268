"""Boats. Each floats on z = 0 with its bow towards +x."""

import numpy as np

from blender_scenes.materials import BLACK, MUTED, WHITE, gloss, matte, metal, pick, wood
from blender_scenes.model import Model, circle
from blender_scenes.outdoors.goods import crate, life_ring
from blender_scenes.outdoors.shapes import about, blob, block, face, hoop, panel, rod, skin
from blender_scenes.outdoors.surfaces import backlit, distant, mottled, pane, paving

HULLS = ("#b02820", "#1f4f94", "#1f6e5a", "#2a8ab0", "#d9a520")


def _hull(
    model: Model, length: float, beam: float, freeboard: float, deck: float, paints: tuple[str, str]
) -> np.ndarray:
    """Topsides and a sheer stripe in `paints`, round a deck at height `deck`. Returns the gunwale, [count, 3]."""
    t = 1 - np.linspace(1, 0, 15) ** 1.3
    half = beam / 2 * np.where(t < 0.42, 1 - 1.3 * (0.42 - t) ** 2, 1.01 - (np.abs(t - 0.42) / 0.58) ** 2.4)
    sheer = freeboard * (1 + 1.3 * (t - 0.3) ** 2)

    def ring(width: float, rake: float, z: float | np.ndarray) -> np.ndarray:
        port = np.stack([length * (t * (1 - rake) - 0.5 + rake / 6), width * half, z + 0 * t], axis=1)
        return np.vstack([port * (1, -1, 1), port[::-1], port[:1] * (1, -1, 1)])

    boot, stripe = ring(0.86, 0.1, 0.16 * freeboard), ring(0.985, 0.018, sheer - 0.2 * freeboard)
    gunwale, floor = ring(1, 0, sheer), ring(0.84, 0.11, deck)
    skin(model, [ring(0.7, 0.14, -0.3), boot], matte("#4a201c"))
    skin(model, [boot, ring(0.95, 0.055, 0.55 * sheer), stripe], gloss(paints[0], 0.25))
    skin(model, [stripe, gunwale], gloss(paints[1], 0.25))
    skin(model, [ring(0.975, 0.005, sheer), floor], matte("#dcd8cc"))
    face(model, floor[:-1], paving("#b09468", "#9a7c54", "#4a3c2c", 3.0, 0.12))
    rod(model, gunwale, 0.02 + 0.003 * length, matte("#6a4a2e"), 4)
    return gunwale


def _fenders(model: Model, gunwale: np.ndarray, colour: str) -> None:
    for x, y, z in gunwale[[1, 3, 5, -3, -5, -7]]:
        blob(model, (0.13, 0.13, 0.3), (x, y + 0.1 * np.sign(y), z - 0.45), gloss(colour))
        rod(model, [(x, y + 0.1 * np.sign(y), z - 0.2), (x, y, z + 0.05)], 0.012, matte(WHITE), 3)


def trawler(rng: np.random.Generator, colour: str) -> Model:
    model, white, spar = Model("boat"), gloss(WHITE), gloss("#c9853a")
    gunwale = _hull(model, 11, 3.8, 1.35, 0.85, (colour, WHITE))
    _fenders(model, gunwale, "#ee5a1e")
    model.box((2.6, 2.1, 2.4), (1.0, 0, 2.05), white, 0.04, 0.15)
    model.box((3.0, 2.4, 0.12), (1.05, 0, 3.3), gloss(colour), 0.04, 0.25)
    model.box((1.5, 1.3, 0.7), (3.0, 0, 1.2), white, 0.06, 0.2)
    number = f"PZ {rng.integers(11, 99)}"
    for turn, out in ((0, 1.055), (90, 1.305), (180, 1.055), (270, 1.305)):
        with model.moved((1.0, 0, 0), (0, 0, turn)):
            for x in (-0.62, 0, 0.62):
                panel(model, about(x * 1.3 / out, 0.66 / out), -out, (2.4, 3.02), pane())
            if turn % 180 == 0:
                life_ring(model, (0.65, -out - 0.06, 1.85))
                model.text(number, 0.42, (-0.45, -out, 1.8), matte(BLACK))
    rod(model, [(0.3, 0, 3.3), (0.3, 0, 7.2)], (0.08, 0.04), spar)
    rod(model, [(0.3, -0.8, 5.8), (0.3, 0.8, 5.8)], 0.03, spar)
    rod(model, [(0.2, 0, 3.6), (-3.6, 0, 5.2)], 0.055, spar)
    model.tube([(-4.4, -1.3, 0.85), (-4.7, -0.9, 3.6), (-4.7, 0.9, 3.6), (-4.4, 1.3, 0.85)], 0.07, spar, 0.3)
    for foot in (gunwale[14], (-3.6, 0, 5.2), gunwale[3], gunwale[-5]):
        rod(model, [foot, (0.3, 0, 7.0)], 0.012, matte(BLACK), 3)
    model.lathe([(0.06, 0), (0.06, 0.3), (0.3, 0.32), (0.28, 0.5)], (1.7, 0, 3.35), white, 10)
    rod(model, [(-0.1, 0.7, 3.3), (-0.1, 0.7, 4.2)], 0.09, matte(BLACK), 8)
    net = mottled("#1f5c4c", "#3a8a70", 0.05)
    rod(model, [(-3.2, y, 1.55) for y in (-0.7, -0.4, 0.4, 0.7)], (0.35, 0.5, 0.5, 0.35), net, 12)
    for y in (-0.72, 0.72):
        hoop(model, 0.66, (-3.2, y, 1.55), 0.035, spar)
        for spoke in np.insert(0.66 * circle(8)[:4], 1, 0, axis=1):
            rod(model, np.add([-spoke, spoke], (-3.2, y, 1.55)), 0.025, spar, 4)
    for y, level in ((-0.9, 0), (-0.9, 1), (-0.4, 0), (0.8, 0), (0.8, 1), (0.8, 2)):
        crate(model, (-1.3, y, 0.85 + 0.281 * level), pick(rng, ("#e8c22e", "#2a6ab0")))
    return model


def yacht(rng: np.random.Generator, under_sail: bool = False) -> Model:
    model, canvas, steel = Model("boat"), pick(rng, ("#1f3f78", "#7a2226", "#1f5540")), metal()
    gunwale = _hull(model, 9, 2.9, 0.9, 0.84, (WHITE, canvas))
    _fenders(model, gunwale, WHITE)
    model.box((3.6, 1.6, 0.6), (0.3, 0, 1.13), gloss(WHITE), 0.13, 0.5)
    for x in (-0.6, 0.25, 1.1):
        block(model, about(x - 0.1, 0.55), about(0, 1.61), (1.11, 1.28), pane())
    model.box((0.8, 1.5, 0.6), (-1.4, 0, 1.55), matte(canvas), 0.19, 0.3)
    head, tack, clew = (0.9, 0, rng.uniform(10.5, 12.5)), (0.9, 0, 2.2), (-3.0, 0, 2.2)
    rod(model, [(0.9, 0, 1.4), head], (0.08, 0.055), gloss("#d4d6d8"))
    rod(model, [(0.9, -0.8, 6.5), (0.9, 0.8, 6.5)], 0.025, steel)
    rod(model, [tack, clew], (0.2, 0.1), matte(canvas), 8)
    rod(model, [gunwale[14], head], 0.04, matte(WHITE), 4)
    for foot in (gunwale[0], gunwale[-2], (0.9, -0.8, 6.5), (0.9, 0.8, 6.5)):
        rod(model, [foot, head], 0.01, matte("#55585c"), 3)
    for foot, y in ((gunwale[6], -0.8), (gunwale[-8], 0.8)):
        rod(model, [foot, (0.9, y, 6.5)], 0.01, matte("#55585c"), 3)
    rail = np.add(gunwale, (0, 0, 0.55))
    rod(model, rail, 0.012, steel, 3)
    for foot, top in zip(gunwale[:-1:2], rail[:-1:2], strict=True):
        rod(model, [foot, top], 0.014, steel, 3)
    if under_sail:
        for corners in ((tack, clew, head), (gunwale[14], (0.6, 0.8, 1.9), head)):
            face(model, corners, backlit(WHITE, 0.3))
    return model


def dinghy(colour: str) -> Model:
    model, timber = Model("boat"), wood("#b98a55", "#98693c", "y")
    _hull(model, 4, 1.5, 0.45, 0.1, (colour, WHITE))
    for x, width in ((-1.6, 1.12), (-0.3, 1.38), (0.8, 1.12)):
        block(model, about(x, 0.26), about(0, width), (0.33, 0.36), timber)
    for y in (-0.3, 0.35):
        rod(model, [(-1.4, y, 0.39), (0.7, y * 0.6, 0.39), (1.2, y * 0.5, 0.39)], (0.02, 0.022, 0.06), timber, 4)
    return model


def freighter(rng: np.random.Generator) -> Model:
    """A container ship, to be seen from far off."""
    model = Model("boat")
    _hull(model, 110, 18, 6, 5.5, ("#2a3a54", "#2a3a54"))
    block(model, (-48, -38), about(0, 14), (5, 22), distant(WHITE))
    for z in (13, 16.5, 20):
        block(model, (-47, -37.9), about(0, 14.2), about(z, 1), distant("#33475a"))
    block(model, (-48, -44), about(0, 4), (22, 27), distant("#b02820"))
    for x in np.arange(-30, 32, 12.4):
        for level in range(rng.integers(3, 6)):
            block(model, about(x, 12), about(0, 13), about(7 + 2.6 * level, 2.55), distant(pick(rng, MUTED)))
    return model
