"""Every tracked pose, tied to the keyframes on either side so that it follows when they are refined."""

import numpy as np

from cubesplat.geometry import interpolate, invert, orthonormalise
from cubesplat.slam.frame import Frame


class History:
    def __init__(self) -> None:
        self._ties: dict[int, list[tuple[Frame, np.ndarray]]] = {}  # keyframes, each with camera_from_keyframe
        self._open: list[int] = []  # frames since the last keyframe

    def add(self, index: int, camera_from_world: np.ndarray, keyframe: Frame) -> None:
        self._ties[index] = [(keyframe, camera_from_world @ invert(keyframe.camera_from_world))]
        self._open.append(index)

    def add_keyframe(self, keyframe: Frame) -> None:
        """Call this while the keyframe still has its tracked pose, whose error the frames before it share."""
        for index in self._open:
            self._ties[index].append((keyframe, self.pose(index) @ invert(keyframe.camera_from_world)))
        self._ties[keyframe.index], self._open = [(keyframe, np.eye(4))], []

    def pose(self, index: int) -> np.ndarray:
        """camera_from_world. The nearer keyframe has the greater say."""
        poses = [offset @ keyframe.camera_from_world for keyframe, offset in self._ties[index]]
        if len(poses) == 1:
            return orthonormalise(poses[0])
        before, after = (np.linalg.norm(offset[:3, 3]) for _, offset in self._ties[index])
        return interpolate(poses[0], poses[1], float(before / (before + after + 1e-12)))

    def poses(self) -> dict[int, np.ndarray]:
        return {index: self.pose(index) for index in self._ties}

    def predict(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """The latest pose, and where constant velocity takes it by frame `index`; no further after a long gap."""
        newest = reversed(self._ties)
        last, before = next(newest), next(newest)
        previous = self.pose(last)
        if index - last > 4:
            return previous, previous
        return previous, interpolate(self.pose(before), previous, (index - before) / (last - before))
