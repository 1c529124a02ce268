"""A camera's pose from unit bearings, anywhere on the sphere, and the points that they show."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from cubesplat.geometry import normalise, rigid, transform_points
from cubesplat.slam.bundle import Points, Sightings, adjust, round_gauges
from cubesplat.slam.ransac import ransac

SIGMAS = 4  # in a tolerance


class Resection(NamedTuple):
    camera_from_world: np.ndarray  # [4, 4]
    inliers: np.ndarray  # bool [N]


def resect(
    bearings: np.ndarray,  # [N, 3]
    points: np.ndarray,  # [N, 3], in the world
    tolerance: float | np.ndarray,  # radians, for all or for each
    rng: np.random.Generator,
    trials: int = 300,
) -> Resection | None:
    """P3P in RANSAC, then refined. None if no pose fits four points; the caller judges whether enough fit."""
    pose = ransac(
        lambda sample: _three_point(bearings[sample], points[sample]),
        lambda pose: bearing_errors(pose, bearings, points) / tolerance,
        len(points),
        3,
        rng,
        trials,
    )
    return None if pose is None else refine_pose(pose, bearings, points, tolerance)


def refine_pose(
    camera_from_world: np.ndarray, bearings: np.ndarray, points: np.ndarray, tolerance: float | np.ndarray
) -> Resection:
    """Fit a pose to the points that it already shows within `tolerance`, and choose those again."""
    gauges = round_gauges(bearings, 1 / SIGMAS) / np.reshape(tolerance, (-1, 1, 1))
    inliers = bearing_errors(camera_from_world, bearings, points) < tolerance
    for _ in range(2):
        if not (count := int(inliers.sum())):
            break
        local, first = transform_points(camera_from_world, points[inliers]), np.zeros(count, int)
        rays = Points(first, normalise(local), 1 / np.linalg.norm(local, axis=1))
        seen = Sightings(np.arange(count), first + 1, gauges[inliers])
        moved = adjust(np.stack([camera_from_world] * 2), np.array([1]), rays, seen, 3, move_points=False)
        camera_from_world = moved.camera_from_world[1]
        inliers = bearing_errors(camera_from_world, bearings, points) < tolerance
    return Resection(camera_from_world, inliers)


def bearing_errors(camera_from_world: np.ndarray, bearings: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The chord from each bearing to where its point appears: radians, while small."""
    local = transform_points(camera_from_world, points)
    cosines = np.einsum("ni,ni->n", local, bearings) / np.sqrt(np.einsum("ni,ni->n", local, local) + 1e-30)
    return np.sqrt(np.abs(2 - 2 * cosines))


def _three_point(bearings: np.ndarray, points: np.ndarray) -> Iterator[np.ndarray]:
    """OpenCV's solver needs a pinhole. One that faces the plane through the bearings' tips sees all three."""
    _, spreads, pinhole_from_camera = np.linalg.svd(bearings[1:] - bearings[0])
    if abs(ahead := pinhole_from_camera[2] @ bearings[0]) * spreads[1] < 1e-9:
        return
    pinhole_from_camera[2] *= np.sign(ahead)
    pinhole_from_camera[0] *= np.linalg.det(pinhole_from_camera)
    rays = bearings @ pinhole_from_camera.T
    image = rays[:, :2] / rays[:, 2:]
    _, turns, shifts = cv2.solveP3P(points.astype(float), image, np.eye(3), np.zeros(4), cv2.SOLVEPNP_AP3P)
    for turn, shift in zip(turns, shifts, strict=True):
        yield rigid(pinhole_from_camera.T @ cv2.Rodrigues(turn)[0], shift[:, 0] @ pinhole_from_camera)
