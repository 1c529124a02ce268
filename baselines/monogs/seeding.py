"""New Gaussians for a keyframe, on a random few of its pixels at guessed depths."""

import numpy as np

from baselines.splats.growth import on_points
from cubesplat.cameras.rig import Rig
from cubesplat.geometry import invert, transform_points
from cubesplat.splatting.gaussians import Gaussians
from cubesplat.splatting.rasterizer import Rendering

FIRST_DEPTH, FIRST_DEVIATION = 2.0, 0.3  # these set the map's unit
OPAQUE = 0.95
OPACITY = 0.5


def solid_depths(rendering: Rendering) -> np.ndarray:
    """The depths of the opaque pixels; the first guess where there are none."""
    depths = rendering.depth[rendering.opacity > OPAQUE]
    return depths if len(depths) else FIRST_DEPTH + FIRST_DEVIATION * np.array([-1.0, 1.0])


def first_depths(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    return rng.normal(FIRST_DEPTH, FIRST_DEVIATION, shape)


def guessed_depths(rendering: Rendering, rng: np.random.Generator) -> np.ndarray:
    """Near the rendered depth where that is opaque and usual, and more loosely round the median elsewhere."""
    solid, depths = solid_depths(rendering), rendering.depth
    median, deviation = np.median(solid), solid.std()
    trusted = (rendering.opacity > OPAQUE) & (np.abs(depths - median) <= deviation)
    return rng.normal(np.where(trusted, depths, median), np.where(trusted, 0.2, 0.5) * deviation)


def seeds(
    rig: Rig,
    face_from_world: np.ndarray,
    colours: np.ndarray,  # [S, S, 3] from 0 to 1
    depths: np.ndarray,  # [S, S] z; no seed goes where it is not positive
    pixels_per_seed: float,
    rng: np.random.Generator,
) -> Gaussians:
    places = np.argwhere(depths > 0)
    rows, columns = rng.choice(places, int(len(places) / pixels_per_seed), replace=False).T
    if not len(rows):
        return Gaussians.empty()
    z = depths[rows, columns]
    points = rig.unproject(np.column_stack([columns, rows]) + 0.5) * z[:, None]
    spread = np.sqrt(min(0.05, 0.01 * np.median(z)))
    return on_points(transform_points(invert(face_from_world), points), colours[rows, columns], OPACITY, spread)
