"""Cube-Splat, frame by frame: predict, track, decide on a keyframe, refine, seed, map."""

from collections import Counter

import numpy as np

from cubesplat.cameras.camera import Camera
from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import Rig
from cubesplat.depth.prior import Depth, Landmarks
from cubesplat.geometry import invert
from cubesplat.slam.config import Config
from cubesplat.slam.exposure import match_exposure
from cubesplat.slam.frame import Frame
from cubesplat.slam.history import History
from cubesplat.slam.keyframes import KeyframeRule
from cubesplat.slam.mapping import Mapper
from cubesplat.slam.parts import create_depth_prior, create_tracker
from cubesplat.slam.refinement import Refiner
from cubesplat.slam.seeding import seeds, view_of
from cubesplat.slam.startup import DISTANCE, Start, Startup
from cubesplat.slam.tracking import Quality
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.gaussians import Gaussians
from cubesplat.splatting.rasterizer import MapState
from cubesplat.stopwatch import Stopwatch


class Slam:
    def __init__(self, camera: Camera, config: Config, device: str = "cpu") -> None:
        self.faces = config.faces
        self.keyframes: list[Frame] = []
        self.stopwatch, self.counts = Stopwatch(), Counter[str]()

        self._rig = rig = Rig.of(self.faces, config.face_size_on(camera))
        self._tracking_rig = Rig.of(self.faces[: config.tracking_faces], rig.size)  # binds all that estimates a pose
        cube = Rig.cube(rig.size)  # the depth prior sees the whole panorama, as the paper's does
        self._rng = np.random.default_rng(config.seed)
        self._resample, self._splats = Resampler(camera, cube), create_rasterizer(device)
        self._valid = None if self._resample.valid.all() else self._resample.valid
        self._startup, self._history = Startup(self._tracking_rig, self._rng), History()
        self._tracker, self._is_keyframe = create_tracker(config, self._tracking_rig), KeyframeRule(config)
        self._refiner = Refiner(self._tracking_rig, config.refine_keyframes)
        self._depth_prior = create_depth_prior(config, rig, device)
        self._mapper = Mapper(rig, self._splats, config, self._rng)
        self._distance = DISTANCE
        self._frames = 0

    def process(self, image: np.ndarray, held_out: bool = False, ranges: np.ndarray | None = None) -> None:
        """Take the next image, uint8 RGB. A held-out frame is tracked, but never feeds stereo or the map."""
        with self.stopwatch("resampling"):
            frame = self._frame(image, held_out, ranges)
        if not self.keyframes:
            self._begin(self._start_up(frame))
        if not self.keyframes or frame.index in self._history:
            return None
        if not (quality := self._track(frame)):
            return None
        self._distance = quality.distance
        if held_out or not self._wants_keyframe(frame, quality):
            return self._add_frame(frame)
        return self._add_keyframe(frame)

    def finish(self) -> None:
        """Call once, after the last frame."""
        if not self.keyframes:
            with self.stopwatch("startup"):
                start = self._startup.solve(last_chance=True)
            self._begin(start)
        if self.keyframes:
            self._close()
        with self.stopwatch("mapping"):
            self._splats.wait()

    def poses(self) -> dict[int, np.ndarray]:
        """world_from_rig by frame index. Until the map starts, these hold rotation alone."""
        poses = self._history.poses() if self.keyframes else self._startup.rotations
        return {index: invert(pose) for index, pose in poses.items()}

    def pose(self, index: int) -> np.ndarray | None:
        """One of `poses`."""
        if not self.keyframes:
            return self.poses().get(index)
        return invert(self._history.pose(index)) if index in self._history else None

    def keyframe_indices(self) -> list[int]:
        return self._history.keyframe_indices()

    def gaussians(self) -> Gaussians:
        return self._splats.download().gaussians

    def _frame(self, image: np.ndarray, held_out: bool, ranges: np.ndarray | None) -> Frame:
        frame = Frame(self._frames, self._resample(image), held_out, valid=self._valid)
        self._frames += 1
        if ranges is not None and not held_out:
            frame.true_inverse_range = self._resample(np.divide(1, ranges, np.zeros_like(ranges), where=ranges > 0))
        return frame

    def _start_up(self, frame: Frame) -> Start | None:
        with self.stopwatch("startup"):
            self._startup.add(frame)
            return self._startup.solve()

    def _begin(self, start: Start | None) -> None:
        """Go back over the first frames, now that they have poses."""
        if start is None:
            return
        for earlier, later in zip(start.frames, start.frames[1:], strict=False):
            match_exposure(later, earlier, DISTANCE)
        frames = {frame.index: frame for frame in start.frames}
        for index, pose in start.poses.items():
            frame = frames.get(index)
            if frame and (not self.keyframes or self._is_keyframe.has_parallax(frame, self.keyframes[-1], DISTANCE)):
                self._history.add_keyframe(frame)
                self._map(frame, [other for other in start.frames if other is not frame], start.landmarks.moved(pose))
            else:
                self._history.add(index, pose, self.keyframes[-1])

    def _track(self, frame: Frame) -> Quality | None:
        """Give the frame its pose, unless it is lost."""
        with self.stopwatch("tracking"):
            tracked = self._tracker(self._splats, frame.faces, *self._history.predict(frame.index), frame.valid)
        self.counts.update(tracker_calls=1, tracking_iterations=tracked.iterations, tracking_renders=tracked.renders)
        frame.camera_from_world = tracked.camera_from_world
        return None if tracked.quality.lost else tracked.quality

    def _wants_keyframe(self, frame: Frame, quality: Quality) -> bool:
        return self._is_keyframe(frame, self.keyframes[-1], quality)

    def _add_frame(self, frame: Frame) -> None:
        self._history.add(frame.index, frame.camera_from_world, self.keyframes[-1])

    def _add_keyframe(self, frame: Frame) -> None:
        self._history.add_keyframe(frame)
        with self.stopwatch("refinement"):
            match_exposure(frame, self.keyframes[-1], self._distance)
            landmarks = self._refiner.refine(frame, self._distance)
        self._map(frame, self.keyframes, landmarks)

    def _map(self, frame: Frame, others: list[Frame], landmarks: Landmarks) -> None:
        with self.stopwatch("depth"):
            depth = self._depth_prior(frame, others, self._distance, landmarks)
        frame.true_inverse_range = None
        self._grow(frame, depth)

    def _grow(self, frame: Frame, depth: Depth) -> None:
        self.keyframes.append(frame)
        with self.stopwatch("seeding"):
            self._splats.add(MapState.fresh(seeds(self._rig, frame, depth, view_of(self._rig, self._splats, frame))))
        with self.stopwatch("mapping"):
            self._mapper.fit_newest(self.keyframes)
        with self.stopwatch("refinement"):  # after `fit_newest`, so that it overlaps with a GPU's mapping
            self._refiner.add(frame, depth, self._distance)

    def _close(self) -> None:
        with self.stopwatch("mapping"):
            self._mapper.close(self.keyframes)
