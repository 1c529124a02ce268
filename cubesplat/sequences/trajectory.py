"""Timed poses, and their TUM text form."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from cubesplat.errors import CubeSplatError
from cubesplat.files import write_text
from cubesplat.geometry import rigid
from cubesplat.sequences.rows import read_rows

COLUMNS = "timestamp tx ty tz qx qy qz qw"


@dataclass(frozen=True)
class Trajectory:
    timestamps: np.ndarray  # [N] seconds
    world_from_camera: np.ndarray  # [N, 4, 4]

    def __len__(self) -> int:
        return len(self.timestamps)


def read_trajectory(path: Path) -> Trajectory:
    """Read TUM rows, in time order."""
    rows = [row.numbers(COLUMNS) for row in read_rows(path, COLUMNS)]
    if not rows:
        return Trajectory(np.empty(0), np.empty((0, 4, 4)))
    table = np.array(sorted(rows, key=lambda row: row[0]))
    broken = np.abs(np.linalg.norm(table[:, 4:], axis=1) - 1) > 0.02
    if broken.any():
        raise CubeSplatError(
            f"{path}: the pose at time {table[broken][0, 0]} has no unit quaternion: the columns must be '{COLUMNS}'"
        )
    return Trajectory(table[:, 0], rigid(Rotation.from_quat(table[:, 4:]).as_matrix(), table[:, 1:4]))


def write_trajectory(path: Path, trajectory: Trajectory) -> None:
    """Write TUM rows whose quaternions never flip sign."""
    lines = [f"# {COLUMNS}"]
    previous = np.array([0.0, 0.0, 0.0, 1.0])
    for timestamp, pose in zip(trajectory.timestamps, trajectory.world_from_camera, strict=True):
        xyzw = Rotation.from_matrix(pose[:3, :3]).as_quat()
        previous = xyzw if xyzw @ previous >= 0 else -xyzw
        lines.append(" ".join(f"{value:.9f}" for value in (timestamp, *pose[:3, 3], *previous)))
    write_text(path, "\n".join(lines) + "\n")
