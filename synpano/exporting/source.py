"""What is exported: panoramas with a pose for each, generated here or in any TUM-layout folder."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cubesplat.cameras.equirect import Equirect
from cubesplat.errors import CubeSplatError
from cubesplat.progress import OnFrame
from cubesplat.sequences.folders import RECORD, UNFINISHED, find_file
from cubesplat.sequences.sequence import open_sequence
from cubesplat.sequences.trajectory import read_trajectory
from synpano.layout import POSES
from synpano.sequence import load

_SAME_TIME = 1e-3  # seconds


class Source:
    def __init__(self, folder: Path) -> None:
        self.generated = load(folder) if (folder / RECORD).exists() or (folder / UNFINISHED).exists() else None
        if self.generated and not isinstance(self.generated.camera, Equirect):
            raise CubeSplatError(f"{folder} is seen through a lens, and this format needs panoramas: export an archive")
        self.frames = open_sequence(folder)
        self.timestamps = np.array(self.frames.timestamps)
        self.world_from_camera = _poses_at(self.timestamps, folder)

    def indices(self, on_frame: OnFrame) -> Iterator[int]:
        on_frame(0, len(self.frames))
        for index in range(len(self.frames)):
            yield index
            on_frame(index + 1, len(self.frames))


def _poses_at(timestamps: np.ndarray, folder: Path) -> np.ndarray:
    file = find_file(folder, POSES)
    if not file:
        raise CubeSplatError(f"{folder} has no {POSES}, and every format holds poses: add it, as TUM rows")
    trajectory = read_trajectory(file)
    rows = np.searchsorted(trajectory.timestamps, timestamps - _SAME_TIME)
    unposed = np.append(trajectory.timestamps, np.inf)[rows] > timestamps + _SAME_TIME
    if unposed.any():
        raise CubeSplatError(f"{file} has no pose for the frame at {timestamps[unposed][0]} s: give each frame one")
    return trajectory.world_from_camera[rows]
