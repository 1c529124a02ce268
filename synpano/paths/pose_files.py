"""A user's own path: timed poses in a TUM file, or keyposes with no times."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from cubesplat.errors import CubeSplatError
from cubesplat.sequences.rows import read_rows
from cubesplat.sequences.trajectory import COLUMNS, read_trajectory
from synpano.paths.bezier import CameraPath, aimed, through
from synpano.paths.limits import breaches, closest_approach, limits_for
from synpano.paths.survey import Survey
from synpano.settings import FRAME_RATE, FRAMES

_KEYPOSE_COLUMNS = {3: "x y z", 6: "x y z yaw pitch roll"}
_STEP, _TURN = 0.04, np.radians(2.5)  # a frame: the pace that spaces keyposes out in time
_TOUCHING = 0.02  # metres
_FARTHEST, _LONGEST = 1e4, 1e4  # metres from the origin, where Blender's precision is a millimetre; metres of path


def frames_for(file: Path) -> int:
    """How many frames a file of poses lasts: by its timestamps, or else at a walking pace."""
    return int(np.clip(1 + np.floor(_read(file)[0][-1] + 1e-3), *FRAMES))


def follow_file(file: Path, survey: Survey, frames: int) -> CameraPath:
    """The path through a file's poses. It must not touch the scene; other limits that it breaks become notes."""
    times, poses, timed = _read(file)
    if not timed:
        times = times * (frames - 1) / times[-1]
    elif times[-1] + 1e-3 < frames - 1:
        raise CubeSplatError(
            f"{file} lasts {times[-1] / FRAME_RATE:.2f} s, which is less than {frames} frames at {FRAME_RATE} Hz: "
            "ask for fewer --frames, or stretch its timestamps"
        )
    path = through(times, poses, closed=not timed and np.allclose(poses[0], poses[-1])).until(frames - 1)
    every_frame = np.arange(frames, dtype=float)
    if len(path.keyposes) > frames + 1:
        path = through(every_frame, path.poses(every_frame))
    if np.linalg.norm(path.velocity(np.arange(0, frames - 1, 0.25)), axis=1).sum() / 4 > _LONGEST:
        raise CubeSplatError(f"the path in {file} is over the limit of {_LONGEST:.0f} m: check that it is in metres")

    limits = limits_for(survey.indoor)
    clearance, frame = closest_approach(path, frames, survey.triangles, limits.clearance + 0.001)
    x, y, z = path.positions(np.array([frame]))[0]
    where = f"at frame {frame:.0f}, near ({x:.2f}, {y:.2f}, {z:.2f})"
    if clearance < _TOUCHING:
        raise CubeSplatError(f"the path in {file} runs into the scene {where}: move a pose there, or add one")
    notes = list(breaches(path, frames, replace(limits, min_step=0)))
    if clearance < limits.clearance:
        notes.append(f"passes about {100 * clearance:.0f} cm from a surface {where}")
    return replace(path, notes=tuple(f"the path {note}" for note in notes))


def _read(file: Path) -> tuple[np.ndarray, np.ndarray, bool]:
    """Frames [N] that rise from 0, poses [N, 4, 4], and whether the file gave the times."""
    try:
        rows = read_rows(file, COLUMNS)
    except OSError as error:
        raise CubeSplatError(f"cannot read the trajectory {file} ({error.strerror}): check its path") from None
    if len(rows) < 2:
        raise CubeSplatError(f"{file} holds {len(rows)} poses: a path needs at least 2")
    count = len(rows[0].fields())
    if count == len(COLUMNS.split()):
        trajectory = read_trajectory(file)
        stamps, first = np.unique(trajectory.timestamps, return_index=True)
        _check_places(file, trajectory.world_from_camera[first, :3, 3], "time")
        return (stamps - stamps[0]) * FRAME_RATE, trajectory.world_from_camera[first], True
    if columns := _KEYPOSE_COLUMNS.get(count):
        table = np.array([row.numbers(columns) for row in read_rows(file, columns)])
        changes = np.diff(np.c_[table[:, :3], table[:, 3:] % 360], axis=0)
        table = table[np.r_[True, np.abs(changes).max(axis=1) > 1e-6]]
        _check_places(file, table[:, :3], "place")
        return *_paced(table), False
    forms = "', '".join([*_KEYPOSE_COLUMNS.values(), COLUMNS])
    raise rows[0].error(f"found {count} values, but a row must be one of '{forms}' (write decimals as 1.5)")


def _check_places(file: Path, places: np.ndarray, distinct_in: str) -> None:
    if len(places) < 2:
        raise CubeSplatError(f"the poses in {file} all have the same {distinct_in}: add another")
    if np.abs(places).max() > _FARTHEST:
        raise CubeSplatError(f"{file} has a pose over {_FARTHEST:.0f} m from the origin: use the scene's coordinates")


def _paced(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Frames and poses for rows of keyposes. A camera that is given no angles stays level and faces along the path."""
    positions, angles = table[:, :3], table[:, 3:]
    if not angles.size:
        legs = np.diff(positions, axis=0, prepend=positions[:1], append=positions[-1:])
        if len(table) > 2 and np.allclose(positions[0], positions[-1]):
            legs[0], legs[-1] = legs[-2], legs[1]
        east, north, _ = (legs[:-1] + legs[1:]).T
        angles = np.degrees(np.arctan2(north, east))[:, None] * (1, 0, 0)
    poses = aimed(positions, angles)
    rotations = Rotation.from_matrix(poses[:, :3, :3])
    turns = (rotations[1:] * rotations[:-1].inv()).magnitude()
    steps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    return np.r_[0, np.max([steps / _STEP, turns / _TURN, np.ones(len(steps))], axis=0).cumsum()], poses
