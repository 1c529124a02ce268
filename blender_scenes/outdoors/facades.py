"""The faces of a house. Each lies in the plane y = 0, centred on x = 0, and looks towards −y."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from blender_scenes.materials import BLACK, WHITE, Material, gloss, matte, metal, pick
from blender_scenes.model import Model
from blender_scenes.outdoors.plants import flowers
from blender_scenes.outdoors.shapes import Assembly, Span, about, block, panel, rod
from blender_scenes.outdoors.surfaces import courses, pane

REVEAL = 0.16  # how far windows and doors stand back in the wall


@dataclass(frozen=True)
class Style:
    wall: Material
    trim: Material  # sills, lintels and cornices
    accent: str  # the colour of doors and shutters
    roof: Material | None = None  # a flat roof has none
    pitch: float = 40.0
    gable_to_front: bool = False
    storeys: int = 2
    storey: float = 3.0
    ground_storey: float = 3.0
    bay: float = 2.4
    window: tuple[float, float] = (1.05, 1.55)
    shutters: bool = False
    timber: Material | None = None  # of a frame that shows on the upper storeys
    balconies: float = 0.0  # the share of upper windows with a balcony
    flowers: float = 0.0  # the share of windows with a flower box

    @property
    def height(self) -> float:
        return self.ground_storey + (self.storeys - 1) * self.storey

    def bays(self, width: float) -> list[Span]:
        edges = np.linspace(-width / 2, width / 2, max(round(width / self.bay), 1) + 1).tolist()
        return list(pairwise(edges))


def pierced(model: Model, xs: Span, zs: Span, hole_xs: Span, hole_zs: Span, material: Material) -> None:
    """A piece of wall with a rectangular hole and its reveals."""
    rings = ((xs, 0.0, zs), (hole_xs, 0.0, hole_zs), (hole_xs, REVEAL, hole_zs))
    corners = [(x[i], y, z[j]) for x, y, z in rings for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))]
    model.mesh(
        corners, [(r + k, r + (k + 1) % 4, r + 4 + (k + 1) % 4, r + 4 + k) for r in (0, 4) for k in range(4)], material
    )


def casement(model: Model, rng: np.random.Generator, xs: Span, zs: Span, y: float = REVEAL) -> None:
    """A glazed frame. Some have curtains or a blind behind the glass."""
    (left, right), (bottom, top), paint = xs, zs, matte(WHITE)
    panel(model, xs, y, zs, pane())
    cloth, drawn, dressing = pane(pick(rng, ("#a9a498", "#8d8778", "#7d8890"))), rng.uniform(0.15, 0.36), rng.random()
    if dressing < 0.35:
        panel(model, xs, y - 0.004, (top - 1.6 * drawn * (top - bottom), top), cloth)
    elif dressing < 0.7:
        for strip in ((left, left + drawn * (right - left)), (right - drawn * (right - left), right)):
            panel(model, strip, y - 0.004, zs, cloth)
    for x in (left + 0.03, (left + right) / 2, right - 0.03):
        panel(model, about(x, 0.065), y - 0.03, zs, paint)
    for z in (bottom + 0.03, bottom + 0.66 * (top - bottom), top - 0.03):
        panel(model, xs, y - 0.025, about(z, 0.06), paint)


def window_bay(parts: Assembly, rng: np.random.Generator, style: Style, xs: Span, zs: Span) -> None:
    wall, middle, (width, height) = parts["building"], sum(xs) / 2, style.window
    balcony = zs[0] > 0 and rng.random() < style.balconies
    top = zs[0] + 0.88 + height
    hole, bottom = about(middle, width), zs[0] + 0.12 if balcony else top - height
    pierced(wall, xs, zs, hole, (bottom, top), style.wall)
    casement(parts["window"], rng, hole, (bottom, top))
    block(wall, about(middle, width + 0.24), (-0.04, 0.02), (top + 0.005, top + 0.2), style.trim)
    if balcony:
        _balcony(parts, about(middle, width + 0.7), bottom, style.trim)
    else:
        block(wall, about(middle, width + 0.2), (-0.09, 0.1), (bottom - 0.09, bottom + 0.01), style.trim)
    if style.shutters:
        slats = courses(style.accent, style.accent, "#30302c", 40.0, 0.11)
        for side in (-1, 1):
            block(
                parts["window"], about(middle + side * 0.73 * width, 0.44 * width), (-0.06, -0.01), (bottom, top), slats
            )
    if rng.random() < style.flowers:
        y, z = (-0.78, bottom + 0.95) if balcony else (-0.2, bottom)
        block(parts["plant"], hole, about(y, 0.2), (z - 0.18, z), matte("#8a5236"))
        flowers(parts["plant"], rng, np.linspace((hole[0] + 0.1, y, z), (hole[1] - 0.1, y, z), 4), 0.2, 18)


def _balcony(parts: Assembly, xs: Span, z: float, stone: Material) -> None:
    rail, iron = parts["fence"], matte(BLACK)
    block(parts["building"], xs, (-0.7, 0.1), (z - 0.13, z + 0.01), stone)
    block(rail, xs, (-0.69, -0.64), about(z + 0.95, 0.045), iron)
    for x in np.linspace(xs[0] + 0.015, xs[1] - 0.015, 13):
        panel(rail, about(x, 0.028), -0.665, (z, z + 0.95), iron)
    for x in xs:
        for up in (0.3, 0.62, 0.95):
            block(rail, about(x, 0.03), (-0.63, 0), about(z + up, 0.03), iron)


def door_bay(parts: Assembly, style: Style, xs: Span, zs: Span) -> None:
    wall, door, middle, paint = parts["building"], parts["door"], sum(xs) / 2, gloss(style.accent)
    pierced(wall, xs, zs, about(middle, 1.1), (0.1, 2.25), style.wall)
    panel(door, about(middle, 1.1), REVEAL, (0.1, 2.25), paint)
    for side in (-1, 1):
        block(wall, about(middle + side * 0.64, 0.17), (-0.05, 0.02), (0, 2.26), style.trim)
        block(door, about(middle + side * 0.24, 0.32), (REVEAL - 0.03, REVEAL), (0.35, 1.1), paint)
        panel(door, about(middle + side * 0.22, 0.36), REVEAL - 0.005, (1.4, 2.05), pane())
    block(door, about(middle + 0.46, 0.05), (REVEAL - 0.07, REVEAL), (1.1, 1.26), metal("#c8a45c"))
    block(wall, about(middle, 1.65), (-0.16, 0.02), (2.26, 2.44), style.trim)
    block(wall, about(middle, 1.5), (-0.4, REVEAL), (-0.1, 0.13), style.trim)


def window_row(parts: Assembly, rng: np.random.Generator, style: Style, width: float) -> None:
    """A ground storey with windows only."""
    for xs in style.bays(width):
        window_bay(parts, rng, style, xs, (0, style.ground_storey))


def doorway(parts: Assembly, rng: np.random.Generator, style: Style, width: float) -> None:
    """A ground storey with a front door, in the middle if a bay lies there."""
    bays = style.bays(width)
    door_bay(parts, style, bays.pop((len(bays) - rng.integers(2)) // 2), (0, style.ground_storey))
    for xs in bays:
        window_bay(parts, rng, style, xs, (0, style.ground_storey))


def upper_storeys(parts: Assembly, rng: np.random.Generator, style: Style, width: float) -> None:
    for floor in style.ground_storey + style.storey * np.arange(style.storeys - 1):
        for xs in style.bays(width):
            window_bay(parts, rng, style, xs, (floor, floor + style.storey))
        block(
            parts["building"], about(0, width), (-0.06, 0.02), (floor - 0.1, floor + 0.08), style.timber or style.trim
        )
        if style.timber:
            _timber_frame(parts["building"], style, width, (floor, floor + style.storey))


def _timber_frame(wall: Model, style: Style, width: float, zs: Span) -> None:
    for z in (zs[0] + 0.72, zs[1] - 0.1):
        block(wall, about(0, width), (-0.03, 0.02), about(z, 0.15), style.timber)
    for xs in style.bays(width):
        for edge, inwards in zip(xs, (1, -1), strict=True):
            jamb = sum(xs) / 2 - inwards * (style.window[0] / 2 + 0.07)
            block(wall, (edge, edge + inwards * 0.1), (-0.036, 0.02), zs, style.timber)
            block(wall, about(jamb, 0.13), (-0.034, 0.02), zs, style.timber)
            rod(wall, [(edge + inwards * 0.1, 0.03, zs[0]), (jamb, 0.03, zs[1] - 0.1)], 0.08, style.timber, 4)
