"""What every store of frames offers: image files, a video or a ROS bag."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np


class Frames(ABC):
    """All the frames of a source, in time order. They stay on disk until they are read."""

    timestamps: tuple[float, ...]

    @property
    def pose_rows(self) -> list[list[float]]:
        """Ground truth that is stored in one file with the frames, in TUM's columns."""
        return []

    @abstractmethod
    def describe(self, index: int) -> str:
        """The frame, as an error message should name it."""

    @abstractmethod
    def digests(self, indices: Iterable[int]) -> list[str]:
        """For each frame, a hash that changes when the frame does."""

    @abstractmethod
    def read(self, index: int) -> np.ndarray:
        """uint8 RGB [H, W, 3]."""
