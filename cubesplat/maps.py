"""The Python API's map, which draws itself at any pose, and a saved run read back."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cubesplat.cameras.rig import Rig
from cubesplat.errors import CubeSplatError
from cubesplat.exports.drawing import View, draw_panorama, draw_pinhole
from cubesplat.exports.stored import read_run
from cubesplat.geometry import invert
from cubesplat.runs.record import Record
from cubesplat.sequences.trajectory import checked_pose
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.ply import SplatMap
from cubesplat.splatting.rasterizer import Rasterizer


class Map:
    """Poses are world_from_camera, [4, 4]. A PAL's views come out upright, as a panoramic camera's would."""

    def __init__(self, splats: SplatMap, rig_from_camera: np.ndarray, face_size: int) -> None:
        self.gaussians = splats.gaussians
        self._splats, self._camera_from_rig, self._size = splats, invert(rig_from_camera), face_size
        self._fixed = create_rasterizer("cpu", splats.gaussians) if splats.harmonics is None else None

    def panorama(self, pose: ArrayLike, width: int | None = None) -> View:
        """Equirectangular, `width` by half of it."""
        return draw_panorama(*self._place(pose), 4 * self._size if width is None else width)

    def faces(self, pose: ArrayLike, size: int | None = None) -> View:
        """Front, right, back, left, up and down, along a first axis of 6."""
        splats, world_from_rig = self._place(pose)
        size = self._size if size is None else size
        world_from_faces = world_from_rig @ invert(Rig.cube(size).face_from_camera)
        views = [draw_pinhole(splats, world_from_face, size, size) for world_from_face in world_from_faces]
        return View(*map(np.stack, zip(*views, strict=True)))

    def pinhole(self, pose: ArrayLike, width: int, height: int, fov: float = 90) -> View:
        """Looking ahead, with `fov` degrees along the longer side."""
        return draw_pinhole(*self._place(pose), width, height, fov)

    def _place(self, pose: ArrayLike) -> tuple[Rasterizer, np.ndarray]:
        pose = np.asarray(pose, float)
        if pose.shape != (4, 4):
            raise CubeSplatError("a pose must be a 4×4 world-from-camera matrix; a lost frame has none")
        pose = checked_pose("the view", pose)
        return self._fixed or create_rasterizer(
            "cpu", self._splats.seen_from(pose[:3, 3])
        ), pose @ self._camera_from_rig


class Run(NamedTuple):
    record: Record  # run.json
    poses: dict[int, np.ndarray]  # world_from_camera by frame index
    map: Map


def load_run(folder: Path | str) -> Run:
    stored = read_run(Path(folder))
    rig_from_camera = np.array(stored.record.rig_from_camera)
    poses = {index: pose @ rig_from_camera for index, pose in stored.poses.items()}
    return Run(stored.record, poses, Map(stored.map, rig_from_camera, stored.record.config["face_size"]))
