"""From a route to a camera's path: its height, its pace, and where it looks."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.interpolate import CubicSpline

from synpano.paths.bezier import CameraPath, aimed, through
from synpano.paths.free_space import FreeSpace
from synpano.paths.routes import smoothed

_BEND_RATE = 3.0  # degrees a frame: the camera slows down so that its heading changes no faster
_PACE = 17  # frames from one footfall to the next


@dataclass(frozen=True)
class Manner:
    """How a camera is carried along its route."""

    look: tuple[float, float, float] = (25, 16, 13)  # the most yaw off the heading, pitch and roll, in degrees
    periods: tuple[float, float, float] = (170, 110, 130)  # the frames in which each of them swings to and fro
    follow: float = _BEND_RATE  # the degrees a frame at which the camera turns to its heading
    weave: float = 0.2  # metres that it strays from the route indoors, where there is room
    on_foot: bool = False


class Motion:
    def __init__(self, space: FreeSpace, manner: Manner, period: int | None, rng: np.random.Generator) -> None:
        """`period` is the frame at which a closed route is back at its start."""
        self._space, self._manner, self._period, self._rng = space, manner, period, rng
        self._closed = period is not None

    def along(self, route: np.ndarray) -> CameraPath:
        points = self._lifted(route)
        times = self._timetable(points)
        if self._period:
            keys = np.linspace(0, self._period, max(9, self._period // 6))
            curve = CubicSpline(times, np.vstack([points, points[0]]), bc_type="periodic")
        else:
            keys = np.arange(0, times[-2], 3.0 if self._manner.on_foot else 6.0)
            curve = CubicSpline(times[:-1], points)
        positions, (east, north, _) = curve(keys), curve(keys, 1).T
        heading = np.unwrap(np.arctan2(north, east))
        swings = zip(self._manner.look, self._manner.periods, strict=True)
        angles = np.stack([most * self._wave(keys, period, keys[-1]) for most, period in swings], axis=1)
        angles[:, 0] += self._facing(keys, np.degrees(heading))
        if self._manner.on_foot:
            shift, tilt = self._gait(keys, heading)
            positions, angles = positions + shift, angles + tilt
        return through(keys, aimed(positions, angles), self._closed)

    def _lifted(self, route: np.ndarray) -> np.ndarray:
        """[N, 3] points that weave and rise and fall as far as the room around the route allows."""
        space, scale = self._space, self._space.limits.scale
        length = np.linalg.norm(route - np.roll(route, 1, axis=0), axis=1).sum()
        along = np.arange(len(route)) * (length / len(route) if self._closed else space.grid.cell)
        spare = np.clip((space.grid.sample(space.room, route) - space.safe) / 2, 0, self._manner.weave * scale)
        weave = np.stack([self._wave(along, 6 * scale, length) for _ in range(2)], axis=1)
        route = route + self._under(spare, 4)[:, None] * weave
        if self._manner.on_foot:
            return np.c_[route, np.full(len(route), space.eye)]
        lowest = -self._under(-space.grid.sample(space.lowest, route), 4)
        highest = self._under(space.grid.sample(space.highest, route), 4)
        return np.c_[route, lowest + (highest - lowest) * (0.5 + 0.48 * self._wave(along, 6 * scale, length))]

    def _timetable(self, points: np.ndarray) -> np.ndarray:
        """[N + 1] the frame at each point, and back at the first. The camera slows down for bends."""
        limits = self._space.limits
        legs = np.roll(points, -1, axis=0) - points
        if not self._closed:
            legs[-1] = legs[-2]
        lengths = np.linalg.norm(legs, axis=1)
        directions = legs / lengths[:, None]
        curvature = np.linalg.norm(directions - np.roll(directions, 1, axis=0), axis=1) / lengths + 1e-9
        if not self._closed:
            curvature[0] = curvature[1]
        bends = np.minimum(np.sqrt(0.4 * limits.acceleration / curvature), np.radians(_BEND_RATE) / curvature)
        surge = 1 + 0.1 * self._wave(lengths.cumsum(), 5 * limits.scale, lengths.sum())

        def at(cruise: float) -> np.ndarray:
            speeds = self._under(np.maximum(np.minimum(cruise * surge, bends), 1.2 * limits.min_step), 2.5)
            return np.r_[0, (lengths / speeds).cumsum()]

        if not self._period:
            return at(0.04 + 0.5 * (limits.min_step - 0.01) if self._manner.on_foot else 0.78 * limits.max_step)
        tables = map(at, np.linspace(limits.min_step, 0.88 * limits.max_step, 30))
        times = min(tables, key=lambda table: abs(table[-1] - self._period))
        return times * self._period / times[-1]

    def _facing(self, keys: np.ndarray, heading: np.ndarray) -> np.ndarray:
        """The yaw of a camera that follows its heading at a limited rate. Both are in degrees."""
        most = self._manner.follow * keys[1]
        if self._period and self._period * self._manner.follow < 360:  # no time to turn all the way round
            return np.full(len(keys), heading[0])
        yaw = heading.copy()
        for key in range(1, len(keys)):
            yaw[key] = yaw[key - 1] + np.clip(heading[key] - yaw[key - 1], -most, most)
        turns = np.diff(yaw) + self._closed * (heading[-1] - yaw[-1]) / (len(keys) - 1)
        return heading[0] + np.r_[0, smoothed(turns, 7 / keys[1], self._closed).cumsum()]

    def _gait(self, keys: np.ndarray, heading: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A walker bobs at each step and sways at every other, and a hand trembles. In metres and degrees."""
        phase = np.pi * keys / _PACE + 0.6 * self._wave(keys, 140, keys[-1])
        sway, bob = np.sin(phase), np.cos(2 * phase)
        shift = np.c_[-0.02 * sway * np.sin(heading), 0.02 * sway * np.cos(heading), 0.014 * bob]
        tilt = np.c_[1.2 * np.cos(phase), 0.8 * np.sin(2 * phase), -1.5 * sway]
        return shift, tilt + self._rng.normal(0, 0.15, tilt.shape)

    def _wave(self, places: np.ndarray, period: float, lap: float) -> np.ndarray:
        """An uneven swing between −1 and 1. On a closed route it repeats every `lap`, and a short lap weakens it."""
        periods, sizes = period * self._rng.uniform((1, 0.5), (1.3, 0.7)), np.array([0.75, 0.25])
        if self._closed:
            fitted = lap / np.maximum(np.round(lap / periods), 1)
            periods, sizes = fitted, sizes * np.minimum(fitted / periods, 1) ** 1.5
        return np.sin(2 * np.pi * (places[:, None] / periods + self._rng.random(2))) @ sizes

    def _under(self, bound: np.ndarray, sigma: float) -> np.ndarray:
        """A smooth curve that nowhere exceeds `bound`."""
        size, mode = 2 * round(3 * sigma) + 1, "wrap" if self._closed else "nearest"
        return smoothed(ndimage.minimum_filter1d(bound, size, mode=mode), sigma, self._closed)
