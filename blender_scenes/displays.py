"""Boards, posters and pictures. Each hangs by its centre, with its back at y = 0."""

from string import ascii_uppercase

import numpy as np

from blender_scenes.building import frame
from blender_scenes.materials import BLACK, BRIGHT, WHITE, Material, continents, gloss, matte, metal, pick, slate
from blender_scenes.model import Model, Points, circle

_TRIPLES = ((3, 4, 5), (6, 8, 10), (5, 12, 13), (8, 15, 17), (9, 12, 15))


def _stroke(model: Model, points: Points, y: float, material: Material, width: float = 0.012) -> None:
    """A drawn line through (x, z) points. Each piece lies a hair before the last, so that none coincide."""
    line = np.asarray(points, float)
    for piece, (start, run) in enumerate(zip(line, np.diff(line, axis=0), strict=False)):
        across = np.array([-run[1], run[0]]) * width / 2 / np.linalg.norm(run)
        corners = [start - across, start + run - across, start + run + across, start + across]
        model.patch(corners, y - piece * 1e-5, material)


def chalkboard(rng: np.random.Generator, colour: str, timber: Material) -> Model:
    """A geometry lesson on a 4 m board, with chalk on the ledge."""
    model, chalk, yellow, y = Model("board"), matte("#e4e6df"), matte("#e6d77e"), -0.022
    model.box((3.96, 0.02, 1.26), (0, -0.01, 0), slate(colour), 0)
    with model.moved((0, -0.02, 0)):
        frame(model, 4.04, 1.34, 0.05, 0.04, timber)
    model.box((4.04, 0.11, 0.022), (0, -0.055, -0.68), timber)
    model.box((0.14, 0.055, 0.035), (rng.uniform(0.5, 1.7), -0.075, -0.652), matte("#3d5ca8"))
    for x in rng.uniform(-1.8, 0.2, 4):
        model.tube([(x, -0.07, -0.663), (x + 0.08, -0.085, -0.663)], 0.006, chalk)

    a, b, c = _TRIPLES[rng.integers(len(_TRIPLES))]
    model.text("Right triangles", 0.19, (-1.85, y, 0.39), chalk, "LEFT")
    _stroke(model, [(-1.86, 0.32), (-0.62, 0.33)], y, yellow)
    _stroke(model, [(-1.7, -0.4), (-0.9, -0.4), (-1.7, 0.17), (-1.7, -0.4)], y, chalk)
    _stroke(model, [(-1.7, -0.3), (-1.6, -0.3), (-1.6, -0.4)], y - 0.001, chalk)
    for name, x, z in ((a, -1.8, -0.15), (b, -1.3, -0.55), ("c", -1.22, -0.06)):
        model.text(str(name), 0.14, (x, y, z), yellow)
    working = f"a² + b² = c²\n{a * a} + {b * b} = {c * c}\nc = {c}"
    model.text(working, 0.17, (-0.6, y, 0.06), chalk, "LEFT")
    model.text(f"Homework: page {rng.integers(12, 180)}", 0.13, (0.65, y, 0.43), yellow, "LEFT")
    _stroke(model, [(0.8, -0.2), (1.85, -0.2)], y, chalk)
    _stroke(model, [(0.9, -0.52), (0.9, 0.25)], y - 0.001, chalk)
    x = np.linspace(0, 0.9, 30)
    _stroke(
        model, np.stack([x + 0.9, 0.27 * np.sin(x * rng.uniform(6, 10)) - 0.2], axis=1), y - 0.002, matte("#e8a5b4")
    )
    return model


def whiteboard(rng: np.random.Generator) -> Model:
    """The week's timetable on a glossy board."""
    model, y = Model("board"), -0.018
    model.box((1.78, 0.016, 1.08), (0, -0.008, 0), gloss("#f2f3f2", 0.12), 0)
    with model.moved((0, -0.014, 0)):
        frame(model, 1.82, 1.12, 0.028, 0.028, metal())
    _stroke(model, [(-0.82, 0.33), (0.82, 0.33)], y, matte(BLACK), 0.008)
    for column, day in enumerate(("Mon", "Tue", "Wed", "Thu", "Fri")):
        x = 0.33 * (column - 2)
        model.text(day, 0.12, (x, y, 0.38), matte("#28466b"))
        for row, subject in enumerate(rng.permutation(["Maths", "Art", "Music", "Sport", "French", "History"])[:4]):
            model.text(str(subject), 0.08, (x, y, 0.17 - 0.18 * row), matte(pick(rng, ("#b5352c", "#2f6d48", BLACK))))
    return model


def _sheet(width: float, height: float, colour: str, title: str, ink: str) -> Model:
    model = Model("picture")
    model.box((width, 0.004, height), (0, -0.002, 0), matte(colour), 0)
    model.text(title, 0.095, (0, -0.005, height / 2 - 0.125), matte(ink))
    return model


def periodic_table() -> Model:
    model = _sheet(1.4, 0.9, WHITE, "The elements", BLACK)
    for row, (left, right) in enumerate(((1, 1), (2, 6), (2, 6), (9, 9), (9, 9), (9, 9), (9, 9))):
        for column in (*range(left), *range(18 - right, 18)):
            family = int(np.searchsorted([1, 2, 12, 12 + row, 17], column, side="right"))
            model.card((0.062, 0.062), (0.071 * (column - 8.5), -0.005, 0.24 - 0.071 * row), matte(BRIGHT[family]))
    for row, column in np.ndindex(2, 14):
        model.card((0.062, 0.062), (0.071 * (column - 5.5), -0.005, -0.29 - 0.071 * row), matte(BRIGHT[6 + row]))
    return model


def planets_poster() -> Model:
    model = _sheet(1.2, 0.7, "#1f2a4a", "The solar system", WHITE)
    model.disc(0.13, (-0.43, -0.005, -0.05), matte("#f0b93c"))
    radii = (0.014, 0.024, 0.026, 0.019, 0.068, 0.056, 0.037, 0.035)
    colours = ("#a9a39a", "#dcc48f", "#4f8fce", "#c4613c", "#d2a679", "#e0cc96", "#9fd5dc", "#4a6fd0")
    x = -0.27
    for radius, colour in zip(radii, colours, strict=True):
        model.disc(radius, (x + radius, -0.005, -0.05), matte(colour))
        x += 2 * radius + 0.035
    return model


def wall_map() -> Model:
    model = _sheet(1.5, 1.05, "#e8e0c8", "Land and sea", "#28466b")
    model.card((1.4, 0.82), (0, -0.005, -0.07), continents(3.2))
    for z in (-0.53, 0.53):
        model.tube([(-0.79, -0.014, z), (0.79, -0.014, z)], 0.014, gloss("#5b3d26"))
    return model


def bar_chart(rng: np.random.Generator) -> Model:
    model = _sheet(0.66, 0.9, "#f0e9d2", "Books read", BLACK)
    for column, height in enumerate(rng.uniform(0.12, 0.6, 6)):
        model.card((0.07, height), (0.095 * (column - 2.5), -0.005, height / 2 - 0.37), matte(BRIGHT[column]))
    return model


def alphabet(length: float) -> Model:
    model, pitch = Model("picture"), length / 26
    for index, letter in enumerate(ascii_uppercase):
        x = pitch * (index - 12.5)
        model.card((pitch * 0.9, 0.26), (x, -0.003, 0), matte(BRIGHT[index % len(BRIGHT)]))
        model.text(letter, 0.21, (x, -0.004, -0.07), matte(WHITE))
    return model


def _drawing(model: Model, rng: np.random.Generator) -> None:
    """A pupil's page: a house, a flower or some writing."""
    model.card((0.22, 0.3), (0, 0, 0), matte(pick(rng, (WHITE, WHITE, "#efe3a6", "#cfe3ee"))))
    model.disc(0.009, (0, -0.003, 0.135), matte(pick(rng, BRIGHT)))
    subject, crayon = rng.integers(3), matte(pick(rng, BRIGHT))
    if subject == 0:
        model.card((0.11, 0.09), (-0.015, -0.001, -0.07), crayon)
        model.patch([(-0.09, -0.025), (0.06, -0.025), (-0.015, 0.045)], -0.001, matte(BRIGHT[0]))
        model.disc(0.025, (0.065, -0.001, 0.09), matte(BRIGHT[2]))
    elif subject == 1:
        model.card((0.01, 0.13), (0, -0.0005, -0.065), matte(BRIGHT[3]))
        for x, z in 0.05 * circle(6):
            model.disc(0.024, (x, -0.001, z + 0.04), crayon)
    else:
        for row, length in enumerate(rng.uniform(0.11, 0.18, 8)):
            model.card((length, 0.007), (length / 2 - 0.09, -0.001, 0.095 - 0.03 * row), matte("#59607a"))


def pinboard(rng: np.random.Generator, columns: int, timber: Material) -> Model:
    model, width = Model("board"), 0.3 * columns + 0.2
    model.box((width - 0.02, 0.016, 1.08), (0, -0.008, 0), matte("#b58a58"), 0)
    with model.moved((0, -0.015, 0)):
        frame(model, width, 1.1, 0.035, 0.03, timber)
    model.text("Our work", 0.14, (0, -0.018, 0.37), matte(WHITE))
    for index, (row, column) in enumerate(np.ndindex(2, columns)):
        if rng.random() < 0.88:
            at = (0.3 * (column - (columns - 1) / 2), -0.018 - index * 1e-4, 0.14 - 0.4 * row + rng.normal(0, 0.015))
            with model.moved(at, (0, rng.normal(0, 4), 0)):
                _drawing(model, rng)
    return model
