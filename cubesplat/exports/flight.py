"""A steady camera path through a run, for videos."""

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d

from cubesplat.errors import CubeSplatError
from cubesplat.exports.stored import StoredRun
from cubesplat.exports.survey import level_pose
from cubesplat.geometry import normalise

FPS, MAX_SECONDS = 30, 3600
_SMOOTHING = 3  # frames of the run
_PACE, _TURN, _SHORTEST = 0.25, np.radians(20), 2.0  # a second: distances to the scene, and radians; then seconds


def flight(run: StoredRun, seconds: float | None, turning: bool) -> np.ndarray:
    """world_from_camera for each video frame, with a level horizon. Unless `turning`, it keeps its first heading."""
    if seconds is not None and not 0 < seconds <= MAX_SECONDS:
        raise CubeSplatError(f"--seconds must be more than 0 and at most {MAX_SECONDS}, not {seconds:g}")
    frames, poses, up = run.record.tracked, run.path.world_from_camera, run.survey.up
    # Lost frames are flown over. Odd reflection keeps the ends of the path where they are.
    every = np.arange(frames[0], frames[-1] + 1)
    columns = np.transpose([np.interp(every, frames, column) for column in np.c_[poses[:, :3, 3], poses[:, :3, 2]].T])
    margin = 4 * _SMOOTHING
    smooth = gaussian_filter1d(
        np.pad(columns, [(margin, margin), (0, 0)], "reflect", reflect_type="odd"), _SMOOTHING, 0
    )

    steps = np.diff(smooth[margin:-margin], axis=0)
    travel, turn = (np.linalg.norm(part, axis=1).sum() for part in np.hsplit(steps, 2))
    seconds = seconds or np.clip(
        max(travel / run.survey.distance / _PACE, turning * turn / _TURN), _SHORTEST, MAX_SECONDS
    )
    times = margin + np.linspace(0, len(every) - 1, max(round(seconds * FPS), 1))
    position, forward = np.hsplit(make_interp_spline(np.arange(len(smooth)), smooth)(times), 2)
    if not turning:
        forward[:] = normalise(np.cross(up, poses[0, :3, 0]))
    return level_pose(position, forward, up)
