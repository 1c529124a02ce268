"""MonoGS, frame by frame: track, decide on a keyframe, seed, map."""

from collections import Counter

import cv2
import numpy as np

from baselines.monogs import seeding
from baselines.monogs.config import MonoGsConfig, Schedule
from baselines.monogs.mapping import Mapper
from baselines.monogs.window import Keyframe, is_keyframe
from cubesplat.cameras.camera import Camera
from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import RING, Rig
from cubesplat.geometry import invert
from cubesplat.slam.adam_tracker import AdamTracker
from cubesplat.slam.history import History
from cubesplat.splatting.gaussians import Gaussians
from cubesplat.splatting.rasterizer import FIXED_OPACITY, L1, Rendering
from cubesplat.stopwatch import Stopwatch

CONVERGED = 1e-4
EDGE_THRESHOLD = 1.1  # times the median gradient
MIN_EDGES = 0.01  # of the face; a frame with fewer is blank


def edge_pixels(image: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The pixels that tracking uses, bool [S, S]."""
    grey = image.sum(axis=-1, dtype=np.float32)
    slope = cv2.magnitude(cv2.Scharr(grey, cv2.CV_32F, 1, 0), cv2.Scharr(grey, cv2.CV_32F, 0, 1))
    inner = cv2.erode(valid.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    return inner & (slope > EDGE_THRESHOLD * np.median(slope[inner])) if inner.any() else inner


class MonoGs:
    """S3PO-GS overrides where tracking starts and where seeds go."""

    rate_decay = 0.001  # of the means' rate, over 30,000 steps

    def __init__(self, camera: Camera, config: Schedule, device: str = "cpu") -> None:
        self.faces: tuple[str, ...] = RING[: config.mapping_faces if isinstance(config, MonoGsConfig) else 1]
        self.stopwatch, self.counts = Stopwatch(), Counter[str]()

        self._rig, self._config = Rig.of(self.faces, config.face_size_on(camera)), config
        self._resample, self._rng = Resampler(camera, self._rig), np.random.default_rng(config.seed)
        front = Rig.of(RING[:1], self._rig.size)
        self._tracker = AdamTracker(front, config.tracking_iterations, CONVERGED, FIXED_OPACITY)
        self._mapper, self._history = Mapper(self._rig, config, device, self._rng, self.rate_decay), History()
        self._frames = self._last_tracked = 0

    def process(self, image: np.ndarray, held_out: bool = False, ranges: np.ndarray | None = None) -> None:
        self._advance(self._next_frame(image, held_out))

    def finish(self) -> None:
        with self.stopwatch("mapping"):
            self._mapper.settle()

    def poses(self) -> dict[int, np.ndarray]:
        return {index: invert(pose) for index, pose in self._history.poses().items()}

    def pose(self, index: int) -> np.ndarray | None:
        return invert(self._history.pose(index)) if index in self._history else None

    def keyframe_indices(self) -> list[int]:
        return [keyframe.index for keyframe in self._mapper.keyframes]

    def gaussians(self) -> Gaussians:
        return self._mapper.optimiser.gaussians

    def _next_frame(self, image: np.ndarray, held_out: bool) -> Keyframe:
        self._frames += 1
        with self.stopwatch("resampling"):
            return Keyframe(self._frames - 1, self._resample(image), held_out, valid=self._resample.valid)

    def _render(self, frame: Keyframe) -> Rendering:
        return self._mapper.optimiser.rasterizer.render(self._rig.face_poses(frame.camera_from_world), self._rig.size)

    def _advance(self, frame: Keyframe) -> None:
        edges = edge_pixels(frame.faces[0], self._resample.valid[0])
        if edges.mean() < MIN_EDGES:
            return
        if not self._mapper.keyframes:
            if not frame.held_out:
                self._add_keyframe(frame, None)
            return
        with self.stopwatch("tracking"):
            self._track(frame, edges)
        with self.stopwatch("mapping"):
            rendering = self._render(frame)
            wanted = not frame.held_out and self._is_keyframe(frame, Rendering(rendering.channels[0]))
        if wanted:
            self._add_keyframe(frame, rendering)
        else:
            self._history.add(frame.index, frame.camera_from_world, self._mapper.keyframes[-1])
        with self.stopwatch("mapping"):
            self._mapper.fit(self._config.background_iterations)

    def _track(self, frame: Keyframe, edges: np.ndarray) -> None:
        splats, start = self._mapper.optimiser.rasterizer, self._starting_pose(frame)
        frame.camera_from_world, frame.exposure, count = self._tracker.descend(splats, frame.faces, start, edges[None])
        self.counts.update(tracker_calls=1, tracking_iterations=count, tracking_renders=count)
        self._last_tracked = frame.index

    def _is_keyframe(self, frame: Keyframe, front: Rendering) -> bool:
        window, median_depth = self._mapper.window, float(np.median(seeding.solid_depths(front)))
        seen = self._mapper.seen_from([frame.camera_from_world, window[0].camera_from_world])
        return is_keyframe(frame, window, seen, median_depth, self._config.keyframe_interval)

    def _add_keyframe(self, frame: Keyframe, rendering: Rendering | None) -> None:
        """`rendering` is the map on every face at the frame's pose; None for the first keyframe."""
        mean = 1 / (3 * self._rig.size**2)
        frame.losses = [L1(*face, frame.exposure, mean) for face in zip(frame.faces, self._resample.valid, strict=True)]
        with self.stopwatch("depth"):
            depths = self._seed_depths(frame, rendering) * self._resample.valid
        with self.stopwatch("mapping"):
            self._history.add_keyframe(frame)
            self._last_tracked = frame.index
            self._mapper.admit(frame)
            colours = ((frame.faces / 255 - frame.exposure[1]) / np.exp(frame.exposure[0])).clip(0, 1)
            sparsity = self._config.pixels_per_seed / (1 if rendering else 2)
            for face in zip(self._rig.face_poses(frame.camera_from_world), colours, depths, strict=True):
                self._mapper.optimiser.add(seeding.seeds(self._rig, *face, sparsity, self._rng), frame.index)
            if rendering is None:
                self._mapper.fit_first()
            else:
                self._mapper.fit_newest()

    def _starting_pose(self, frame: Keyframe) -> np.ndarray:
        return self._history.pose(self._last_tracked)

    def _seed_depths(self, frame: Keyframe, rendering: Rendering | None) -> np.ndarray:
        """z on every face, [K, S, S]."""
        if rendering is None:
            return seeding.first_depths(frame.faces.shape[:3], self._rng)
        return np.stack([seeding.guessed_depths(Rendering(face), self._rng) for face in rendering.channels])
