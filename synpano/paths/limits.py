"""The stated limits on a camera's motion, and the check of a whole curve against them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from synpano.paths.bezier import CameraPath, travelled
from synpano.paths.surfaces import least_distance

MAX_TURN = 5.0  # degrees a frame
_CHECKS_A_FRAME = 8
_GAP = 0.01  # metres between the points of a curve whose clearance is measured


@dataclass(frozen=True)
class Limits:
    scale: float  # the size of a path's bends and of the grid it is planned on, against an indoor path's
    clearance: float  # metres from any surface
    min_step: float  # metres a frame
    max_step: float
    acceleration: float  # metres a frame²
    heights: tuple[float, float]  # metres above the floor, where the scene has no roam box


INDOORS = Limits(scale=1, clearance=0.25, min_step=0.02, max_step=0.06, acceleration=0.005, heights=(1.2, 2.0))
OUTDOORS = Limits(scale=2.5, clearance=0.5, min_step=0.05, max_step=0.15, acceleration=0.0125, heights=(1.2, 4.0))


def limits_for(indoor: bool) -> Limits:
    return INDOORS if indoor else OUTDOORS


def breaches(path: CameraPath, frames: int, limits: Limits) -> Iterator[str]:
    """Each limit on speed, acceleration and turning that the path breaks, in words."""
    times = _checked_times(frames)
    step, acceleration, turn = (
        np.linalg.norm(rate(times), axis=1) for rate in (path.velocity, path.acceleration, path.spin)
    )
    if step.min() < limits.min_step:
        yield f"slows to {100 * step.min():.1f} cm a frame at frame {times[step.argmin()]:.0f}"
    for values, limit, unit in (
        (100 * step, 100 * limits.max_step, " cm a frame"),
        (1000 * acceleration, 1000 * limits.acceleration, " mm a frame²"),
        (np.degrees(turn), MAX_TURN, "° a frame"),
    ):
        if values.max() > limit:
            yield f"reaches {values.max():.1f}{unit} at frame {times[values.argmax()]:.0f} (the limit is {limit:g})"


def closest_approach(path: CameraPath, frames: int, triangles: np.ndarray, reach: float) -> tuple[float, float]:
    """A distance of at most `reach` that the whole curve keeps from every triangle, and the frame where it is least."""
    times = _checked_times(frames)
    along = travelled(path.positions(times))
    times = np.interp(np.linspace(0, along[-1], 2 + int(along[-1] / _GAP)), along, times)
    distance, index = least_distance(triangles, path.positions(times), reach + _GAP)
    return max(distance - _GAP, 0), float(times[index])


def _checked_times(frames: int) -> np.ndarray:
    return np.linspace(0, frames - 1, (frames - 1) * _CHECKS_A_FRAME + 1)
