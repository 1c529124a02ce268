"""Cube-Splat, frame by frame: predict, track, decide on a keyframe, refine, seed, map."""

from collections import Counter

import numpy as np

from cubesplat.cameras.camera import Camera
from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import CUBE, RING, Rig
from cubesplat.depth.prior import DepthPrior
from cubesplat.depth.stereo import Stereo
from cubesplat.geometry import invert
from cubesplat.slam.adam_tracker import AdamTracker
from cubesplat.slam.config import Config
from cubesplat.slam.frame import Frame
from cubesplat.slam.gauss_newton import GaussNewtonTracker
from cubesplat.slam.history import History
from cubesplat.slam.keyframes import KeyframeRule
from cubesplat.slam.mapping import Mapper
from cubesplat.slam.refinement import Refiner
from cubesplat.slam.seeding import seed
from cubesplat.slam.startup import DISTANCE, Start, Startup
from cubesplat.slam.tracking import Tracker
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.gaussians import Gaussians
from cubesplat.stopwatch import Stopwatch


class Slam:
    def __init__(self, camera: Camera, config: Config, device: str = "cpu") -> None:
        self.faces: tuple[str, ...] = RING
        self.keyframes: list[Frame] = []
        self.stopwatch, self.counts = Stopwatch(), Counter[str]()

        self._rig = rig = Rig.of(self.faces, config.face_size_on(camera))
        cube = Rig.of(tuple(CUBE), rig.size)  # the depth prior sees the whole panorama, as the paper's does
        rng = np.random.default_rng(config.seed)
        self._resample, self._splats = Resampler(camera, cube), create_rasterizer(device)
        self._startup, self._history = Startup(rig, rng), History()
        tracker = AdamTracker if config.tracker == "adam" else GaussNewtonTracker
        self._tracker: Tracker = tracker(rig, config.tracking_iterations)
        self._is_keyframe, self._refiner = KeyframeRule(config), Refiner(rig, config.refine_keyframes)
        self._depth_prior: DepthPrior = Stereo(rig)
        self._mapper = Mapper(rig, self._splats, config, rng)
        self._distance = DISTANCE
        self._frames = 0

    def process(self, image: np.ndarray, held_out: bool = False, ranges: np.ndarray | None = None) -> None:
        """Take the next panorama, uint8 RGB. A held-out frame is tracked, but never feeds stereo or the map."""
        with self.stopwatch("resampling"):
            frame = Frame(self._frames, self._resample(image), held_out)
        self._frames += 1
        if not self.keyframes:
            with self.stopwatch("startup"):
                self._startup.add(frame)
                start = self._startup.solve()
            return self._begin(start)

        with self.stopwatch("tracking"):
            tracked = self._tracker(self._splats, frame.faces, *self._history.predict(frame.index))
        self.counts.update(tracker_calls=1, tracking_iterations=tracked.iterations, tracking_renders=tracked.renders)
        if tracked.quality.lost:
            return None
        frame.camera_from_world, self._distance = tracked.camera_from_world, tracked.quality.distance
        if held_out or not self._is_keyframe(frame, self.keyframes[-1], tracked.quality):
            return self._history.add(frame.index, frame.camera_from_world, self.keyframes[-1])

        self._history.add_keyframe(frame)
        with self.stopwatch("refinement"):
            self._refiner.refine(frame, self._distance)
        return self._map(frame, self.keyframes)

    def finish(self) -> None:
        """Call once, after the last frame."""
        if not self.keyframes:
            with self.stopwatch("startup"):
                start = self._startup.solve(last_chance=True)
            self._begin(start)
        with self.stopwatch("mapping"):
            self._mapper.close(self.keyframes)

    def poses(self) -> dict[int, np.ndarray]:
        """world_from_camera by frame index. Until the map starts, these hold rotation alone."""
        poses = self._history.poses() if self.keyframes else self._startup.rotations
        return {index: invert(pose) for index, pose in poses.items()}

    def keyframe_indices(self) -> list[int]:
        return [keyframe.index for keyframe in self.keyframes]

    def gaussians(self) -> Gaussians:
        return self._splats.download().gaussians

    def _begin(self, start: Start | None) -> None:
        """Go back over the first frames, now that they have poses."""
        if start is None:
            return
        frames = {frame.index: frame for frame in start.frames}
        for index, pose in start.poses.items():
            frame = frames.get(index)
            if frame and (not self.keyframes or self._is_keyframe.has_parallax(frame, self.keyframes[-1], DISTANCE)):
                self._history.add_keyframe(frame)
                self._map(frame, [other for other in start.frames if other is not frame])
            else:
                self._history.add(index, pose, self.keyframes[-1])

    def _map(self, frame: Frame, others: list[Frame]) -> None:
        with self.stopwatch("depth"):
            depth = self._depth_prior(frame, others, self._distance)
        with self.stopwatch("refinement"):
            self._refiner.add(frame, depth, self._distance)
        self.keyframes.append(frame)
        with self.stopwatch("seeding"):
            seed(self._rig, self._splats, frame, depth)
        with self.stopwatch("mapping"):
            self._mapper.fit_newest(self.keyframes)
