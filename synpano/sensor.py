"""From a rendered panorama to the frame that the chosen camera records, with the ground truth that was asked for."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import cv2
import numpy as np

from cubesplat.cameras.camera import RIG_FROM_PAL
from cubesplat.cameras.equirect import Equirect
from synpano import degrade
from synpano.flow import optical_flow
from synpano.frame import Frame
from synpano.paths import CameraPath
from synpano.paths.survey import Survey
from synpano.sampling import sample
from synpano.settings import FRAME_RATE, Settings

if TYPE_CHECKING:
    from synpano.mesh import Mesh


class Sensor:
    def __init__(self, settings: Settings, survey: Survey, path: CameraPath) -> None:
        self._settings, self._survey, self._path = settings, survey, path
        indices, camera = np.arange(settings.frames), settings.camera
        self.panorama_from_camera = RIG_FROM_PAL if settings.lens else np.eye(4)
        self.world_from_panorama = path.poses(indices)
        self.world_from_camera = self.world_from_panorama @ self.panorama_from_camera
        self.gains = degrade.exposure_gains(indices / FRAME_RATE, settings.exposure_drift, settings.seed)
        self.mask = settings.lens.mask() if settings.lens else np.ones((camera.height, camera.width), bool)

    def capture(self, index: int, panorama: Frame) -> Frame:
        settings, frame = self._settings, panorama
        if settings.lens or settings.normals:
            traced = self._trace(index, self._through_lens(panorama.colour))
            frame = replace(traced if settings.lens else panorama, normals=traced.normals if settings.normals else None)
        if frame.normals is not None:
            frame.normals[frame.range == 0] = 0
        if settings.flow and index + 1 < settings.frames:
            poses = self.world_from_camera[index : index + 2]
            flow, occlusion = optical_flow(settings.camera, self._rays, self.mask, frame.range, poses, self._mesh)
            frame = replace(frame, flow=flow, occlusion=occlusion)
        if settings.degraded:
            frame = replace(frame, colour=self._degraded(index, panorama), clean=frame.colour)
        return frame

    def _trace(self, index: int, colour: np.ndarray) -> Frame:
        """Each pixel's own ray is cast at the scene, because resampled range and labels are wrong at every edge."""
        rotation, centre = self.world_from_camera[index, :3, :3], self.world_from_camera[index, :3, 3]
        directions = self._rays @ rotation.T
        ranges, hits = np.zeros(self.mask.shape), np.full(self.mask.shape, -1)
        ranges[self.mask], hits[self.mask] = self._mesh.cast(centre, directions[self.mask])
        instance = np.where(hits < 0, 0, self._survey.triangle_instances[hits]).astype(np.uint16)
        return Frame(
            colour=colour,
            range=np.where(hits < 0, 0, ranges).astype(np.float32),
            semantic=self._survey.instance_classes[instance],
            instance=instance,
            normals=(self._mesh.normals(hits, directions) @ rotation).astype(np.float32),
        )

    def _degraded(self, index: int, panorama: Frame) -> np.ndarray:
        settings, light = self._settings, degrade.to_light(panorama.colour)
        if settings.blur:
            now = np.array([index])
            motion = np.concatenate([self._path.velocity(now), self._path.spin(now)])
            twist = (motion @ self.world_from_panorama[index, :3, :3]).ravel()
            light = degrade.motion_blur(light, panorama.range, settings.blur * twist)
        light = self._through_lens(light).clip(0) * self.gains[index]
        return degrade.to_colour(degrade.add_noise(light, settings.noise, settings.seed, index)) * self.mask[..., None]

    def _through_lens(self, panorama: np.ndarray) -> np.ndarray:
        if not self._settings.lens:
            return panorama
        return sample(panorama, self._lookup, cv2.INTER_CUBIC) * self.mask[..., None]

    @cached_property
    def _rays(self) -> np.ndarray:
        return self._settings.camera.rays()

    @cached_property
    def _lookup(self) -> np.ndarray:
        width = self._settings.width
        return Equirect(width, width // 2).project(self._rays @ self.panorama_from_camera[:3, :3].T)

    @cached_property
    def _mesh(self) -> "Mesh":
        from synpano.mesh import Mesh  # it loads numba, which a plain sequence does without

        return Mesh(self._survey.triangles)
