"""Optical flow from range and poses. Occlusion is found by looking for each point from the next pose."""

from typing import TYPE_CHECKING

import numpy as np

from cubesplat.cameras.equirect import Equirect
from cubesplat.geometry import normalise
from synpano.frame import HIDDEN, OUT_OF_VIEW, VISIBLE
from synpano.settings import Camera

if TYPE_CHECKING:
    from synpano.mesh import Mesh

_SLACK = 1e-3  # a surface hides a point only if it is nearer by this share of the range


def optical_flow(
    camera: Camera, rays: np.ndarray, mask: np.ndarray, ranges: np.ndarray, poses: np.ndarray, mesh: "Mesh"
) -> tuple[np.ndarray, np.ndarray]:
    """Frame's `flow` and `occlusion`, from the first of two world-from-camera `poses` to the second."""
    (rotation, next_rotation), (centre, next_centre) = poses[:, :3, :3], poses[:, :3, 3]
    directions, distance = rays[mask] @ rotation.T, ranges[mask][:, None]
    offsets = np.where(distance > 0, centre - next_centre + directions * distance, directions)  # the sky only turns
    steps = camera.project(offsets @ next_rotation) - (np.argwhere(mask)[:, ::-1] + 0.5)
    if isinstance(camera, Equirect):
        steps[:, 0] -= camera.width * np.round(steps[:, 0] / camera.width)  # the short way round

    expected = np.where(distance[:, 0] > 0, np.linalg.norm(offsets, axis=1), np.inf)
    hidden = mesh.cast(next_centre, normalise(offsets))[0] < (1 - _SLACK) * expected
    flow, occlusion = np.zeros((*mask.shape, 2), np.float32), np.full(mask.shape, OUT_OF_VIEW, np.uint8)
    flow[mask] = np.nan_to_num(steps)
    occlusion[mask] = np.select([np.isnan(steps[:, 0]), hidden], [OUT_OF_VIEW, HIDDEN], VISIBLE)
    return flow, occlusion
