"""A map as a sparse cloud: the centres of its solid Gaussians, each with the nearest views that see it."""

from typing import NamedTuple

import numpy as np

from cubesplat.geometry import transform_points
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.gaussians import Gaussians

MAX_POINTS, MAX_VIEWS = 100_000, 4
_SOLID = 0.3  # opacity
_SIZE, _BEHIND = 128, 1.1  # of the depth drawn to find what is hidden, and how far behind it a point may lie


class Sightings(NamedTuple):
    points: np.ndarray  # [N, 3]
    colours: np.ndarray  # uint8 [N, 3]
    views: np.ndarray  # [N, MAX_VIEWS]: two or more indices of views, and −1 in the other places
    pixels: np.ndarray  # [N, MAX_VIEWS, 2]


def find_sightings(gaussians: Gaussians, poses: np.ndarray, valid: np.ndarray, device: str) -> Sightings:
    """`poses` are face_from_world, K to a frame, and `valid` [K, S, S] marks the pixels that count on those faces."""
    solid = np.flatnonzero(gaussians.opacities > _SOLID)
    chosen = Gaussians(gaussians.rows[np.sort(np.random.default_rng(0).permutation(solid)[:MAX_POINTS])])
    points, splats, size = chosen.means.astype(float), create_rasterizer(device, gaussians), valid.shape[1]
    views, ranges = np.full((len(points), MAX_VIEWS), -1, np.int32), np.full((len(points), MAX_VIEWS), np.inf)
    pixels = np.zeros((len(points), MAX_VIEWS, 2))
    for view, pose in enumerate(poses):
        local = transform_points(pose, points)
        ahead = np.flatnonzero(np.maximum(abs(local[:, 0]), abs(local[:, 1])) < 0.999 * local[:, 2])
        local = local[ahead]
        where = (local[:, :2] / local[:, 2:] + 1) / 2  # as shares of the face
        (x, y), (column, row) = (where * size).astype(int).T, (where * _SIZE).astype(int).T
        unhidden = local[:, 2] * splats.render(pose[None], _SIZE, inverse_depth=True).depth[0, row, column] < _BEHIND
        distance, farthest = np.linalg.norm(local, axis=1), ranges[ahead].argmax(axis=1)
        better = unhidden & valid[view % len(valid), y, x] & (distance < ranges[ahead, farthest])
        places = ahead[better], farthest[better]
        views[places], ranges[places], pixels[places] = view, distance[better], where[better] * size
    keep = (views >= 0).sum(axis=1) >= 2
    colours = np.rint(chosen.colours.clip(0, 1) * 255).astype(np.uint8)
    return Sightings(points[keep], colours[keep], views[keep], pixels[keep])
