"""S3PO-GS: MonoGS with each pose started by PnP on rendered depth, and with a depth prior in the map's scale."""

from collections import deque
from dataclasses import replace
from typing import Literal

import numpy as np

from baselines.monogs.config import Schedule
from baselines.monogs.system import MonoGs
from baselines.monogs.window import Keyframe
from baselines.s3po.alignment import corrected, patch_scale
from baselines.s3po.priors import PRIORS
from cubesplat.cameras.camera import Camera
from cubesplat.geometry import invert, transform_points
from cubesplat.slam.corners import CornerTracks
from cubesplat.slam.frame import Frame
from cubesplat.slam.resection import resect
from cubesplat.slam.startup import Startup
from cubesplat.splatting.rasterizer import L1, Rendering

TOLERANCE = 5 / 256  # radians: 5 pixels at the 512 on which the original finds its matches
MIN_INLIERS = 15
DRAWN = 0.5  # the opacity above which a rendered depth counts
DEPTH_SHARE = 0.02  # of the mapping loss
MAX_SOURCES, MAX_TURN = 20, np.radians(25)  # stereo needs views that overlap


class S3poConfig(Schedule):
    depth: Literal["stereo", "none", "ground-truth"] = "stereo"


def _drawn_depths(rendering: Rendering) -> np.ndarray:
    """z on the one face, NaN where the map is empty."""
    return np.where(rendering.opacity[0] > DRAWN, rendering.depth[0], np.nan)


def _overlap(a_from_world: np.ndarray, b_from_world: np.ndarray) -> bool:
    return a_from_world[2, :3] @ b_from_world[2, :3] > np.cos(MAX_TURN)


def _with_depth(loss: L1, depths: np.ndarray) -> L1:
    colour, depth = (1 - DEPTH_SHARE) * loss.weight, 3 * DEPTH_SHARE * loss.weight  # one channel against three
    return loss._replace(weight=colour, depths=depths.astype(np.float32), depth_weight=depth)


class S3po(MonoGs):
    rate_decay = 0.1

    def __init__(self, camera: Camera, config: S3poConfig, device: str = "cpu") -> None:
        super().__init__(camera, config, device)
        self._prior = None if config.depth == "none" else PRIORS[config.depth](self._rig)
        self._startup = Startup(self._rig, self._rng) if config.depth == "stereo" else None
        self._waiting: list[Keyframe] = []
        self._sources = deque[Frame](maxlen=MAX_SOURCES)

    def process(self, image: np.ndarray, held_out: bool = False, ranges: np.ndarray | None = None) -> None:
        frame = self._next_frame(image, held_out)
        if ranges is not None:
            frame.true_inverse_range = self._resample(1 / np.where(ranges > 0, ranges, np.float32(np.inf)))
        if self._startup is None:
            return self._advance(frame)
        self._waiting.append(frame)
        with self.stopwatch("depth"):
            self._startup.add(frame)
        turned = not _overlap(self._startup.rotations.get(frame.index, np.eye(4)), np.eye(4))
        return self._begin(self._startup, last_chance=turned or len(self._waiting) >= MAX_SOURCES)

    def finish(self) -> None:
        if self._startup:
            self._begin(self._startup, last_chance=True)
        super().finish()

    def _begin(self, startup: Startup, last_chance: bool) -> None:
        """Stereo has no depth for one image, so the first frames wait until they give the first of them its depth.

        If they show no parallax, the map starts as MonoGS's does.
        """
        with self.stopwatch("depth"):
            start = startup.solve(last_chance)
        if start is None and not last_chance:
            return
        first = start.frames[0].index if start else 0
        self._sources.extend(start.frames[1:] if start else [])
        waiting, self._waiting, self._startup = self._waiting, [], None
        for frame in waiting:
            if frame.index >= first:
                self._advance(frame)

    def _track(self, frame: Keyframe, edges: np.ndarray) -> None:
        super()._track(frame, edges)
        if not frame.held_out:
            self._sources.append(frame)

    def _starting_pose(self, frame: Keyframe) -> np.ndarray:
        """PnP on the last keyframe's corners, placed by the map itself so that the pose has the map's scale."""
        keyframe, bearings = self._mapper.keyframes[-1], self._corners.follow(frame)
        if bearings is not None:
            self.counts.update(tracking_renders=1)
            depths = _drawn_depths(self._render(keyframe))
            on_plane = self._corners.bearings / self._corners.bearings[:, 2:]
            columns, rows = self._rig.locate(on_plane)[1].astype(int).T
            points = transform_points(invert(keyframe.camera_from_world), on_plane * depths[rows, columns, None])
            usable = np.isfinite(points[:, 0] + bearings[:, 0])
            found = resect(bearings[usable], points[usable], TOLERANCE, self._rng)
            if found and found.inliers.sum() >= MIN_INLIERS:
                return found.camera_from_world
        return super()._starting_pose(frame)

    def _add_keyframe(self, frame: Keyframe, rendering: Rendering | None) -> None:
        with self.stopwatch("tracking"):
            self._corners = CornerTracks(self._rig, frame)
        super()._add_keyframe(frame, rendering)
        if rendering is None:  # start-up's poses are not in the map's unit
            self._sources = deque([frame], MAX_SOURCES)

    def _seed_depths(self, frame: Keyframe, rendering: Rendering | None) -> np.ndarray:
        """With a prior, this also gives the keyframe its depth loss."""
        rendered = _drawn_depths(rendering) if rendering else None
        prior = self._prior(frame, self._sources_for(frame, rendering is None), rendered) if self._prior else None
        if prior is None:
            return super()._seed_depths(frame, rendering)
        depths = prior.z if rendered is None else prior.z * patch_scale(rendered, prior.z)
        frame.losses = [_with_depth(frame.losses[0], np.where(prior.measured, depths, 0))]
        return (depths if rendered is None else corrected(rendered, depths, prior.measured))[None]

    def _sources_for(self, keyframe: Frame, first: bool) -> list[Frame]:
        """Recent frames that look the same way, at their latest poses. The first keyframe's are start-up's."""
        sources = [frame for frame in self._sources if frame is not keyframe]
        if first:
            return sources
        sources = [replace(frame, camera_from_world=self._history.pose(frame.index)) for frame in sources]
        return [frame for frame in sources if _overlap(frame.camera_from_world, keyframe.camera_from_world)]
