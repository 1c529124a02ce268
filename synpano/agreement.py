"""How well two frames agree when one's pixels are carried into the other through its range and their poses."""

from typing import NamedTuple

import numpy as np

from cubesplat.geometry import invert, transform_points
from synpano.frame import Frame
from synpano.sampling import sample
from synpano.settings import Camera
from synpano.surface import patches

_POINTS, _LEAST = 6000, 40  # the most points to carry over, and the fewest that count as evidence
_MAX_BEND = 0.005
_IN_FRONT = 0.95  # a surface at less than this share of a point's range hides the point
_NUDGES = 1.5 * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])  # pixels


class Agreement(NamedTuple):
    surface: float  # the median gap between the surfaces as a share of range, in the direction that is worst
    colour: float  # the median difference, in 8-bit levels
    misalignment: float  # the mean difference over the least that a nudge would give: above 1, a nudge does better


def agreement(
    camera: Camera, rays: np.ndarray, frames: tuple[Frame, Frame], world_from_camera: np.ndarray, shiny: list[int]
) -> Agreement | None:
    """None where the two share too little surface to tell. The classes in `shiny` do not show their own colour."""
    (a, b), (world_from_a, world_from_b) = frames, world_from_camera
    seen = np.argwhere(a.range > 0)
    source = tuple(seen[np.random.default_rng(0).permutation(len(seen))[:_POINTS]].T)
    points = transform_points(invert(world_from_b) @ world_from_a, rays[source] * a.range[source][:, None])
    distance, targets = np.linalg.norm(points, axis=1), camera.project(points)
    there = patches(rays, b.range, np.nan_to_num(targets), points / distance[:, None])
    shared = np.isfinite(targets[:, 0]) & (there.bend < _MAX_BEND) & (there.range > _IN_FRONT * distance)
    shared &= a.instance[source] == b.instance[there.pixel]

    # A floor agrees with any slide along it, so surfaces that face each way are judged apart.
    gaps = np.maximum(np.abs(there.range[shared] / distance[shared] - 1) - there.bend[shared], 0)
    facing = np.abs(there.normal[shared] @ world_from_b[:3, :3].T).argmax(axis=1)
    medians = [np.median(gaps[facing == axis]) for axis in range(3) if (facing == axis).sum() >= _LEAST]
    if not medians:
        return None
    matte = shared & ~np.isin(a.semantic[source], shiny)
    return Agreement(float(max(medians)), *_compare(a.undegraded[source][matte], b.undegraded, targets[matte]))


def _compare(colours: np.ndarray, image: np.ndarray, points: np.ndarray) -> tuple[float, float]:
    if len(points) < _LEAST:
        return 0, 1
    differences = np.abs(sample(image.astype(np.float32), points + _NUDGES[:, None]) - colours).mean(axis=-1)
    means = differences.mean(axis=1) + 0.1  # so that two blank pictures agree
    return float(np.median(differences[0])), float(means[0] / means[1:].min())
