"""Starting without depth: follow corners until there is parallax, then solve every frame so far."""

from typing import NamedTuple

import numpy as np

from cubesplat import geometry
from cubesplat.cameras.rig import Rig
from cubesplat.depth.prior import Landmarks
from cubesplat.slam.bundle import Adjusted, Points, Sightings, adjust, round_gauges
from cubesplat.slam.corners import MIN_CORNERS, CornerTracks
from cubesplat.slam.frame import Frame
from cubesplat.slam.two_view import relative_pose, triangulate

DISTANCE = 2.0  # the nearer quarter of the first view lies within this range: it sets the map's unit
# The near corners are the first to be lost, so once many are, waiting brings no more parallax.
ENOUGH_PARALLAX, FADING_PARALLAX, LEAST_PARALLAX = np.radians([4.0, 1.8, 0.7])
FADING = 0.7  # the share of corners still found
MAX_KEPT = 12
MAX_WAITING = 600


class Start(NamedTuple):
    frames: list[Frame]  # posed frames that may be mapped, the anchor first
    poses: dict[int, np.ndarray]  # camera_from_world of every frame followed, by index
    landmarks: Landmarks  # in the anchor, which is the world


class Startup:
    def __init__(self, rig: Rig, rng: np.random.Generator) -> None:
        self._rig, self._rng = rig, rng
        self._tracks: CornerTracks | None = None
        self._kept: list[tuple[Frame, float]] = []  # with the parallax of each
        self._seen: dict[int, np.ndarray] = {}  # the corners' bearings, by frame index
        self.rotations: dict[int, np.ndarray] = {}  # camera_from_world, as though the camera only turned

    @property
    def anchor(self) -> Frame | None:
        return self._kept[0][0] if self._kept else None

    def add(self, frame: Frame) -> None:
        if not self.follow(frame):
            self.restart(frame)

    def follow(self, frame: Frame) -> bool:
        """Whether the anchor's corners were found in the frame."""
        if not self._tracks or (bearings := self._tracks.follow(frame)) is None:
            return False
        self.rotations[frame.index] = geometry.rigid(self._tracks.camera_from_anchor)
        self._seen[frame.index] = bearings
        if len(self._seen) > MAX_WAITING:  # that one keeps its rotation
            del self._seen[next(i for i in self._seen if all(i != kept.index for kept, _ in self._kept))]
        if not frame.held_out:
            self._keep(frame, self._tracks.parallax)
        return True

    def restart(self, frame: Frame) -> None:
        """Make the frame the anchor, if it has corners enough."""
        if not frame.held_out and len((tracks := CornerTracks(self._rig, frame)).bearings) >= MIN_CORNERS:
            self._tracks, self._kept = tracks, [(frame, 0.0)]
            self._seen, self.rotations = {}, {frame.index: np.eye(4)}

    def solve(self, last_chance: bool = False) -> Start | None:
        """The poses so far, once there is enough parallax."""
        if self._tracks is None or len(self._kept) < (2 if last_chance else 3):
            return None
        widest, parallax = max(self._kept, key=lambda kept: kept[1])
        fading = np.isfinite(self._seen[self._kept[-1][0].index][:, 0]).mean() < FADING
        if parallax < (LEAST_PARALLAX if last_chance else FADING_PARALLAX if fading else ENOUGH_PARALLAX):
            return None
        sigma = 0.15 / (self._tracks.rig.size / 2)
        chosen = np.flatnonzero(np.isfinite(self._seen[widest.index][:, 0]))
        first, second = self._tracks.bearings[chosen], self._seen[widest.index][chosen]
        motion, fits = relative_pose(first, second, 5 * sigma, self._rng)
        inverse_ranges = triangulate(motion, first, second)
        fits &= (inverse_ranges > -10 * sigma) & (inverse_ranges < 1)
        if fits.sum() < max(MIN_CORNERS, len(fits) / 3):
            return None
        chosen, points = chosen[fits], Points(np.zeros(fits.sum(), int), first[fits], inverse_ranges[fits])

        def fit(indices: list[int], guesses: list[np.ndarray], points: Points, move_points: bool) -> Adjusted:
            bearings = np.array([self._seen[i][chosen] for i in indices])
            frames, seen = np.nonzero(np.isfinite(bearings[..., 0]))
            sightings = Sightings(seen, frames + 1, round_gauges(bearings[frames, seen], sigma))
            free = np.arange(len(indices)) + 1
            return adjust(np.array([np.eye(4), *guesses]), free, points, sightings, 12, move_points)

        def locate(index: int, points: Points) -> np.ndarray:
            return fit([index], [self.rotations[index]], points, move_points=False).camera_from_world[1]

        frames = [frame for frame, _ in self._kept]
        indices = [frame.index for frame in frames[1:]]
        joint = fit(indices, [locate(i, points) for i in indices], points, move_points=True)
        points = points._replace(inverse_ranges=joint.inverse_ranges)
        poses = self.rotations | {i: locate(i, points) for i in self._seen}
        unit = DISTANCE * np.percentile(points.inverse_ranges, 75)
        poses = {i: geometry.rigid(pose[:3, :3], pose[:3, 3] * unit) for i, pose in poses.items()}
        for frame in frames:
            frame.camera_from_world = poses[frame.index]
        return Start(frames, poses, Landmarks(points.bearings, points.inverse_ranges / unit))

    def _keep(self, frame: Frame, parallax: float) -> None:
        """Keep few images, however long the wait: drop the one that adds the least parallax."""
        self._kept.append((frame, parallax))
        if len(self._kept) > MAX_KEPT:
            gaps = np.abs(np.diff([parallax for _, parallax in self._kept[:-1]]))
            del self._kept[1 + int(gaps.argmin())]
