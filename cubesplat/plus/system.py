"""cube-splat-plus: the paper's loop, with each of its steps extended."""

from math import ceil

import numpy as np

from cubesplat.cameras.camera import Camera
from cubesplat.depth.prior import Depth, Landmarks
from cubesplat.geometry import baseline
from cubesplat.places.memory import Places
from cubesplat.plus.atlas import Atlas
from cubesplat.plus.backdrop import backdrop
from cubesplat.plus.coarse_tracker import CoarseTracker
from cubesplat.plus.config import PlusConfig
from cubesplat.plus.loops import close_loop
from cubesplat.plus.occluders import Occluders
from cubesplat.plus.recovery import relocalise, wide_start
from cubesplat.slam.frame import Frame
from cubesplat.slam.refinement import MIN_SIGHTINGS
from cubesplat.slam.seeding import seeds, view_of
from cubesplat.slam.startup import Start
from cubesplat.slam.system import Slam
from cubesplat.slam.tracking import Quality
from cubesplat.splatting.gaussians import Gaussians

NEIGHBOURS = 3  # keyframes that a frame is placed against
# Patches found, over the recent mean: under these a frame is lost, and unfit to be a keyframe.
LOST, DOUBTFUL = 0.1, 0.4
CLOSING_KEYFRAMES = 512  # at most, together. Apart, each block spoils what it shares with the one before
SPACING = 0.12  # times the scene's distance: what older keyframes thin out to


class PlusSlam(Slam):
    def __init__(self, camera: Camera, config: PlusConfig, device: str = "cpu") -> None:
        super().__init__(camera, config, device)
        self._config = config
        self._atlas = Atlas(self._splats, self._rig.size)
        self._occluders = Occluders(self._splats, self._rig.size, self._valid)
        self._places = Places(config.seed)
        if config.refine_frames:
            self._tracker = CoarseTracker(config, self._tracking_rig)
        self._latest_depth: Depth | None = None
        self._usual_patches, self._doubtful = 0.0, False

    def gaussians(self) -> Gaussians:
        return self._atlas.gaussians()

    def _start_up(self, frame: Frame) -> Start | None:
        with self.stopwatch("startup"):
            if self._startup.follow(frame):
                return self._startup.solve()
            if self._config.recovery and (start := wide_start(self._startup, frame)):
                return start
            self._startup.restart(frame)
            return None

    def _begin(self, start: Start | None) -> None:
        if start and self._config.masking:
            self._find_mount(start.frames)
        super()._begin(start)

    def _track(self, frame: Frame) -> Quality | None:
        quality = super()._track(frame)
        if quality and self._place(frame):
            return quality
        if not self._config.recovery or not self._latest_depth:
            return None
        with self.stopwatch("recovery"):
            if not relocalise(self._places, self.keyframes, self._latest_depth, frame):
                return None
            self._place(frame)
            self._history.forget_velocity()
            self._atlas.focus(self._near(frame, self._config.local_keyframes), self._distance)
        self.counts["recoveries"] += 1
        self._doubtful = False
        return Quality(loss=np.inf, agreement=1.0, coverage=0.0, distance=self._distance)  # it asks for a keyframe

    def _place(self, frame: Frame) -> bool:
        """Refine a tracked pose on the real images. False if they do not bear it out."""
        if not self._config.refine_frames:
            return True
        with self.stopwatch("refinement"):
            near = self._near(frame, NEIGHBOURS)
            count = self._refiner.locate(frame, [host for host in self._refiner.hosts if host.frame in near])
        usual = self._usual_patches or count
        if count < max(LOST * usual, min(MIN_SIGHTINGS, DOUBTFUL * usual)):
            return False
        self._usual_patches, self._doubtful = 0.85 * usual + 0.15 * count, count < DOUBTFUL * usual
        return True

    def _wants_keyframe(self, frame: Frame, quality: Quality) -> bool:
        return not self._doubtful and super()._wants_keyframe(frame, quality)

    def _add_frame(self, frame: Frame) -> None:
        self._history.add(frame.index, frame.camera_from_world, self._near(frame, 1)[0])

    def _map(self, frame: Frame, others: list[Frame], landmarks: Landmarks) -> None:
        if others is self.keyframes:
            others = self._near(frame, self._config.local_keyframes)
            if self._config.masking:
                self._find_mount([frame])
        super()._map(frame, others, landmarks)

    def _grow(self, frame: Frame, depth: Depth) -> None:
        config, self._latest_depth = self._config, depth
        local = [*self._near(frame, config.local_keyframes - 1), frame]
        with self.stopwatch("seeding"):
            self._atlas.focus(local, self._distance)
        if config.masking:
            with self.stopwatch("masking"):
                self._occluders.find_passers(frame, depth, self._distance)
        self.keyframes.append(frame)
        with self.stopwatch("seeding"):
            self._atlas.add(frame, seeds(self._rig, frame, depth, view_of(self._rig, self._splats, frame)))
        with self.stopwatch("mapping"):
            self._mapper.fit_newest(local)
        with self.stopwatch("refinement"):
            self._refiner.add(frame, depth, self._distance)
        with self.stopwatch("places"):
            self._remember(frame, depth)
            self._thin()

    def _remember(self, frame: Frame, depth: Depth) -> None:
        if self._config.loops or self._config.recovery:
            self._places.add(frame.index, self._places.describe(frame.faces, frame.valid), depth)
        if self._config.loops and close_loop(self._places, self._refiner, self._distance):
            self.counts["loops"] += 1
            self._refiner.adjust_all(3)
            self._atlas.focus(self._near(frame, self._config.local_keyframes), self._distance)

    def _thin(self) -> None:
        """A keyframe that leaves the newest ones is let go, unless it is the only one in its part of space."""
        position = len(self.keyframes) - 1 - self._config.local_keyframes
        if position < 1:
            return
        frame, older = self.keyframes[position], self.keyframes[:position]
        heirs = self._near(frame, NEIGHBOURS, older)
        heir = self._near(frame, 1, heirs)[0]
        if baseline(frame.camera_from_world, heir.camera_from_world) > SPACING * self._distance:
            self._refiner.link(frame, heirs)
            return
        del self.keyframes[position]
        self._refiner.remove(frame)
        if self._config.loops or self._config.recovery:
            self._places.remove(frame.index)
        self._atlas.bequeath(frame.index, heir.index)
        frame.retire(heir)

    def _close(self) -> None:
        with self.stopwatch("masking"):
            self._occluders.finish()
            self._fill_behind_mount()
        if self._config.global_pass:
            with self.stopwatch("refinement"):
                self._refiner.widen()
                self._refiner.adjust_all(5)
        with self.stopwatch("mapping"):
            count = ceil(len(self.keyframes) / ceil(len(self.keyframes) / CLOSING_KEYFRAMES))
            for start in range(0, len(self.keyframes), count):
                block = self.keyframes[start : start + count]
                self._atlas.focus(block, self._distance)
                self._mapper.close(block)

    def _fill_behind_mount(self) -> None:
        if self._valid is None or not (mount := self._resample.valid & ~self._valid).any():
            return
        self.counts["mount_permille"] = round(1000 * mount.mean())
        self._atlas.focus(self.keyframes[-1:], self._distance)
        self._atlas.add(self.keyframes[-1], backdrop(self._rig, self.keyframes[-1], mount))

    def _find_mount(self, frames: list[Frame]) -> None:
        with self.stopwatch("masking"):
            self._occluders.find_mount(frames, self._distance)
        self._valid = self._occluders.valid

    def _near(self, frame: Frame, count: int, among: list[Frame] | None = None) -> list[Frame]:
        """The keyframes nearest to a frame, oldest first."""
        among = self.keyframes if among is None else among
        if len(among) <= count:
            return list(among)
        lengths = baseline(np.array([other.camera_from_world for other in among]), frame.camera_from_world)
        return [among[i] for i in np.sort(np.argsort(lengths)[:count])]
