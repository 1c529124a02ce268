"""Every tracked pose, tied to the keyframes on either side so that it follows when they are refined."""

import numpy as np

from cubesplat.geometry import interpolate, orthonormalise
from cubesplat.slam.frame import Frame
from cubesplat.slam.similarity import rigid_pose


def _offset(camera_from_world: np.ndarray, keyframe: Frame) -> np.ndarray:
    return camera_from_world @ np.linalg.inv(keyframe.local_from_world)


class History:
    def __init__(self) -> None:
        self._ties: dict[int, list[tuple[Frame, np.ndarray]]] = {}  # keyframes, each with camera_from_keyframe
        self._open: list[int] = []  # frames since the last keyframe
        self._first_steady = 0  # how many poses came before the latest jump

    def __contains__(self, index: int) -> bool:
        return index in self._ties

    def add(self, index: int, camera_from_world: np.ndarray, keyframe: Frame) -> None:
        self._ties[index] = [(keyframe, _offset(camera_from_world, keyframe))]
        self._open.append(index)

    def add_keyframe(self, keyframe: Frame) -> None:
        """Call this while the keyframe still has its tracked pose, whose error the frames before it share."""
        for index in self._open:
            self._ties[index].append((keyframe, _offset(self.pose(index), keyframe)))
        self._ties[keyframe.index], self._open = [(keyframe, np.eye(4))], []

    def pose(self, index: int) -> np.ndarray:
        """camera_from_world. The nearer keyframe has the greater say."""
        poses = [rigid_pose(offset @ keyframe.local_from_world) for keyframe, offset in self._ties[index]]
        if len(poses) == 1:
            return orthonormalise(poses[0])
        before, after = (np.linalg.norm(offset[:3, 3]) for _, offset in self._ties[index])
        return interpolate(poses[0], poses[1], float(before / (before + after + 1e-12)))

    def poses(self) -> dict[int, np.ndarray]:
        return {index: self.pose(index) for index in self._ties}

    def keyframe_indices(self) -> list[int]:
        return [index for index, ((keyframe, _), *_) in self._ties.items() if keyframe.index == index]

    def forget_velocity(self) -> None:
        """The next pose does not continue the motion so far."""
        self._first_steady, self._open = len(self._ties), []

    def predict(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """The latest pose, and where constant velocity takes it by frame `index`; no further after a long gap."""
        newest = reversed(self._ties)
        last, before = next(newest), next(newest)
        previous = self.pose(last)
        if index - last > 4 or len(self._ties) < self._first_steady + 2:
            return previous, previous
        return previous, interpolate(self.pose(before), previous, (index - before) / (last - before))
