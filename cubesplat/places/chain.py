"""Poses for panoramas that are a stride apart, too far for tracking, with no depth known beforehand."""

from typing import NamedTuple

import numpy as np

from cubesplat.depth.prior import Depth, Landmarks
from cubesplat.geometry import invert, normalise, rigid
from cubesplat.places.features import Features, match, sift_features
from cubesplat.slam.bundle import Points, Sightings, adjust, round_gauges
from cubesplat.slam.two_view import fit_rotation, relative_pose, triangulate

WINDOW = 3  # earlier views that a new one is matched to
RATIO = 0.8
SIGMA, TOLERANCE = 0.3, 1.5  # pixels of the charts
MIN_PARALLAX = 3.0  # pixels; with less, a point's range means little
MIN_MATCHES, MIN_RANGES = 40, 10


class _View(NamedTuple):
    features: Features
    camera_from_anchor: np.ndarray
    inverse_ranges: np.ndarray  # NaN where unknown


class Chain:
    def __init__(self, faces: np.ndarray, valid: np.ndarray | None, scale: Depth | float, seed: int = 0) -> None:
        """Start at an anchor. `scale` is its depth, or else the range within which its nearer quarter is to lie."""
        features = sift_features(faces, valid)
        inverse_ranges, self._distance = np.full(len(features.bearings), np.nan), None
        if isinstance(scale, Depth):
            along = scale.along(features.bearings)
            inverse_ranges[along.measured] = along.inverse_range[along.measured]
        else:
            self._distance = scale
        self._views, self._rng = [_View(features, np.eye(4), inverse_ranges)], np.random.default_rng(seed)

    def add(self, faces: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray | None:
        """camera_from_anchor for the next panorama. None, if it cannot be placed, leaves the chain as it was."""
        features, last = sift_features(faces, valid), self._views[-1]
        pairs = [match(features, view.features, RATIO) for view in self._views]
        ours, theirs = pairs[-1]
        if len(ours) < MIN_MATCHES:
            return None
        before, now = last.features.bearings[theirs].astype(float), features.bearings[ours].astype(float)
        rotation, parallax = fit_rotation(before, now)
        if np.mean(parallax < TOLERANCE * features.pixel) > 0.75:  # it has only turned, and shows no new ranges
            return rigid(rotation) @ last.camera_from_anchor

        motion, inliers = relative_pose(before, now, TOLERANCE * features.pixel, self._rng)
        unscaled = triangulate(motion, before, now)
        firm = inliers & (unscaled > 0) & _has_parallax(motion, before, now, features.pixel)
        if firm.sum() < MIN_MATCHES / 2 or inliers.sum() < max(MIN_MATCHES, len(ours) / 3):
            return None
        known = firm & (last.inverse_ranges[theirs] > 0)
        if self._distance is not None:
            motion[:3, 3] *= self._distance * np.percentile(unscaled[inliers], 75)
        elif known.sum() >= MIN_RANGES:
            motion[:3, 3] *= np.median(unscaled[known] / last.inverse_ranges[theirs][known])
        else:
            return None
        view = self._refined(features, motion @ last.camera_from_anchor, pairs)
        self._views, self._distance = [*self._views, view][-WINDOW:], None
        return view.camera_from_anchor.copy()

    def landmarks(self) -> Landmarks:
        """The newest view's points of known range, in the anchor's frame."""
        features, camera_from_anchor, inverse_ranges = self._views[-1]
        known = inverse_ranges > 0
        return Landmarks(features.bearings[known], inverse_ranges[known]).moved(invert(camera_from_anchor))

    def _refined(self, features: Features, pose: np.ndarray, pairs: list[tuple[np.ndarray, np.ndarray]]) -> _View:
        """Adjust the new pose and its points. Those that several earlier views see hold it to their scale."""
        bearings, seen = features.bearings.astype(float), []
        inverse_ranges, firm = np.zeros(len(bearings)), np.zeros(len(bearings), bool)
        for number, (view, (ours, theirs)) in enumerate(zip(self._views, pairs, strict=True)):
            motion = view.camera_from_anchor @ invert(pose)
            here, there = bearings[ours], view.features.bearings[theirs].astype(float)
            found = triangulate(motion, here, there).clip(0)
            predicted = normalise(here @ motion[:3, :3].T + found[:, None] * motion[:3, 3])
            fits = np.linalg.norm(predicted - there, axis=1) < 2 * TOLERANCE * features.pixel
            inverse_ranges[ours[fits]] = found[fits]
            firm[ours[fits & _has_parallax(motion, here, there, features.pixel)]] = True
            seen.append((ours[fits], np.full(fits.sum(), number), round_gauges(there[fits], SIGMA * features.pixel)))
        poses, newest = np.array([*(view.camera_from_anchor for view in self._views), pose]), len(self._views)
        points = Points(np.full(len(bearings), newest), bearings, inverse_ranges)
        sightings = Sightings(*map(np.concatenate, zip(*seen, strict=True)))
        adjusted = adjust(poses, np.array([newest]), points, sightings, 10)
        return _View(features, adjusted.camera_from_world[-1], np.where(firm, adjusted.inverse_ranges, np.nan))


def _has_parallax(second_from_first: np.ndarray, first: np.ndarray, second: np.ndarray, pixel: float) -> np.ndarray:
    return np.linalg.norm(first @ second_from_first[:3, :3].T - second, axis=1) > MIN_PARALLAX * pixel
