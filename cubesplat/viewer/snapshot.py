"""One moment of a run, as the arrays and viewpoints that the page needs."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from cubesplat.exports.survey import Survey, level_pose
from cubesplat.geometry import normalise
from cubesplat.splatting.gaussians import Gaussians

_WIDEST = 200.0  # viser keeps covariances as float16
_PYRAMID = np.array([[0, 0, 0], [-1, -1, 1.3], [1, -1, 1.3], [1, 1, 1.3], [-1, 1, 1.3]])
_EDGES = _PYRAMID[np.array([[0, 1], [0, 2], [0, 3], [0, 4], [1, 2], [2, 3], [3, 4], [4, 1]])]
_MARKER = 0.018  # of the distance to the scene
_ELEVATION = np.radians(55)  # of the view from above


class Viewpoint(NamedTuple):
    position: np.ndarray
    look_at: np.ndarray  # what the mouse orbits
    up: np.ndarray


class Snapshot:
    def __init__(self, poses: dict[int, np.ndarray], keyframes: list[int], gaussians: Gaussians) -> None:
        """`poses` are world_from_rig by frame index, one or more. The map is copied."""
        self.frames = np.array(sorted(poses))
        self.poses = np.array([poses[index] for index in self.frames])
        self.is_keyframe = np.isin(self.frames, keyframes)
        self.gaussians = Gaussians(gaussians.rows.copy())
        self.survey = Survey(self.gaussians, self.poses)
        self.heights = self.gaussians.means @ self.survey.up

    def splats(self, background: bool, below: float) -> tuple[np.ndarray, ...]:
        """Centres, covariances, colours and opacities. The background is all there or all gone, whatever the cut."""
        shown = Gaussians(self.gaussians.rows[np.where(self.survey.background, background, self.heights <= below)])
        axes = Rotation.from_quat(np.roll(shown.quats_wxyz, -1, axis=1)).as_matrix().astype(np.float32)
        axes *= np.minimum(shown.scales, _WIDEST)[:, None]
        return shown.means, axes @ axes.transpose(0, 2, 1), shown.colours.clip(0, 1), shown.opacities[:, None]

    def path(self) -> np.ndarray:
        """Segments [N, 2, 3] between neighbouring poses."""
        return np.stack([self.poses[:-1, :3, 3], self.poses[1:, :3, 3]], axis=1)

    def markers(self, rows: np.ndarray, size: float = 1.0) -> np.ndarray:
        """Segments [N, 2, 3]: a pyramid that opens forwards, at each of these rows of `poses`."""
        poses, edges = self.poses[rows], _EDGES.reshape(-1, 3) * size * _MARKER * self.survey.distance
        return (edges @ poses[:, :3, :3].transpose(0, 2, 1) + poses[:, None, :3, 3]).reshape(-1, 2, 3)

    def row_at(self, frame: int) -> int:
        """The row of that frame, or of the last one tracked before it."""
        return max(int(np.searchsorted(self.frames, frame, "right")) - 1, 0)

    def from_camera(self, frame: int) -> Viewpoint:
        """It orbits a point just ahead, so that dragging looks round from where the camera stood."""
        pose = self.poses[self.row_at(frame)]
        return Viewpoint(pose[:3, 3], pose[:3, 3] + 0.05 * self.survey.distance * pose[:3, 2], self.survey.up)

    def from_above(self) -> Viewpoint:
        """The whole path and its surroundings, from behind the first camera."""
        survey, up = self.survey, self.survey.up
        middle = self.poses[:, :3, 3].mean(axis=0) - 0.3 * survey.distance * up
        ahead = normalise(np.cross(up, level_pose(middle, self.poses[0, :3, 2], up)[:3, 0]))
        back = np.sin(_ELEVATION) * up - np.cos(_ELEVATION) * ahead
        return Viewpoint(middle + (1.3 * survey.reach + 2.2 * survey.distance) * back, middle, up)
