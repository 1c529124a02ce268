"""Framed pictures, rugs and ornaments. A picture hangs by its centre, with its back at y = 0."""

import numpy as np

from blender_scenes.building import frame
from blender_scenes.materials import BLACK, MUTED, WHITE, Material, gloss, glow, matte, pick
from blender_scenes.model import Model, circle

_VISTAS = (  # the sky, then hills from far to near
    ("#cfdde3", "#9db4bd", "#6f9486", "#48704f", "#2f4d36"),
    ("#f0d2a2", "#d9a078", "#b36f5a", "#7a4a4a", "#3f3040"),
    ("#dfe6ea", "#a9bfd1", "#6d93b3", "#3f6690", "#d8c79c"),
)


def framed(width: float, height: float, surround: Material) -> Model:
    """A frame and its white mount, to be painted on just before y = −0.02."""
    model = Model("picture")
    model.card((width - 0.02, height - 0.02), (0, -0.018, 0), matte(WHITE))
    with model.moved((0, -0.018, 0)):
        frame(model, width, height, 0.035, 0.036, surround)
    return model


def landscape(rng: np.random.Generator, width: float, height: float, surround: Material) -> Model:
    model, (sky, *hills) = framed(width, height, surround), _VISTAS[rng.integers(len(_VISTAS))]
    half = np.array([width, height]) / 2 - 0.08
    model.card(2 * half, (0, -0.02, 0), matte(sky))
    model.disc(0.16 * half.min(), (half[0] * rng.uniform(-0.6, 0.6), -0.0203, half[1] * 0.62), matte("#f7ecc8"))
    x = np.linspace(1, -1, 24)
    for layer, colour in enumerate(hills):
        ridge = 0.3 - 0.3 * layer + sum(0.16 / k * np.sin(rng.uniform(2, 4) * k * (x + rng.random())) for k in (1, 3))
        outline = np.vstack([[(-1, -1), (1, -1)], np.stack([x, ridge], axis=1)])
        model.patch(outline * half, -0.0206 - 0.0003 * layer, matte(colour))
    return model


def abstract(rng: np.random.Generator, width: float, height: float, surround: Material) -> Model:
    model, reach = framed(width, height, surround), min(width, height) / 2 - 0.08
    for layer in range(6):
        radius, ink = reach * rng.uniform(0.3, 0.6), matte(pick(rng, MUTED))
        x, z = rng.uniform(-1, 1, 2) * (np.array([width, height]) / 2 - 0.08 - radius)
        model.patch(radius * circle((24, 4, 3)[layer % 3]) + (x, z), -0.02 - 0.0003 * layer, ink)
    return model


def rug(width: float, length: float, field: str, border: str) -> Model:
    """Woven with a border and rows of diamonds."""
    model, cream = Model("rug"), matte("#d9cdb2")
    model.box((width, length, 0.012), (0, 0, 0.006), matte(border))
    with model.moved((0, 0, 0.012), (-90, 0, 0)):
        model.card((width - 0.24, length - 0.24), (0, -0.0003, 0), cream)
        model.card((width - 0.32, length - 0.32), (0, -0.0006, 0), matte(field))
        counts = np.round((np.array([width, length]) - 0.45) / 0.45).astype(int)
        pitch = (np.array([width, length]) - 0.45) / counts
        for cell in np.ndindex(*counts):
            centre = (cell - (counts - 1) / 2) * pitch
            model.patch(0.36 * pitch * circle(4) + centre, -0.0009, matte(border))
            model.patch(0.14 * pitch * circle(4) + centre, -0.0012, cream)
    return model


def vase(rng: np.random.Generator, height: float, flowers: int = 0) -> Model:
    model = Model("clutter")
    body = np.array([(0.16, 0), (0.28, 0.2), (0.3, 0.45), (0.22, 0.68), (0.11, 0.82), (0.14, 1), (0.1, 0.95)])
    model.lathe(body * height, (0, 0, 0), gloss(pick(rng, MUTED), 0.22))
    petals = matte(pick(rng, ("#e8c547", "#d9566a", "#f0ece0")))
    for _ in range(flowers):
        head = height * np.array([*rng.normal(0, 0.26, 2), rng.uniform(1.5, 2)])
        model.strut((0, 0, height * 0.8), head, 0.006, matte("#3f7a38"))
        model.lathe([(0.008, -0.02), (0.03, 0), (0.03, 0.025), (0.015, 0.04)], head, petals, 8)
    return model


def mug(rng: np.random.Generator) -> Model:
    model, glaze = Model("clutter"), gloss(pick(rng, (WHITE, *MUTED)), 0.22)
    model.lathe([(0.034, 0), (0.04, 0.01), (0.04, 0.095), (0.035, 0.095), (0.035, 0.07)], (0, 0, 0), glaze, 14)
    model.lathe([(0.034, 0.071), (0.034, 0.075)], (0, 0, 0), gloss("#2e1c12"), 14)
    model.tube([(0.036, 0, 0.08), (0.07, 0, 0.075), (0.07, 0, 0.03), (0.036, 0, 0.02)], 0.006, glaze, 0.015)
    return model


def bottles(rng: np.random.Generator, width: float) -> Model:
    """Labelled bottles and jars in sets, along x."""
    model, x = Model("clutter"), -width / 2
    while x < width / 2 - 0.1:
        radius, height, neck = rng.uniform(0.028, 0.045), rng.uniform(0.08, 0.2), rng.choice([0.4, 0.4, 0.9])
        body = gloss(pick(rng, ("#8a4a16", "#2f5d48", "#28466b", "#b5352c", "#d9b44a", WHITE, BLACK)), 0.22)
        top = height + 0.05 * (1 - neck)
        for _ in range(min(rng.integers(1, 5), int((width / 2 - x) / (2 * radius + 0.012)))):
            at = (x + radius, rng.normal(0, 0.006), 0)
            model.lathe([(radius, 0), (radius, height), (radius * neck, top)], at, body, 10)
            model.lathe([(radius + 0.001, height * 0.25), (radius + 0.001, height * 0.7)], at, matte("#e6dfcc"), 10)
            model.lathe([(radius * neck + 0.003, top), (radius * neck + 0.003, top + 0.025)], at, gloss(BLACK), 10)
            x += 2 * radius + 0.012
        x += rng.uniform(0.02, 0.1)
    return model


def monitor() -> Model:
    """A screen with its keyboard before it."""
    model, case = Model("device"), gloss(BLACK)
    model.box((0.22, 0.16, 0.012), (0, 0.02, 0.006), case, 0.003, 0.03)
    model.box((0.05, 0.02, 0.25), (0, 0.04, 0.13), case)
    model.box((0.54, 0.025, 0.33), (0, 0.02, 0.29), case)
    model.card((0.51, 0.29), (0, 0.006, 0.295), glow("#5f8fbf", 0.7))
    model.card((0.3, 0.2), (0.05, 0.005, 0.3), glow("#e8ecf0", 0.8))
    model.box((0.42, 0.13, 0.016), (0, -0.2, 0.008), matte("#3a3a40"))
    return model
