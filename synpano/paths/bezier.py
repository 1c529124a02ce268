"""Cubic Bézier curves in position and rotation. Time is counted in frames."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicHermiteSpline, CubicSpline
from scipy.spatial.transform import Rotation

from cubesplat.geometry import rigid

_LEVEL = Rotation.from_matrix([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # a camera that looks along the world's x


@dataclass(frozen=True)
class Keypose:
    """A pose with its velocity. The segments on both sides share it, so velocity is continuous."""

    frame: float
    world_from_camera: np.ndarray  # [4, 4]
    velocity: np.ndarray  # [3] metres a frame, in the world
    spin: np.ndarray  # [3] radians a frame, as a rotation vector in the world


@dataclass(frozen=True)
class CameraPath:
    """One segment from each keypose to the next. Methods take frames [N]; the end segments continue past the ends."""

    keyposes: tuple[Keypose, ...]
    notes: tuple[str, ...] = ()  # what the user should know about the path, a line each

    def positions(self, times: np.ndarray) -> np.ndarray:
        return self._curve(times)

    def velocity(self, times: np.ndarray) -> np.ndarray:
        """[N, 3] metres a frame, in the world."""
        return self._curve(times, 1)

    def acceleration(self, times: np.ndarray) -> np.ndarray:
        """[N, 3] metres a frame², in the world."""
        return self._curve(times, 2)

    def poses(self, times: np.ndarray) -> np.ndarray:
        """World-from-camera [N, 4, 4]."""
        return rigid(self._turning(times)[0].as_matrix(), self.positions(times))

    def spin(self, times: np.ndarray) -> np.ndarray:
        """[N, 3] radians a frame, in the world."""
        return self._turning(times)[1]

    def until(self, frame: float) -> "CameraPath":
        """Without the segments that start at `frame` or later."""
        return CameraPath(self.keyposes[: 1 + sum(key.frame < frame for key in self.keyposes)], self.notes)

    @cached_property
    def _keys(self) -> tuple[np.ndarray, ...]:
        return tuple(map(np.array, zip(*(vars(key).values() for key in self.keyposes), strict=True)))

    @cached_property
    def _curve(self) -> CubicHermiteSpline:
        """The Bézier curve whose inner control points lie a third of the way along each end's velocity."""
        frames, poses, velocities, _ = self._keys
        return CubicHermiteSpline(frames, poses[:, :3, 3], velocities)

    def _turning(self, times: np.ndarray) -> tuple[Rotation, np.ndarray]:
        """The rotation and its rate, from the cumulative form of the curve.

        The three legs of the control polygon are applied in turn, each scaled by a sum of Bernstein polynomials.
        Unlike a weighted mean of control points, that makes sense for rotations.
        """
        frames, poses, _, spins = self._keys
        rotations, durations = Rotation.from_matrix(poses[:, :3, :3]), np.diff(frames)[:, None]
        leave, arrive = spins[:-1] * durations / 3, spins[1:] * durations / 3
        middle = Rotation.from_rotvec(-arrive) * rotations[1:] * rotations[:-1].inv() * Rotation.from_rotvec(-leave)

        segment = np.searchsorted(frames[1:-1], times, side="right")
        t = (times - frames[segment])[:, None] / durations[segment]
        shares, rates = (1 - (1 - t) ** 3, 3 * t**2 - 2 * t**3, t**3), (3 * (1 - t) ** 2, 6 * t * (1 - t), 3 * t**2)
        rotation, spin = rotations[segment], np.zeros((len(segment), 3))
        for share, rate, legs in zip(shares, rates, (leave, middle.as_rotvec(), arrive), strict=True):
            turn = Rotation.from_rotvec(share * legs[segment])
            rotation, spin = turn * rotation, turn.apply(spin) + rate * legs[segment]
        return rotation, spin / durations[segment]


def through(frames: np.ndarray, poses: np.ndarray, closed: bool = False) -> CameraPath:
    """The path through poses [N, 4, 4] whose acceleration is continuous too. If `closed`, the last is the first."""
    rotations = Rotation.from_matrix(poses[:, :3, :3])
    steps = np.hstack([np.diff(poses[:, :3, 3], axis=0), (rotations[1:] * rotations[:-1].inv()).as_rotvec()])
    progress = np.vstack([np.zeros(6), steps.cumsum(axis=0)])
    elapsed = frames - frames[0]
    swing = progress - np.outer(elapsed / elapsed[-1], progress[-1])  # ends as it starts, even after a full turn
    rates = CubicSpline(frames, swing, bc_type="periodic" if closed else "natural")(frames, 1)
    rates += progress[-1] / elapsed[-1]
    return CameraPath(tuple(map(Keypose, frames.tolist(), poses, rates[:, :3], rates[:, 3:])))


def travelled(points: np.ndarray) -> np.ndarray:
    """[N] the distance to each of the points [N, D], along the lines between them."""
    return np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]


def aimed(positions: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """World-from-camera [N, 4, 4] from rows of yaw (from +x towards +y), pitch (up) and roll (right side down)."""
    return rigid((Rotation.from_euler("ZYX", degrees * (1, -1, 1), degrees=True) * _LEVEL).as_matrix(), positions)
