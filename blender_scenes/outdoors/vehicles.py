"""Road vehicles. Each drives towards +x."""

import numpy as np

from blender_scenes.materials import BLACK, BRIGHT, WHITE, Material, gloss, glow, matte, metal, pick
from blender_scenes.model import Model
from blender_scenes.outdoors.shapes import about, block, face, hoop, panel, rod, skin
from blender_scenes.outdoors.surfaces import pane

_PAINTS = ("#a81f1f", "#e4e4e0", "#1f3f78", "#9da2a8", "#202226", "#2c6450", "#d9a520", "#5c8fb8")
# Length and height, then x as a share of the length for the cabin's foot (back, front) and its roof (back, front).
SALOON, HATCHBACK = (4.5, 1.43, -0.35, 0.24, -0.22, 0.07), (3.9, 1.48, -0.47, 0.27, -0.36, 0.08)
ESTATE, VAN = (4.6, 1.62, -0.48, 0.24, -0.42, 0.09), (4.9, 2.05, -0.485, 0.34, -0.475, 0.2)


def _wheel(model: Model, x: float, y: float, radius: float) -> None:
    """Its outer face is at `y`."""
    with model.moved((x, y, radius), (-90 * np.sign(y), 0, 0)):
        tyre = [(0.9, -0.7), (1, -0.6), (1, -0.1), (0.9, 0), (0.66, 0), (0.62, -0.1)]
        model.lathe(radius * np.array(tyre), (0, 0, 0), matte("#1d1d1f"), 16)
        model.lathe(
            radius * np.array([(0.67, -0.1), (0.67, 0.01), (0.57, 0.01), (0.57, -0.11)]), (0, 0, 0), metal(), 16
        )
        for spoke in np.exp(2j * np.pi * np.arange(5) / 5):
            corners = radius * spoke * np.array([-0.16j, 0.6 - 0.08j, 0.6 + 0.08j, 0.16j])
            face(model, [(c.real, c.imag, 0.01 * abs(c) + 0.002 * spoke.imag) for c in corners], gloss("#c4c6ca"))


def car(rng: np.random.Generator, shape: tuple[float, ...]) -> Model:
    model, (length, height, *cabin) = Model("vehicle"), shape
    paint, axle, nose = gloss(WHITE if shape == VAN else pick(rng, _PAINTS), 0.2), 0.31 * length, length / 2
    waist = 0.55 + 0.28 * height
    arch = 0.39 * np.cos(np.linspace(0, np.pi, 9))
    stations = np.sort(
        [
            *(arch - axle),
            *(arch + axle),
            *(s * x for s in (-1, 1) for x in (nose, nose - 0.05, nose - 0.18, axle - 0.4, axle + 0.4)),
        ]
    )
    rings = []
    for x in stations:
        gap = abs(abs(x) - axle)
        low = 0.3 + np.sqrt(max(0.39**2 - gap**2, 0)) if gap < 0.395 else 0.22
        top = np.interp(
            x,
            (-nose, 0.18 - nose, cabin[1] * length, nose - 0.2, nose),
            (waist - 0.12, waist, waist, waist - 0.13, waist - 0.27),
        )
        half = np.interp(abs(x), (axle, nose - 0.18, nose - 0.05, nose), (0.89, 0.85, 0.77, 0.64))
        side = np.array(
            [
                (half - 0.03, low),
                (half, low + 0.03),
                (half, max(top - 0.2, low + 0.05)),
                (half - 0.04, top - 0.06),
                (half - 0.13, top),
                (0.3, top + 0.03),
            ]
        )
        rings.append([(x, y, z) for y, z in side] + [(x, -y, z) for y, z in side[::-1]])
    model.loft(rings, paint)
    block(model, about(0, length - 0.4), about(0, 1.3), (0.19, 0.7), matte("#101012"))
    _cabin(model, paint, length * np.array(cabin), waist, height, shape == VAN)
    for flank in (-1, 1):
        for x in (-axle, axle):
            _wheel(model, x, flank * 0.89, 0.33)
        model.box((0.2, 0.36, 0.12), (nose - 0.115, flank * 0.6, waist - 0.29), gloss("#e8eef2", 0.1), 0.03)
        model.box((0.16, 0.36, 0.14), (0.085 - nose, flank * 0.62, waist - 0.21), gloss("#a81414", 0.1), 0.03)
        model.box((0.1, 0.2, 0.12), (cabin[1] * length - 0.3, flank * 0.95, waist + 0.08), paint, 0.03)
        for x in (-0.85, -0.1, axle - 0.45):
            block(model, about(x, 0.014), about(flank * 0.885, 0.016), (0.28, waist - 0.2), matte(BLACK))
        for x in (-0.7, 0.08):
            block(model, about(x, 0.17), about(flank * 0.885, 0.04), about(waist - 0.17, 0.035), metal())
        block(model, about(flank * nose, 0.02), about(0, 1.15), (0.25, 0.38), matte(BLACK))
        block(model, about(flank * nose, 0.04), about(0, 0.5), (0.4, 0.51), matte(WHITE))
    block(model, about(nose, 0.02), about(0, 0.76), (0.53, waist - 0.29), matte(BLACK))
    return model


def _cabin(model: Model, paint: Material, xs: np.ndarray, waist: float, height: float, panelled: bool) -> None:
    foot_back, foot_front, roof_back, roof_front = xs
    half, middle = (0.72, 0.55) if panelled else (0.62, -0.12)
    back, pillar, front = (
        np.array([(foot, 0.78, waist - 0.02), (top, half, height - 0.05)])
        for foot, top in ((foot_back, roof_back), (middle, middle), (foot_front, roof_front))
    )
    mirror = np.array([1, -1, 1])
    model.loft(list(np.stack([front, back, back * mirror, front * mirror], axis=1)), pane())
    size = (roof_front - roof_back + 0.14, 2 * half + 0.08, 0.09)
    model.box(size, ((roof_front + roof_back) / 2, 0, height - 0.045), paint, 0.03, 0.14)
    for flank in (np.ones(3), mirror):
        for post, radius in ((back, 0.07), (pillar, 0.045), (front, 0.045)):
            rod(model, post * flank, radius, paint, 10)
        if panelled:
            skin(model, np.stack([pillar, back], axis=1) * flank * (1, 1.02, 1), paint)


def bus(rng: np.random.Generator) -> Model:
    model, paint = Model("vehicle"), gloss(pick(rng, ("#b8241f", "#2560a0", "#e0ac1e")), 0.2)
    model.box((10.6, 2.5, 2.6), (0, 0, 1.62), paint, 0.1, 0.3)
    model.box((10.63, 2.53, 1.1), (0, 0, 1.95), pane(), 0.01, 0.3)
    model.box((3, 1.7, 0.28), (-1, 0, 3.0), gloss(WHITE), 0.08, 0.3)
    for turn in (0, 180):
        with model.moved(turn=(0, 0, turn)):
            for x in np.linspace(-4.9, 4.9, 8):
                panel(model, about(x, 0.12), -1.27, (1.38, 2.52), paint)
            model.text("CITY LINE", 0.5, (0, -1.256, 0.75), matte(WHITE))
            for x in (-3.2, 3.2):
                model.disc(0.6, (x, -1.254, 0.6), matte("#101012"))
                _wheel(model, x, -1.28, 0.5)
    for turn, lamp in ((90, "#f0f0e8"), (270, "#a81414")):
        with model.moved(turn=(0, 0, turn)):
            panel(model, about(0, 1.7), -5.305, (2.53, 2.8), matte(BLACK))
            model.text(f"{rng.integers(2, 60)} CENTRE", 0.27, (0, -5.31, 2.57), glow("#ffb030", 1.0))
            block(model, about(0, 2.1), (-5.36, -5.2), (0.35, 0.58), matte(BLACK))
            for x in (-0.8, 0.8):
                model.disc(0.12, (x, -5.305, 0.85), gloss(lamp, 0.1))
    return model


def bicycle(rng: np.random.Generator) -> Model:
    model, paint, dark = Model("vehicle"), gloss(pick(rng, BRIGHT)), matte(BLACK)
    rear, front, crank, seat, head = (
        (-0.52, 0, 0.34),
        (0.55, 0, 0.34),
        (-0.08, 0, 0.28),
        (-0.24, 0, 0.82),
        (0.38, 0, 0.86),
    )
    for hub in (rear, front):
        hoop(model, 0.32, hub, 0.024, dark)
        for angle in np.arange(6) * np.pi / 6:
            spoke = 0.31 * np.array([np.cos(angle), 0, np.sin(angle)])
            rod(model, [hub - spoke, hub + spoke], 0.003, metal(), 3)
    for ends in (
        (rear, crank),
        (rear, seat),
        (crank, (-0.27, 0, 0.93)),
        (crank, head),
        (seat, head),
        (front, (0.33, 0, 1.03)),
    ):
        rod(model, ends, 0.02, paint)
    rod(model, [(0.24, -0.28, 1.03), (0.33, -0.12, 1.03), (0.33, 0.12, 1.03), (0.24, 0.28, 1.03)], 0.015, dark)
    model.box((0.26, 0.14, 0.05), (-0.27, 0, 0.95), dark, 0.015)
    return model
