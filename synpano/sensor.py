"""From a rendered panorama to the picture that the chosen camera records."""

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from cubesplat.cameras.camera import RIG_FROM_PAL
from cubesplat.cameras.equirect import Equirect
from synpano import degrade
from synpano.frame import Frame
from synpano.occluders import Occluders
from synpano.paths import CameraPath
from synpano.paths.limits import limits_for
from synpano.sampling import sample
from synpano.settings import FRAME_RATE, Settings


class Sensor:
    def __init__(self, settings: Settings, path: CameraPath, indoor: bool) -> None:
        self.settings, self.path, self._indoor = settings, path, indoor
        indices, camera = np.arange(settings.frames), settings.camera
        self.panorama_from_camera = RIG_FROM_PAL if settings.lens else np.eye(4)
        self.world_from_panorama = path.poses(indices)
        self.world_from_camera = self.world_from_panorama @ self.panorama_from_camera
        self.gains = degrade.exposure_gains(indices / FRAME_RATE, settings.exposure_drift, settings.seed)
        self.mask = settings.lens.mask() if settings.lens else np.ones((camera.height, camera.width), bool)

    def degraded(self, index: int, panorama: Frame, frame: Frame) -> Frame:
        """`frame`, which is what a perfect camera records of `panorama`, as this one records it."""
        settings = self.settings
        if not settings.degraded:
            return frame
        light, cover = degrade.to_light(panorama.colour), None
        if settings.blur:
            now = np.array([index])
            motion = np.concatenate([self.path.velocity(now), self.path.spin(now)])
            twist = (motion @ self.world_from_panorama[index, :3, :3]).ravel()
            light = degrade.motion_blur(light, panorama.range, settings.blur * twist)
        light = self.through_lens(light).clip(0)
        if settings.mount or settings.passers:
            light, cover = self._occluders.over(index, light, frame.range)
            cover *= self.mask
        colour = degrade.to_colour(degrade.add_noise(light * self.gains[index], settings.noise, settings.seed, index))
        return replace(frame, colour=colour * self.mask[..., None], clean=frame.colour, cover=cover)

    def through_lens(self, panorama: np.ndarray) -> np.ndarray:
        if not self.settings.lens:
            return panorama
        return sample(panorama, self._lookup, cv2.INTER_CUBIC) * self.mask[..., None]

    @cached_property
    def rays(self) -> np.ndarray:
        return self.settings.camera.rays()

    @cached_property
    def _panorama_rays(self) -> np.ndarray:
        return self.rays @ self.panorama_from_camera[:3, :3].T

    @cached_property
    def _lookup(self) -> np.ndarray:
        return Equirect(self.settings.width, self.settings.width // 2).project(self._panorama_rays)

    @cached_property
    def _occluders(self) -> Occluders:
        """The floor is taken to be z = 0, or as near to that as the limits on the camera's height allow."""
        settings, poses, (low, high) = self.settings, self.world_from_panorama.copy(), limits_for(self._indoor).heights
        lowest = poses[:, 2, 3].min()
        poses[:, 2, 3] -= np.clip(0, lowest - high, lowest - low)
        return Occluders(poses, self._panorama_rays, settings.mount, settings.passers, not self._indoor, settings.seed)
