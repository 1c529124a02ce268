"""The front end's two uses of the bundle adjuster: one frame's pose, and keyframes with their points."""

import numpy as np

from baselines.photo_slam.sparse_map import NONE, Frame, SparseMap
from cubesplat.geometry import invert, normalise, orthonormalise, transform_points
from cubesplat.slam.bundle import Points, Sightings, adjust

POSE_ROUNDS = (4, 2, 2)  # iterations; outliers are chosen again after each round
FARTHEST = 1e3  # times the median range: a point beyond it has run off


def adjust_pose(sparse: SparseMap, frame: Frame) -> int:
    """Fit the frame's pose to its matches, and drop those that disagree. Returns how many are left."""
    matched, positions = frame.matched, sparse.positions(frame.seen)
    if len(matched) < 6:
        return 0
    poses = np.stack([frame.camera_from_world] * 2)  # the first stays, and hosts the points
    local, gauges = transform_points(poses[0], positions), frame.features.gauges(matched)
    points = Points(np.zeros(len(local), int), normalise(local), 1 / np.linalg.norm(local, axis=1))
    fits = np.ones(len(matched), bool)
    for iterations in POSE_ROUNDS:
        sightings = Sightings(np.flatnonzero(fits), np.ones(fits.sum(), int), gauges[fits])
        poses = adjust(poses, np.array([1]), points, sightings, iterations, move_points=False).camera_from_world
        fits = frame.features.fit(matched, poses[1], positions)
    frame.camera_from_world = orthonormalise(poses[1])
    frame.points[matched[~fits]] = NONE
    return int(fits.sum())


def adjust_map(sparse: SparseMap, window: list[Frame], iterations: int) -> None:
    """Move the window's keyframes and their points, held by the others that see them, and drop bad sightings."""
    numbers = sparse.points_of(window)
    seen = sparse.sightings(numbers)
    # The oldest always stays: it holds the gauge where nothing outside the window does.
    free = np.array([i for i, (keyframe, _, _) in enumerate(seen) if i and keyframe in window], int)
    if not len(free):
        return
    poses = np.array([keyframe.camera_from_world for keyframe, _, _ in seen])
    hosts = np.searchsorted([keyframe.index for keyframe, _, _ in seen], sparse.points["host"][numbers])
    local = _each_transformed(poses[hosts], sparse.positions(numbers))
    sightings = Sightings(
        np.concatenate([places for _, _, places in seen]),
        np.repeat(np.arange(len(seen)), [len(places) for _, _, places in seen]),
        np.concatenate([keyframe.features.gauges(keypoints) for keyframe, keypoints, _ in seen]),
    )
    points = Points(hosts, normalise(local), 1 / np.linalg.norm(local, axis=1))
    poses, inverse_ranges, bearings = adjust(poses, free, points, sightings, iterations, move_bearings=True)

    sound = inverse_ranges > abs(np.median(inverse_ranges)) / FARTHEST
    positions = _each_transformed(invert(poses)[hosts], bearings / np.where(sound, inverse_ranges, 1)[:, None])
    sparse.points["position"][numbers] = positions
    for (keyframe, keypoints, places), pose in zip(seen, poses, strict=True):
        keyframe.camera_from_world = pose
        fits = sound[places] & keyframe.features.fit(keypoints, pose, positions[places])
        keyframe.points[keypoints[~fits]] = NONE
    sparse.refresh(numbers)


def _each_transformed(transforms: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.einsum("nij,nj->ni", transforms[:, :3, :3], points) + transforms[:, :3, 3]
