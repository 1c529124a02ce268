"""The two-view start: match frames to a reference until a pair of them gives a sound first map."""

from typing import NamedTuple

import cv2
import numpy as np

from baselines.photo_slam.adjustment import adjust_map
from baselines.photo_slam.features import CHI2
from baselines.photo_slam.local_mapping import LEAST_PARALLAX, triangulated
from baselines.photo_slam.matching import TIGHT, Matches, match, turning_together, windows
from baselines.photo_slam.sparse_map import Frame, SparseMap
from cubesplat.geometry import normalise, rigid
from cubesplat.slam.bundle import Points, Sightings, adjust
from cubesplat.slam.two_view import fit_rotation, relative_pose, triangulate

LEAST_MATCHES, LEAST_POINTS = 100, 50
PARALLAX = np.radians(1.5)  # which LEAST_POINTS of the points must have
WINDOW = 0.3  # of the focal length
SAME_WAY = np.radians(15.0)
CLEARLY = 1.2  # how many times the cost of the best motion one that leads another way must have


class Start(NamedTuple):
    sparse: SparseMap  # its median depth is 1
    crops: list[np.ndarray]  # of its two keyframes


class Startup:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._reference: Frame | None = None
        self._crop = np.empty(0)
        self._latest = np.empty((0, 2))  # where each of the reference's keypoints was last found

    def __call__(self, frame: Frame, crop: np.ndarray) -> Start | None:
        """The first map, once `frame` and the reference give one."""
        if self._reference:
            first = self._reference.features
            gates = windows(self._latest, np.full(len(first), WINDOW * first.focal), first.levels)
            matches = match(first.descriptors, gates, frame.features, TIGHT, 0.9)
            matches = turning_together(matches, first.angles, frame.features)
            if len(matches.queries) >= LEAST_MATCHES:
                self._latest[matches.queries] = frame.features.pixels[matches.keypoints]
                sparse = self._build(Frame(self._reference.index, first), frame, matches)
                return Start(sparse, [self._crop, crop]) if sparse else None
        if len(frame.features) > LEAST_MATCHES:
            self._reference, self._crop, self._latest = frame, crop, frame.features.pixels.copy()
        return None

    def _build(self, first: Frame, frame: Frame, matches: Matches) -> SparseMap | None:
        second = Frame(frame.index, frame.features)
        motion = self._motion(first, second, matches)
        if motion is None:
            return None
        second.camera_from_world = motion
        positions, fits, parallax = triangulated(first, second, matches)
        if (fits & (parallax > PARALLAX)).sum() < LEAST_POINTS:
            return None
        fits &= parallax > LEAST_PARALLAX / 2
        sparse, matches = SparseMap(), matches.select(fits)
        sparse.keyframes, sparse.made = [first, second], 2
        first.points[matches.queries] = second.points[matches.keypoints] = sparse.add_points(positions[fits])
        sparse.refresh(first.seen)
        adjust_map(sparse, sparse.keyframes, 20)
        _, fits, parallax = triangulated(first, second, matches)
        if min(len(first.seen), (fits & (parallax > PARALLAX)).sum()) < LEAST_POINTS:
            return None
        unit = sparse.depth(first)
        second.camera_from_world[:3, 3] /= unit
        sparse.points["position"][first.seen] = sparse.positions(first.seen) / unit
        sparse.refresh(first.seen)
        sparse.ties = {keyframe.index: (keyframe, np.eye(4)) for keyframe in sparse.keyframes}
        return sparse

    def _motion(self, first: Frame, second: Frame, matches: Matches) -> np.ndarray | None:
        """The second_from_first that explains the matches best, unless a rival that leads another way comes close."""
        ours, theirs = first.features.bearings[matches.queries], second.features.bearings[matches.keypoints]
        tolerance = 2 * float(np.median(first.features.sigmas)) / first.features.focal
        rotation, parallax = fit_rotation(ours, theirs)
        if np.median(parallax) < tolerance / 4:  # the camera stands still, which is not worth the search
            return None
        # In a narrow view, linear solutions often lead to a false minimum, so each axis is tried as well.
        guesses = [rigid(rotation, shift) for shift in np.vstack([np.eye(3), -np.eye(3)])]
        solved = [relative_pose(ours, theirs, tolerance, self._rng)[0]]
        homography, _ = cv2.findHomography(ours, theirs, cv2.RANSAC, tolerance)
        if homography is not None:
            _, rotations, shifts, _ = cv2.decomposeHomographyMat(homography, np.eye(3))
            solved += [rigid(turn, shift[:, 0]) for turn, shift in zip(rotations, shifts, strict=True)]
        guesses += [motion for motion in solved if np.median(triangulate(motion, ours, theirs)) > 0]
        gauges = second.features.gauges(matches.keypoints) / np.sqrt(2)  # both keypoints are noisy
        ranked = sorted((_refined(guess, ours, theirs, gauges) for guess in guesses), key=lambda fit: fit[0])
        least, best = ranked[0]
        rivals = [cost for cost, motion in ranked if motion[:3, 3] @ best[:3, 3] < np.cos(SAME_WAY)]
        return best if min(rivals, default=np.inf) > CLEARLY * least else None


def _refined(motion: np.ndarray, ours: np.ndarray, theirs: np.ndarray, gauges: np.ndarray) -> tuple[float, np.ndarray]:
    """A guess's cost after adjustment, with no point behind the camera, and the motion that it became."""
    motion, hosts = rigid(motion[:3, :3], normalise(motion[:3, 3])), np.zeros(len(ours), int)
    points = Points(hosts, ours, triangulate(motion, ours, theirs))
    sightings = Sightings(np.arange(len(ours)), hosts + 1, gauges)
    adjusted = adjust(np.stack([np.eye(4), motion]), np.array([1]), points, sightings, 15)
    motion = adjusted.camera_from_world[1]
    rays = normalise(ours @ motion[:3, :3].T + np.maximum(adjusted.inverse_ranges, 0)[:, None] * motion[:3, 3])
    errors = (np.einsum("nij,nj->ni", gauges, rays) ** 2).sum(axis=1)
    return float(np.minimum(errors, CHI2 / 2).sum()), rigid(motion[:3, :3], normalise(motion[:3, 3]))
