"""The furniture and signs of a barber's trade."""

import numpy as np

from blender_scenes.building import frame
from blender_scenes.indoors.decor import framed
from blender_scenes.indoors.fittings import brass
from blender_scenes.materials import BLACK, WHITE, Material, gloss, glow, matte, pick, polished, slate
from blender_scenes.model import Model, circle

COUNTER_HEIGHT = 0.9
GOLD = "#e2c27a"
_HAIR = ("#241c18", "#4a3020", "#8a5a2c", "#8d8a86")
_WHISKER = np.array([(0, -0.1), (0.3, -0.24), (0.62, -0.22), (0.9, -0.04), (1, 0.24), (0.8, 0.06), (0.58, 0.06),
                     (0.3, 0.24), (0.12, 0.24), (0, 0.14)])  # fmt: skip


def barber_chair(leather: Material, towel: bool) -> Model:
    """On a hydraulic pedestal, with a headrest and a footplate. The customer faces −y."""
    model, chrome, enamel = Model("chair"), polished(), gloss(WHITE, 0.22)
    model.lathe([(0.34, 0), (0.34, 0.025), (0.31, 0.04)], (0, 0, 0), chrome, 32)
    model.lathe([(0.31, 0.04), (0.24, 0.08), (0.14, 0.14), (0.1, 0.26), (0.12, 0.3)], (0, 0, 0), enamel, 32)
    model.lathe([(0.07, 0.3), (0.07, 0.4), (0.2, 0.47)], (0, 0, 0), chrome)
    model.tube([(0.1, 0, 0.34), (0.37, 0.05, 0.36), (0.39, 0.2, 0.7)], 0.012, chrome)
    model.box((0.6, 0.56, 0.06), (0, 0, 0.49), chrome, 0.012, 0.06)
    model.cushion((0.54, 0.56, 0.14), (0, -0.01, 0.58), leather)
    with model.moved((0, 0.27, 0.62), (-14, 0, 0)):
        model.cushion((0.56, 0.07, 0.56), (0, 0.04, 0.28), leather, 0.03)
        for x in np.linspace(-0.2, 0.2, 5):
            model.cushion((0.105, 0.1, 0.52), (x, -0.015, 0.28), leather, 0.04)
        model.tube([(-0.29, 0.04, -0.1), (-0.29, 0.04, 0.57), (0.29, 0.04, 0.57), (0.29, 0.04, -0.1)], 0.016, chrome)
        model.box((0.05, 0.014, 0.36), (0, 0.085, 0.55), chrome)
        model.cushion((0.27, 0.11, 0.14), (0, 0.025, 0.73), leather, 0.055)
    for x in (-0.33, 0.33):
        model.tube([(x, -0.24, 0.48), (x, -0.29, 0.77), (x, 0.3, 0.77), (x, 0.24, 0.48)], 0.022, enamel, 0.08)
        model.tube([(x, -0.22, 0.5), (x, 0, 0.75), (x, 0.22, 0.5)], 0.01, chrome, 0.1)
        model.cushion((0.11, 0.5, 0.06), (x, -0.02, 0.81), leather)
        model.tube([(x * 0.62, -0.26, 0.49), (x * 0.62, -0.46, 0.17), (x * 0.62, -0.72, 0.23)], 0.016, chrome)
    with model.moved((0, -0.37, 0.37), (-32, 0, 0)):
        model.cushion((0.4, 0.06, 0.24), (0, 0, 0), leather)
    for step in np.linspace(0, 1, 6):
        model.box((0.42, 0.03, 0.014), (0, -0.5 - 0.21 * step, 0.19 + 0.05 * step), chrome)
    if towel:
        model.cushion((0.135, 0.22, 0.2), (0.33, -0.02, 0.75), matte(WHITE), 0.03)
    return model


def barber_pole() -> Model:
    """On two brackets, for a wall."""
    model, chrome, steps = Model("sign"), polished(), 25
    with model.moved((0, -0.22, 0)):
        for stripe, colour in enumerate(("#d0221c", WHITE, "#1f4aa8", WHITE)):
            z, edge = np.meshgrid(np.linspace(-0.45, 0.45, steps), stripe + np.linspace(0, 1, 5), indexing="ij")
            angle = edge * np.pi / 2 + 13 * z
            points = np.stack([0.12 * np.cos(angle), 0.12 * np.sin(angle), z], axis=-1).reshape(-1, 3)
            quads = [(i, i + 1, i + 6, i + 5) for i in range(5 * (steps - 1)) if i % 5 != 4]
            model.mesh(points, quads, glow(colour, 0.8))
        for roll in (0, 180):
            with model.moved(turn=(0, roll, 0)):
                model.lathe([(0.14, 0.44), (0.145, 0.5), (0.11, 0.56), (0.04, 0.6)], (0, 0, 0), chrome)
                model.box((0.06, 0.2, 0.04), (0, 0.12, 0.49), chrome)
        model.ball(0.1, (0, 0, 0.68), glow("#fff4e0", 1.4))
    return model


def basin() -> Model:
    """A bowl and its tap, standing on a counter."""
    model = Model("sink")
    bowl = [(0.1, 0), (0.17, 0.04), (0.2, 0.12), (0.185, 0.12), (0.15, 0.05), (0.03, 0.025)]
    model.lathe(bowl, (0, 0, 0), gloss(WHITE, 0.22), 28)
    model.tube([(0, 0.215, 0), (0, 0.215, 0.27), (0, 0.07, 0.27), (0, 0.07, 0.2)], 0.012, polished(), 0.03)
    return model


def towels(count: int) -> Model:
    model = Model("clutter")
    for layer in range(count):
        model.cushion((0.26, 0.2, 0.045), (0.006 * (-1) ** layer, 0, 0.022 + 0.043 * layer), matte(WHITE))
    return model


def tools() -> Model:
    """Scissors, a comb, a shaving brush and a jar of blue disinfectant, on a mat."""
    model = Model("clutter")
    model.box((0.36, 0.22, 0.006), (0, 0, 0.003), matte(BLACK), 0.002, 0.02)
    with model.moved((-0.08, 0, 0.008), (-90, 0, 15)):
        _scissors(model, 0.09, polished())
    model.box((0.03, 0.17, 0.004), (0.04, 0, 0.008), gloss("#c98a3a"), 0)
    model.lathe([(0.02, 0), (0.014, 0.03), (0.02, 0.05)], (0.12, -0.04, 0.006), gloss(WHITE), 10)
    model.lathe([(0.016, 0.05), (0.03, 0.09), (0.018, 0.11)], (0.12, -0.04, 0.006), matte("#a08a68"), 10)
    model.lathe([(0.045, 0), (0.045, 0.2)], (0.13, 0.16, 0), gloss("#1c7fd0", 0.22))
    model.lathe([(0.048, 0.2), (0.045, 0.22), (0.01, 0.235), (0.012, 0.26)], (0.13, 0.16, 0), polished())
    return model


def _scissors(model: Model, size: float, material: Material) -> None:
    """Open and pointing up, about the origin."""
    blade = size * np.array([(-0.04, -0.5), (0.04, -0.5), (0.09, 0.1), (0, 1), (-0.07, 0.1)])
    ring = size * np.array([(0.2 * x, 0, 0.22 * z - 0.7) for x, z in [*circle(12), (1, 0)]])
    for side in (-1, 1):
        with model.moved((0, side * 0.0004, 0), (0, 24 * side, 0)):
            model.patch(blade, 0, material)
            model.tube(ring, size * 0.04, material, size * 0.03)


def _moustache(model: Model, size: float, y: float, z: float, material: Material) -> None:
    for side in (-1, 1):
        model.patch((_WHISKER * (side * size, size) + (0, z))[::side], y, material)


def shop_sign(colour: str, year: int) -> Model:
    model, gold = Model("sign"), matte(GOLD)
    model.box((3.5, 0.03, 0.9), (0, -0.015, 0), matte(colour))
    with model.moved((0, -0.025, 0)):
        frame(model, 3.54, 0.94, 0.035, 0.05, brass())
    model.text("BARBER SHOP", 0.4, (0, -0.032, 0.0), matte(WHITE))
    model.text(f"CUTS & SHAVES SINCE {year}", 0.16, (0, -0.032, -0.28), gold)
    for side in (-1, 1):
        with model.moved((side * 1.48, -0.04, 0)):
            _scissors(model, 0.32, gold)
    return model


def price_list(rng: np.random.Generator, timber: Material) -> Model:
    model, chalk, price = Model("board"), matte("#e4e6df"), rng.integers(18, 30)
    model.box((1.06, 0.02, 1.26), (0, -0.01, 0), slate("#26292b"), 0)
    with model.moved((0, -0.02, 0)):
        frame(model, 1.14, 1.34, 0.06, 0.04, timber)
    _moustache(model, 0.28, -0.022, 0.44, matte(GOLD))
    for row, (service, share) in enumerate((("Haircut", 1), ("Shave", 0.8), ("Beard", 0.5), ("Fade", 1.2))):
        model.text(service, 0.17, (-0.44, -0.022, 0.14 - 0.21 * row), chalk, "LEFT")
        model.text(str(round(price * share)), 0.17, (0.44, -0.022, 0.14 - 0.21 * row), matte(GOLD), "RIGHT")
    return model


def style_poster(rng: np.random.Generator) -> Model:
    """A faceless head that shows off a haircut and whiskers."""
    model, hair = framed(0.56, 0.72, gloss(BLACK)), matte(pick(rng, _HAIR))
    skin, oval = matte(pick(rng, ("#e2b896", "#c9956c", "#9a6846"))), circle(24) * (0.105, 0.14)
    model.card((0.42, 0.58), (0, -0.02, 0), matte(pick(rng, ("#c9b994", "#9db4b0", "#c99a7a"))))
    model.card((0.1, 0.14), (0, -0.0203, -0.13), skin)
    shoulders = [(-0.2, -0.29), (0.2, -0.29), (0.18, -0.2), (0.06, -0.15), (0, -0.21), (-0.06, -0.15), (-0.18, -0.2)]
    model.patch(shoulders, -0.0206, matte(pick(rng, ("#28466b", "#3a3a40", WHITE))))
    model.patch(oval + np.array([0, 0.02]), -0.0209, skin)
    quiff = oval[:13] * (1.1, rng.uniform(1.05, 1.4)) + (0, 0.04)
    quiff[:, 0] += rng.uniform(-0.3, 0.3) * (quiff[:, 1] - 0.04)
    model.patch([*quiff, (-0.095, 0.02), (-0.075, 0.1), (0.075, 0.11), (0.095, 0.02)], -0.0212, hair)
    if rng.random() < 0.5:
        model.patch([*oval[12:] * (1.02, 1.25), (0.105, 0), (0.04, -0.085), (-0.04, -0.085)], -0.0212, hair)
    _moustache(model, 0.075, -0.0215, -0.04, hair)
    return model


def clippings(rng: np.random.Generator) -> Model:
    model, hair = Model("clutter"), matte(pick(rng, _HAIR))
    for index, (x, y) in enumerate(rng.normal(0, 0.25, (90, 2))):
        with model.moved((x, y, 0.001 + 2e-5 * index), (-90, 0, rng.uniform(0, 360))):
            model.patch([(-0.025, 0), (0, 0.004), (0.025, 0), (0, 0.014)], 0, hair)
    return model


def broom(timber: Material) -> Model:
    """Leaning on a wall."""
    model = Model("clutter")
    with model.moved((0, -0.25, 0), (-9, 0, 0)):
        model.box((0.34, 0.06, 0.08), (0, 0, 0.04), matte("#b89a5a"), 0.01)
        model.box((0.32, 0.05, 0.03), (0, 0, 0.095), timber)
        model.tube([(0, 0, 0.1), (0, 0, 1.45)], 0.013, timber)
    return model


def ceiling_fan(timber: Material) -> Model:
    model = Model("device")
    motor = [(0.04, -0.42), (0.11, -0.38), (0.11, -0.29), (0.015, -0.26), (0.015, -0.05), (0.07, 0)]
    model.lathe(motor, (0, 0, 0), brass())
    for blade in range(5):
        with model.moved((0, 0, -0.33), (10, 0, 72 * blade)):
            model.box((0.5, 0.13, 0.01), (0.42, 0, 0), timber, 0.003, 0.05)
            model.box((0.14, 0.035, 0.016), (0.15, 0, 0), brass())
    return model
