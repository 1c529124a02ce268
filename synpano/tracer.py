"""The ground truth that a rendered panorama does not hold: that of a lens's own rays, normals and flow."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from synpano.flow import optical_flow
from synpano.frame import Frame
from synpano.paths.survey import Survey
from synpano.sensor import Sensor

if TYPE_CHECKING:
    from synpano.mesh import Mesh


class Tracer:
    def __init__(self, sensor: Sensor, survey: Survey) -> None:
        self._sensor, self._survey = sensor, survey

    def frame(self, index: int, panorama: Frame) -> Frame:
        """What a perfect camera records, with the ground truth that was asked for."""
        sensor, settings, frame = self._sensor, self._sensor.settings, panorama
        if settings.lens or settings.normals:
            traced = self._trace(index, sensor.through_lens(panorama.colour))
            frame = replace(traced if settings.lens else panorama, normals=traced.normals if settings.normals else None)
        if frame.normals is not None:
            frame.normals[frame.range == 0] = 0
        if settings.flow and index + 1 < settings.frames:
            poses = sensor.world_from_camera[index : index + 2]
            flow, occlusion = optical_flow(settings.camera, sensor.rays, sensor.mask, frame.range, poses, self._mesh)
            frame = replace(frame, flow=flow, occlusion=occlusion)
        return frame

    def _trace(self, index: int, colour: np.ndarray) -> Frame:
        """Each pixel's own ray is cast at the scene, because resampled range and labels are wrong at every edge."""
        mask, pose = self._sensor.mask, self._sensor.world_from_camera[index]
        rotation, centre = pose[:3, :3], pose[:3, 3]
        directions = self._sensor.rays @ rotation.T
        ranges, hits = np.zeros(mask.shape), np.full(mask.shape, -1)
        ranges[mask], hits[mask] = self._mesh.cast(centre, directions[mask])
        instance = np.where(hits < 0, 0, self._survey.triangle_instances[hits]).astype(np.uint16)
        return Frame(
            colour=colour,
            range=np.where(hits < 0, 0, ranges).astype(np.float32),
            semantic=self._survey.instance_classes[instance],
            instance=instance,
            normals=(self._mesh.normals(hits, directions) @ rotation).astype(np.float32),
        )

    @cached_property
    def _mesh(self) -> "Mesh":
        from synpano.mesh import Mesh  # it loads numba, which a plain sequence does without

        return Mesh(self._survey.triangles)
