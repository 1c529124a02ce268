"""A frame's pose: a first guess from the last frame, a keyframe or anywhere, then a fit to the local map."""

from collections import Counter

import numpy as np

from baselines.photo_slam.adjustment import POSE_ROUNDS, adjust_pose
from baselines.photo_slam.matching import LOOSE, match, turning_together, windows
from baselines.photo_slam.places import candidates, recognised
from baselines.photo_slam.sparse_map import NONE, Frame, SparseMap
from cubesplat.geometry import interpolate, transform_points
from cubesplat.slam.resection import resect

LEAST_INLIERS, LEAST_RELOCALISED = 30, 50
LOCAL_KEYFRAMES = 80
KEYFRAME_SHARE = 0.9


class Tracker:
    def __init__(self, sparse: SparseMap, last: Frame, rng: np.random.Generator, counts: Counter[str]) -> None:
        """Go on from the keyframe `last`, forwards or backwards in time."""
        self._map, self._last, self._rng, self._counts = sparse, last, rng, counts
        self._before: int | None = None  # the index of the frame tracked before it

    def __call__(self, frame: Frame) -> bool:
        """Give the frame its pose and matches and tie it to the map, unless it is lost."""
        self._counts.update(tracker_calls=1, tracking_renders=0)
        if any(guess(frame) and self._fit_locally(frame, LEAST_INLIERS) for guess in (self._follow, self._recognise)):
            self._before = self._last.index
        elif self._relocalise(frame):
            self._before = None
        else:
            return False
        self._last = frame
        return True

    def wants_keyframe(self, frame: Frame) -> bool:
        """Whether the frame tracks clearly fewer points than its reference keyframe holds well."""
        reference, _ = self._map.ties[frame.index]
        well_seen = self._map.points["sightings"][reference.seen] >= min(len(self._map.keyframes), 3)
        return len(frame.seen) < KEYFRAME_SHARE * well_seen.sum()

    def _adjust(self, frame: Frame) -> int:
        self._counts.update(tracking_iterations=sum(POSE_ROUNDS))
        return adjust_pose(self._map, frame)

    def _follow(self, frame: Frame) -> bool:
        """Look for the last frame's points where constant velocity puts them."""
        last, pose = self._last, self._map.pose(self._last.index)
        if self._before is not None and abs(frame.index - last.index) <= 4:
            fraction = (frame.index - self._before) / (last.index - self._before)
            pose = interpolate(self._map.pose(self._before), pose, fraction)
        chosen = last.matched[self._map.points["sightings"][last.seen] > 0]
        points = last.points[chosen]
        pixels = frame.features.project(transform_points(pose, self._map.positions(points)))
        for radius in (15, 30):
            gates = windows(pixels, radius * last.features.sigmas[chosen], last.features.levels[chosen])
            matches = match(self._map.points["descriptor"][points], gates, frame.features, LOOSE)
            queries, keypoints = turning_together(matches, last.features.angles[chosen], frame.features)
            if len(queries) >= 20:
                frame.camera_from_world, frame.points[keypoints] = pose, points[queries]
                return self._adjust(frame) >= 10
        return False

    def _recognise(self, frame: Frame) -> bool:
        """Match the last frame's keyframe by looks alone, and start from the last pose."""
        frame.points = recognised(frame, self._map.ties[self._last.index][0])
        frame.camera_from_world = self._map.pose(self._last.index)
        return len(frame.seen) >= 15 and self._adjust(frame) >= 10

    def _relocalise(self, frame: Frame) -> bool:
        features = frame.features
        for keyframe in candidates(self._map, frame, self._map.keyframes, 5):
            frame.points = recognised(frame, keyframe)
            if len(matched := frame.matched) < 15:
                continue
            tolerance = 3 * features.sigmas[matched] / features.focal
            if found := resect(features.bearings[matched], self._map.positions(frame.seen), tolerance, self._rng):
                frame.camera_from_world, frame.points[matched[~found.inliers]] = found.camera_from_world, NONE
                if self._adjust(frame) >= 10 and self._fit_locally(frame, LEAST_RELOCALISED, radius=10):
                    return True
        return False

    def _fit_locally(self, frame: Frame, least: int, radius: float = 3) -> bool:
        """Add the points of every keyframe that shares any with the frame, and fit the pose again."""
        sparse, known = self._map, frame.seen
        local = sparse.points_of(sparse.seeing(known)[:LOCAL_KEYFRAMES])
        expected = add_matches(sparse, local, frame, radius, LOOSE)
        if self._adjust(frame) < least:
            return False
        if not frame.held_out:  # these tallies decide which points stay
            sparse.points["expected"][np.concatenate([known, expected])] += 1
            sparse.points["found"][frame.seen] += 1
        sparse.tie(frame.index, frame.camera_from_world, sparse.seeing(frame.seen)[0])
        return True


def add_matches(sparse: SparseMap, points: np.ndarray, frame: Frame, radius: float, limit: int) -> np.ndarray:
    """Give the frame's free keypoints those of `points` that project near them. Returns the ones looked for."""
    points, gates = sparse.in_view(points[~np.isin(points, frame.points, kind="table")], frame, radius)
    descriptors = sparse.points["descriptor"][points]
    queries, keypoints = match(descriptors, gates, frame.features, limit, 0.8, frame.points == NONE)
    frame.points[keypoints] = points[queries]
    return points
