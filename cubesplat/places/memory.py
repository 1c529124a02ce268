"""The keyframes' places. Each is kept in its own camera's frame, so moving the keyframes leaves it true."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cubesplat.depth.prior import Depth
from cubesplat.places.agreement import colour_agreement, range_ratios, thumbnail, thumbnail_depth
from cubesplat.places.features import Features, match, orb_features
from cubesplat.places.index import Index
from cubesplat.slam.resection import resect

CANDIDATES, MIN_VOTES = 3, 7
RATIO = 0.85
TOLERANCE = 2.5  # pixels of the charts
TRIALS = 100
MIN_INLIERS = 18
MIN_AGREEMENT = 0.7  # twin aisles of a warehouse, laid exactly over each other, reach 0.6
MIN_RANGES, RANGE_TOLERANCE = 100, 0.15  # a loop needs that many ranges in common, and ¾ must agree so closely


class View(NamedTuple):
    features: Features
    thumbnail: np.ndarray


class Located(NamedTuple):
    key: int
    camera_from_keyframe: np.ndarray  # [4, 4]
    inliers: int
    agreement: float  # the share of the panorama's pattern that fits


class _Place(NamedTuple):
    view: View
    landmarks: Features  # those of the view's features whose range is measured
    points: np.ndarray  # [N, 3]: where they are
    depth: Depth  # the thumbnail's


class Places:
    def __init__(self, seed: int = 0) -> None:
        self._places: dict[int, _Place] = {}
        self._index, self._seed = Index(), seed

    @staticmethod
    def describe(faces: np.ndarray, valid: np.ndarray | None = None) -> View:
        """From uint8 RGB [6, S, S, 3]."""
        return View(orb_features(faces, valid), thumbnail(faces, valid))

    def add(self, key: int, view: View, depth: Depth) -> None:
        bearings, descriptors, pixel = view.features
        inverse_ranges, measured, _ = depth.along(bearings)
        known = measured & (inverse_ranges > 0)
        points = (bearings[known] / inverse_ranges[known, None]).astype(np.float32)
        landmarks = Features(bearings[known], descriptors[known], pixel)
        self._places[key] = _Place(view, landmarks, points, thumbnail_depth(depth))
        self._index.add(key, landmarks.descriptors)

    def remove(self, key: int) -> None:
        del self._places[key]
        self._index.remove(key)

    def rescale(self, key: int, factor: float) -> None:
        """Multiply a keyframe's ranges."""
        place = self._places[key]
        place.points[...] *= factor
        place.depth.inverse_range[...] /= factor

    def locate(self, view: View) -> Located | None:
        """The rigid pose of a view against a keyframe, in that keyframe's scale."""
        return next(self._verified(view, np.inf), None)

    def loop(self, key: int, before: int) -> Located | None:
        """The similarity to the keyframe `key` from one whose key is below `before`, if they show one place."""
        place = self._places[key]
        for found in self._verified(place.view, min(before, key)):
            ratios = range_ratios(self._places[found.key].depth, place.depth, found.camera_from_keyframe)
            if len(ratios) < MIN_RANGES:
                continue
            scale = np.median(ratios)
            if np.percentile(np.abs(np.log(ratios / scale)), 75) < RANGE_TOLERANCE:
                return found._replace(
                    camera_from_keyframe=np.diag([scale, scale, scale, 1]) @ found.camera_from_keyframe
                )
        return None

    def _verified(self, view: View, before: float) -> Iterator[Located]:
        """Of the likeliest keyframes, those whose landmarks give a pose under which the panoramas agree."""
        keys, votes = self._index.votes(view.features.descriptors)
        for key in keys[(keys < before) & (votes >= MIN_VOTES)][:CANDIDATES].tolist():
            place = self._places[key]
            theirs, ours = match(place.landmarks, view.features, RATIO)
            if len(ours) < MIN_INLIERS:
                continue
            bearings, points = view.features.bearings[ours].astype(float), place.points[theirs].astype(float)
            pose = resect(bearings, points, TOLERANCE * view.features.pixel, np.random.default_rng(self._seed), TRIALS)
            if pose and (inliers := int(pose.inliers.sum())) >= MIN_INLIERS:
                agreement = colour_agreement(place.view.thumbnail, place.depth, view.thumbnail, pose.camera_from_world)
                if agreement >= MIN_AGREEMENT:
                    yield Located(key, pose.camera_from_world, inliers, agreement)
