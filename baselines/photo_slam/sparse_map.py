"""The map of keyframes and points, and every tracked frame's place in it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from baselines.photo_slam.features import LEVELS, SCALES, STEP, Features
from baselines.photo_slam.matching import Gates, medoids, windows
from cubesplat.geometry import invert, normalise, orthonormalise, transform_points

NONE = -1
COVISIBLE = 15  # shared points
POINT = np.dtype(
    [
        ("position", float, 3),
        ("normal", float, 3),  # the mean direction in which it is seen
        ("farthest", float),  # the range at which it would show on level 0
        ("descriptor", np.uint64, 4),
        ("sightings", int),  # in keyframes; 0 once it is removed
        ("host", int),  # the frame index of the first keyframe that sees it
        ("born", int),  # how many keyframes had been made by then
        ("expected", int),  # in how many tracked frames it should have shown
        ("found", int),  # and in how many it did
    ]
)


@dataclass(eq=False)
class Frame:
    index: int
    features: Features
    held_out: bool = False
    camera_from_world: np.ndarray = field(default_factory=lambda: np.eye(4))
    points: np.ndarray = field(init=False)  # each keypoint's map point, or NONE

    def __post_init__(self) -> None:
        self.points = np.full(len(self.features), NONE)

    @property
    def matched(self) -> np.ndarray:
        """The keypoints that have a map point."""
        return np.flatnonzero(self.points != NONE)

    @property
    def seen(self) -> np.ndarray:
        """Their map points."""
        return self.points[self.points != NONE]

    @property
    def centre(self) -> np.ndarray:
        return -self.camera_from_world[:3, 3] @ self.camera_from_world[:3, :3]


class Seen(NamedTuple):
    """One keyframe's sightings of a list of points."""

    keyframe: Frame
    keypoints: np.ndarray
    places: np.ndarray  # in that list


class SparseMap:
    def __init__(self) -> None:
        self.keyframes: list[Frame] = []  # in order, without the culled ones
        self.points = np.zeros(0, POINT)
        self.made = 0  # keyframes, culled or not
        self.ties: dict[int, tuple[Frame, np.ndarray]] = {}  # by frame index: a keyframe, and camera_from_keyframe

    def pose(self, index: int) -> np.ndarray:
        """A tracked frame's camera_from_world, which follows its keyframe."""
        keyframe, offset = self.ties[index]
        return orthonormalise(offset @ keyframe.camera_from_world)

    def tie(self, index: int, camera_from_world: np.ndarray, keyframe: Frame) -> None:
        self.ties[index] = keyframe, camera_from_world @ invert(keyframe.camera_from_world)

    def add_keyframe(self, frame: Frame) -> None:
        self.keyframes.append(frame)
        self.made += 1
        self.ties[frame.index] = frame, np.eye(4)
        self.refresh(frame.seen)

    def remove_keyframe(self, keyframe: Frame) -> None:
        """The frames that were tied to it pass to its closest neighbour."""
        heir = self.neighbours(keyframe)[0]
        for index in [index for index, tie in self.ties.items() if tie[0] is keyframe]:
            self.tie(index, self.pose(index), heir)
        self.keyframes.remove(keyframe)
        self.refresh(keyframe.seen)

    def add_points(self, positions: np.ndarray) -> np.ndarray:
        """Their numbers. Give them to keypoints, then `refresh` them."""
        new = np.zeros(len(positions), POINT)
        new["position"], new["born"], new["expected"], new["found"] = positions, self.made, 1, 1
        self.points = np.concatenate([self.points, new])
        return np.arange(len(self.points) - len(new), len(self.points))

    def remove_points(self, points: np.ndarray) -> None:
        for keyframe, keypoints, _ in self.sightings(points):
            keyframe.points[keypoints] = NONE
        self.points["sightings"][points] = 0

    def merge(self, doomed: np.ndarray, kept: np.ndarray) -> None:
        """Hand each doomed point's sightings to its partner. No point may be listed twice."""
        for keyframe, keypoints, places in self.sightings(doomed):
            keyframe.points[keypoints] = np.where(np.isin(kept[places], keyframe.points), NONE, kept[places])
        for tally in ("expected", "found"):
            self.points[tally][kept] += self.points[tally][doomed]
        self.points["sightings"][doomed] = 0
        self.points["sightings"][kept] += 1

    def sightings(self, points: np.ndarray) -> list[Seen]:
        """By keyframe, oldest first, for those that have any."""
        places = np.full(len(self.points) + 1, NONE)  # the last is for keypoints with no point
        places[points] = np.arange(len(points))
        found = [(keyframe, places[keyframe.points]) for keyframe in self.keyframes]
        chosen = [(keyframe, np.flatnonzero(place != NONE), place) for keyframe, place in found]
        return [Seen(keyframe, keypoints, place[keypoints]) for keyframe, keypoints, place in chosen if len(keypoints)]

    def seeing(self, points: np.ndarray, least: int = 1) -> list[Frame]:
        """The keyframes that see at least so many of `points`, most first."""
        ranked = sorted(self.sightings(points), key=lambda seen: -len(seen.keypoints))
        return [seen.keyframe for seen in ranked if len(seen.keypoints) >= least]

    def neighbours(self, keyframe: Frame, least: int = COVISIBLE) -> list[Frame]:
        return [other for other in self.seeing(keyframe.seen, least) if other is not keyframe]

    def points_of(self, keyframes: list[Frame]) -> np.ndarray:
        held = np.zeros(len(self.points) + 1, bool)
        for keyframe in keyframes:
            held[keyframe.points] = True
        return np.flatnonzero(held[:-1])

    def positions(self, points: np.ndarray) -> np.ndarray:
        return self.points["position"][points]

    def depth(self, keyframe: Frame) -> float:
        """The median z of its points."""
        depths = transform_points(keyframe.camera_from_world, self.positions(keyframe.seen))[:, 2]
        return float(np.median(depths)) if len(depths) else np.inf

    def refresh(self, points: np.ndarray) -> None:
        """Work out again what follows from the points' sightings, and remove those that have under two."""
        sightings = self.sightings(points)
        if not sightings:
            self.points["sightings"][points] = 0
            return
        places = np.concatenate([seen.places for seen in sightings])
        order = np.argsort(places, kind="stable")
        held, starts, counts = np.unique(places[order], return_index=True, return_counts=True)
        owners = np.repeat(np.arange(len(sightings)), [len(seen.places) for seen in sightings])[order]
        descriptors = np.concatenate([frame.features.descriptors[chosen] for frame, chosen, _ in sightings])[order]
        sigmas = np.concatenate([frame.features.sigmas[chosen] for frame, chosen, _ in sightings])[order]
        rays = self.positions(points)[places[order]] - np.array([seen.keyframe.centre for seen in sightings])[owners]
        ranges, table, held = np.linalg.norm(rays, axis=1), self.points, points[held]
        table["sightings"][points] = 0
        table["sightings"][held] = counts
        table["normal"][held] = normalise(np.add.reduceat(rays / ranges[:, None], starts))
        table["host"][held] = np.array([seen.keyframe.index for seen in sightings])[owners[starts]]
        typical = medoids(descriptors, np.append(starts, len(order)))
        table["descriptor"][held], table["farthest"][held] = descriptors[typical], (ranges * sigmas)[typical]
        if (counts < 2).any():
            self.remove_points(held[counts < 2])

    def in_view(self, points: np.ndarray, frame: Frame, radius: float) -> tuple[np.ndarray, Gates]:
        """Those of `points` that should show in the frame, with windows of `radius` sigmas round them."""
        pixels = frame.features.project(transform_points(frame.camera_from_world, self.positions(points)))
        inside = np.maximum(np.abs(pixels[:, 0]), np.abs(pixels[:, 1])) < frame.features.focal
        points, pixels = points[inside], pixels[inside]
        rays = self.positions(points) - frame.centre
        ranges = np.linalg.norm(rays, axis=1)
        scales = self.points["farthest"][points] / ranges
        facing = np.einsum("ni,ni->n", rays, self.points["normal"][points]) > ranges / 2
        shows = facing & (self.points["sightings"][points] > 0) & (scales > 1 / STEP) & (scales < SCALES[-1] / 0.8)
        levels = np.round(np.log(scales[shows]) / np.log(STEP)).clip(0, LEVELS - 1).astype(int)
        return points[shows], windows(pixels[shows], radius * SCALES[levels], levels)
