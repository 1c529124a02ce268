"""Photo-SLAM, frame by frame: extract, track, make a keyframe, close loops, fit the Gaussians."""

from collections import Counter, deque

import numpy as np
from pydantic import Field

from baselines.photo_slam.features import Extractor
from baselines.photo_slam.gaussian_mapping import GaussianMapper
from baselines.photo_slam.local_mapping import insert_keyframe
from baselines.photo_slam.loops import close_loop
from baselines.photo_slam.sparse_map import Frame, SparseMap
from baselines.photo_slam.startup import Startup
from baselines.photo_slam.tracking import Tracker
from cubesplat.cameras.camera import Camera
from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import Rig
from cubesplat.geometry import invert
from cubesplat.settings import Settings
from cubesplat.splatting.gaussians import Gaussians
from cubesplat.stopwatch import Stopwatch

YOUNG = 10  # keyframes: a map with no more is given up when lost frames can start another
MAX_EARLY = 600  # frames before a start, which get their poses afterwards


class Config(Settings):
    features: int = Field(default=2000, ge=200, le=20_000)  # at most, in a frame
    mapping_steps: int = Field(default=20, ge=1)  # for each frame; a step fits one keyframe
    loop_closure: bool = True


class PhotoSlam:
    def __init__(self, camera: Camera, config: Config, device: str = "cpu") -> None:
        self.faces: tuple[str, ...] = ("front",)
        self.stopwatch, self.counts = Stopwatch(), Counter[str]()

        self._config, self._rng = config, np.random.default_rng(config.seed)
        self._resample = Resampler(camera, Rig.of(self.faces, config.face_size_on(camera)))
        self._extract = Extractor(self._resample.valid[0], config.features)
        self._startup = Startup(self._rng)
        self._mapper = GaussianMapper(self._resample.valid[0], device, self._rng.spawn(1)[0])
        self._map = SparseMap()
        self._tracker: Tracker | None = None
        self._early: deque[Frame] = deque(maxlen=MAX_EARLY)
        self._frames = 0

    def process(self, image: np.ndarray, held_out: bool = False, ranges: np.ndarray | None = None) -> None:
        """Take the next image, uint8 RGB. A held-out frame is tracked, and leaves both maps as they were."""
        with self.stopwatch("resampling"):
            crop = self._resample(image)[0]
        with self.stopwatch("tracking"):
            frame = Frame(self._frames, self._extract(crop), held_out)
        self._frames += 1
        tracked = self._track(frame, crop)
        if self._map.made <= YOUNG:
            self._early.append(frame)
            if not tracked and not held_out:
                self._start(frame, crop)
        if self._tracker:
            with self.stopwatch("mapping"):
                self._mapper.advance(self._map, self._config.mapping_steps)

    def finish(self) -> None:
        """Call once, after the last frame."""
        if self._tracker:
            with self.stopwatch("mapping"):
                self._mapper.finish(self._map)
        self.counts.update(mapping_steps=self._mapper.steps)

    def poses(self) -> dict[int, np.ndarray]:
        return {index: invert(self._map.pose(index)) for index in sorted(self._map.ties)}

    def pose(self, index: int) -> np.ndarray | None:
        return invert(self._map.pose(index)) if index in self._map.ties else None

    def keyframe_indices(self) -> list[int]:
        return self._mapper.keyframe_indices

    def gaussians(self) -> Gaussians:
        return self._mapper.gaussians

    def _track(self, frame: Frame, crop: np.ndarray) -> bool:
        with self.stopwatch("tracking"):
            if not self._tracker or not self._tracker(frame):
                return False
        if not frame.held_out and self._tracker.wants_keyframe(frame):
            with self.stopwatch("refinement"):
                insert_keyframe(self._map, frame)
            self._mapper.add_keyframe(frame, crop)
            with self.stopwatch("loops"):
                if self._config.loop_closure and (moves := close_loop(self._map, frame, self._rng)):
                    self.counts.update(loops=1)
                    self._mapper.follow_loop(moves)
        return True

    def _start(self, frame: Frame, crop: np.ndarray) -> None:
        """Begin a map if this frame allows, and go back over the frames before it."""
        with self.stopwatch("startup"):
            start = self._startup(frame, crop)
        if start is None:
            return
        self._map = sparse = start.sparse
        self._mapper.forget()
        for keyframe, its_crop in zip(sparse.keyframes, start.crops, strict=True):
            self._mapper.add_keyframe(keyframe, its_crop)
        self._tracker, backwards = (Tracker(sparse, sparse.keyframes[-1], self._rng, self.counts) for _ in range(2))
        with self.stopwatch("tracking"):
            for earlier in reversed(self._early):
                if earlier.index not in sparse.ties:
                    backwards(Frame(earlier.index, earlier.features, earlier.held_out))
