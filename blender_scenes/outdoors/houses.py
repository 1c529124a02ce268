"""Whole houses: four faces under a flat or a pitched roof."""

from collections.abc import Callable

import numpy as np

from blender_scenes.materials import matte
from blender_scenes.model import Model, Vector
from blender_scenes.outdoors.facades import Style, casement, doorway, upper_storeys, window_row
from blender_scenes.outdoors.shapes import Assembly, about, beside, block, face, panel, rod
from blender_scenes.outdoors.surfaces import courses

GroundStorey = Callable[[Assembly, np.random.Generator, Style, float], None]
_OVERHANG = 0.45


def build_house(
    rng: np.random.Generator,
    style: Style,
    size: tuple[float, float],
    at: Vector,
    yaw: float,
    ground: GroundStorey = doorway,
    windowed_sides: bool = False,
) -> None:
    """Put up a house of (width, depth), with the middle of its front at `at`."""
    width, depth = size
    front, shell = Assembly(), Assembly()
    ground(front, rng, style, width)
    upper_storeys(front, rng, style, width)
    downpipe = [(width / 2 - 0.14, -0.1, z) for z in (0, style.height)]
    rod(front["building"], downpipe, 0.045, matte("#4a4c4e"))
    front.place(at, yaw)

    for turn, length, out in ((90, depth, width), (180, width, depth), (270, depth, width)):
        if windowed_sides and turn != 180:
            side = Assembly()
            window_row(side, rng, style, length)
            upper_storeys(side, rng, style, length)
            side.place(beside(at, yaw, beside((0, depth / 2, 0), turn, (0, -out / 2, 0))), yaw + turn)
        else:
            with shell["building"].moved(turn=(0, 0, turn + 90 * style.gable_to_front)):
                panel(shell["building"], about(0, length), -out / 2, (0, style.height), style.wall)
    length, span = (depth, width) if style.gable_to_front else size
    (pitched_roof if style.roof else _flat_roof)(shell, rng, style, length, span)
    shell.place(beside(at, yaw, (0, depth / 2, 0)), yaw - 90 * style.gable_to_front)


def _flat_roof(parts: Assembly, rng: np.random.Generator, style: Style, length: float, span: float) -> None:
    roof, z = parts["roof"], style.height + rng.uniform(0, 0.02)  # so that neighbours' cornices never coincide
    for out, zs in ((0.2, (z - 0.2, z + 0.1)), (0.7, (z + 0.1, z + 0.3))):
        block(roof, about(0, length + out / 4), about(0, span + out), zs, style.trim)
    block(roof, about(0, length - 0.02), about(0, span - 0.02), (z + 0.3, z + 0.9), style.wall)
    for x in np.arange(0.3 - length / 2, length / 2, 0.8):
        block(roof, about(x, 0.16), (-span / 2 - 0.28, -span / 2), (z - 0.22, z + 0.09), style.trim)
    _chimney(roof, rng.uniform(-0.4, 0.4) * length, 1.5 - span / 2, (z, z + 2.4))


def pitched_roof(parts: Assembly, rng: np.random.Generator, style: Style, length: float, span: float) -> None:
    """A roof about the origin with its ridge along x, and the gables under it."""
    roof, wall, slope = parts["roof"], parts["building"], np.tan(np.radians(style.pitch))
    eaves, ridge, end = style.height, style.height + slope * span / 2, length / 2 + rng.uniform(0.2, 0.3)
    y, z = span / 2 + _OVERHANG, eaves - slope * _OVERHANG + 0.1
    section = [(-y, z), (0, ridge + 0.1), (y, z), (y, z + 0.16), (0, ridge + 0.3), (-y, z + 0.16)]
    roof.loft([[(x, *point) for point in section] for x in (-end, end)], style.roof)
    rod(roof, [(-end, 0, ridge + 0.29), (end, 0, ridge + 0.29)], 0.11, style.roof)
    for side in (-1, 1):
        rod(roof, [(-end, side * y, z + 0.02), (end, side * y, z + 0.02)], 0.07, matte("#4a4c4e"))
        for x in (-end, end):
            rod(roof, [(x, side * y, z + 0.03), (x, 0, ridge + 0.15)], 0.11, style.timber or style.trim, 4)
    for turn in (90, 270):
        with wall.moved(turn=(0, 0, turn)), parts["window"].moved(turn=(0, 0, turn)):
            outline = [(-span / 2, eaves), (span / 2, eaves), (span / 2, eaves + 0.12), (0, ridge + 0.12)]
            face(wall, [(x, -length / 2, up) for x, up in (*outline, (-span / 2, eaves + 0.12))], style.wall)
            if ridge - eaves > 2.2:
                casement(parts["window"], rng, about(0, 0.8), (eaves + 0.5, eaves + 1.45), -length / 2 - 0.01)
            if style.timber:
                for x in (-0.5, 0.5, -span / 4 - 0.2, span / 4 + 0.2):
                    top = ridge - slope * abs(x)
                    block(wall, about(x, 0.14), about(-length / 2, 0.07), (eaves, top), style.timber)
                block(
                    wall,
                    about(0, span - 3.1 / slope),
                    about(-length / 2, 0.06),
                    about(eaves + 1.55, 0.15),
                    style.timber,
                )
    _chimney(roof, rng.choice((-0.3, 0.3)) * length, -0.5, (ridge - 1, ridge + 1.0))


def _chimney(model: Model, x: float, y: float, zs: tuple[float, float]) -> None:
    block(model, about(x, 0.9), about(y, 0.55), zs, courses("#a8644a", "#874c3a", "#a9a294", 0.24, 0.085))
    block(model, about(x, 1.02), about(y, 0.67), about(zs[1], 0.1), matte("#9a968c"))
    for pot in (x - 0.22, x + 0.22):
        rod(model, [(pot, y, zs[1]), (pot, y, zs[1] + 0.45)], (0.13, 0.1), matte("#b2643f"))
