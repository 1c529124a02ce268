"""Timed poses, and their text forms: TUM, KITTI, EuRoC CSV, and the nine columns of SynPano and 360VO."""

import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np
from scipy.spatial.transform import Rotation

from cubesplat.errors import CubeSplatError
from cubesplat.files import write_text
from cubesplat.geometry import rigid
from cubesplat.sequences.rows import Table, read_table

COLUMNS = "timestamp tx ty tz qx qy qz qw"
CAMERA_FROM_BLENDER_CAMERA = np.diag([1.0, -1.0, -1.0, 1.0])  # its own inverse
SAME_TIME, LONGEST_GAP, MOST_STEPS_IN_GAP = 1e-3, 0.25, 5  # seconds, seconds, and usual steps between poses
_NAMED = "frame name x y z qx qy qz qw"
_KITTI = "r11 r12 r13 tx r21 r22 r23 ty r31 r32 r33 tz"
_EUROC = "timestamp p_rs_r_x p_rs_r_y p_rs_r_z q_rs_w q_rs_x q_rs_y q_rs_z"
_EUROC_STATE = 17  # columns, with velocity and biases
_NEGATE_Z = np.diag([1.0, 1.0, -1.0, 1.0])
_TOLERANCE = 0.02  # of a rotation that was written with few digits


@dataclass(frozen=True)
class Trajectory:
    timestamps: np.ndarray  # [N] seconds
    world_from_camera: np.ndarray  # [N, 4, 4]

    def __len__(self) -> int:
        return len(self.timestamps)

    def at(self, times: np.ndarray) -> "Trajectory":
        """Interpolated poses for those of `times` that are covered: not past an end, and not inside a long gap."""
        times = np.asarray(times, float)
        known, first = np.unique(self.timestamps, return_index=True)
        if not len(known) or not len(times):
            return Trajectory(np.empty(0), np.empty((0, 4, 4)))
        after = np.searchsorted(known, times).clip(max=len(known) - 1)
        before = np.where(known[after] <= times, after, after - 1).clip(min=0)
        gap = known[after] - known[before]
        longest = min(LONGEST_GAP, MOST_STEPS_IN_GAP * np.median(np.diff(known))) if len(known) > 1 else 0
        bridged = (gap > 0) & (gap <= longest)
        fraction = (times - known[before]) / np.where(gap > 0, gap, np.inf)
        fraction = np.where(bridged, fraction, fraction.round())
        covered = bridged | (np.abs(known[before] + fraction * gap - times) <= SAME_TIME)
        start, end = self.world_from_camera[first[before]], self.world_from_camera[first[after]]
        turn = Rotation.from_matrix(start[:, :3, :3].transpose(0, 2, 1) @ end[:, :3, :3]).as_rotvec()
        rotations = start[:, :3, :3] @ Rotation.from_rotvec(fraction[:, None] * turn).as_matrix()
        poses = rigid(rotations, start[:, :3, 3] + fraction[:, None] * (end - start)[:, :3, 3])
        return Trajectory(times[covered], poses[covered])


@dataclass(frozen=True)
class NamedPoses:
    """Poses that belong to image files, not to times."""

    dataset: str
    world_from_camera: dict[str, np.ndarray]  # by `image_key`


def image_key(name: str) -> str:
    """What is left of an image's name however it has been moved or converted."""
    return re.sub(r"\.[a-z]+$", "", PureWindowsPath(name.lower()).name)


def read_trajectory(path: Path) -> Trajectory:
    """In time order and in our axes. KITTI's rows are stamped from 0, and the nine columns by their frame numbers."""
    return read_poses(path)[0]


def read_poses(path: Path) -> tuple[Trajectory, NamedPoses | None]:
    """The trajectory, and the same by image where the file names images. The count of columns tells the form."""
    table = read_table(path, COLUMNS)
    if not table.rows:
        return Trajectory(np.empty(0), np.empty((0, 4, 4))), None
    fields = table.rows[0].fields()
    if len(fields) == len(_NAMED.split()) and re.search(r"\.[A-Za-z]{3,4}$", fields[1]):
        return _read_named(table)
    if len(fields) == len(_KITTI.split()):
        matrices = table.numbers(_KITTI).reshape(-1, 3, 4)
        poses = [checked_pose(row.place, matrix) for row, matrix in zip(table.rows, matrices, strict=True)]
        return Trajectory(np.arange(len(poses), dtype=float), np.array(poses)), None
    if len(fields) == _EUROC_STATE or "q_rs_w" in table.header.lower():
        values = table.numbers(_EUROC + " …" * (len(fields) - 8))
        return from_quaternions(path, np.c_[values[:, 0] / 1e9, values[:, [1, 2, 3, 5, 6, 7, 4]]]), None
    return from_quaternions(path, table.numbers(COLUMNS)), None


def from_quaternions(name: object, rows: np.ndarray) -> Trajectory:
    """From [N, 8] in TUM's columns, in any order of time."""
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    problems = {
        "is not finite: mend or delete it": ~np.isfinite(rows).all(axis=1),
        f"has no unit quaternion: the columns must be '{COLUMNS}'": (
            np.abs(np.linalg.norm(rows[:, 4:], axis=1) - 1) > _TOLERANCE
        ),
    }
    for problem, found in problems.items():
        if found.any():
            raise CubeSplatError(f"{name}: the pose at time {rows[found][0, 0]} {problem}")
    return Trajectory(rows[:, 0], rigid(Rotation.from_quat(rows[:, 4:]).as_matrix(), rows[:, 1:4]))


def checked_pose(name: str, matrix: np.ndarray) -> np.ndarray:
    """[3 or 4, 4] to [4, 4]."""
    if not np.isfinite(matrix).all():
        raise CubeSplatError(f"{name}: the pose is not finite: mend or delete it")
    if len(matrix) == 4 and np.abs(matrix[3] - (0, 0, 0, 1)).max() > 1e-6:
        raise CubeSplatError(f"{name}: the pose's last row is not 0 0 0 1: write the matrix row by row")
    rotation = matrix[:3, :3]
    if np.abs(rotation @ rotation.T - np.eye(3)).max() > _TOLERANCE or np.linalg.det(rotation) < 0:
        raise CubeSplatError(f"{name}: the pose's first three columns are not a rotation: mend or delete it")
    return rigid(rotation, matrix[:3, 3])


def write_trajectory(path: Path, trajectory: Trajectory) -> None:
    """Write TUM rows whose quaternions never flip sign."""
    lines = [f"# {COLUMNS}"]
    previous = np.array([0.0, 0.0, 0.0, 1.0])
    for timestamp, pose in zip(trajectory.timestamps, trajectory.world_from_camera, strict=True):
        xyzw = Rotation.from_matrix(pose[:3, :3]).as_quat()
        previous = xyzw if xyzw @ previous >= 0 else -xyzw
        lines.append(" ".join(f"{value:.9f}" for value in (timestamp, *pose[:3, 3], *previous)))
    write_text(path, "\n".join(lines) + "\n")


def _read_named(table: Table) -> tuple[Trajectory, NamedPoses]:
    """Both data sets have Blender's camera axes, once 360VO's left-handed z is negated."""
    values = table.numbers(_NAMED, words=("name",))
    names = [table.rows[row].fields()[1] for row in np.argsort(values[:, 0], kind="stable")]
    written = from_quaternions(table.path, values)
    is_360vo = "finalcolor" in names[0].lower() or re.search(r"\bframe\W+name\b", table.header.lower())
    poses = _NEGATE_Z @ written.world_from_camera @ _NEGATE_Z if is_360vo else written.world_from_camera
    poses = poses @ CAMERA_FROM_BLENDER_CAMERA
    named = NamedPoses(
        "360VO" if is_360vo else "SynPano (released)", dict(zip(map(image_key, names), poses, strict=True))
    )
    return Trajectory(written.timestamps, poses), named
