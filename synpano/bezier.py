"""Cubic Bézier curves in position and rotation. Time is counted in frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from cubesplat.geometry import rigid


@dataclass(frozen=True)
class Keypose:
    """A pose with its velocity. The segments on both sides share it, so velocity is continuous."""

    frame: int
    world_from_camera: np.ndarray  # [4, 4]
    velocity: np.ndarray  # [3] metres a frame, in the world
    spin: np.ndarray  # [3] radians a frame, as a rotation vector in the world


def segment(start: Keypose, end: Keypose, times: np.ndarray) -> np.ndarray:
    """World-from-camera [N, 4, 4] at times between two keyposes.

    This is the cumulative form of the curve: the three legs of the control polygon are applied in turn, each scaled
    by a sum of Bernstein polynomials. Unlike a weighted mean of control points, that also makes sense for rotations.
    """
    duration = end.frame - start.frame
    t = ((times - start.frame) / duration)[:, None]
    shares = 1 - (1 - t) ** 3, 3 * t**2 - 2 * t**3, t**3

    origin, target = start.world_from_camera[:3, 3], end.world_from_camera[:3, 3]
    leave, arrive = start.velocity * duration / 3, end.velocity * duration / 3
    legs = leave, target - arrive - leave - origin, arrive
    position = origin + sum(share * leg for share, leg in zip(shares, legs, strict=True))

    rotation, last = (Rotation.from_matrix(key.world_from_camera[:3, :3]) for key in (start, end))
    leave, arrive = start.spin * duration / 3, end.spin * duration / 3
    middle = Rotation.from_rotvec(-arrive) * last * rotation.inv() * Rotation.from_rotvec(-leave)
    for share, leg in zip(shares, (leave, middle.as_rotvec(), arrive), strict=True):
        rotation = Rotation.from_rotvec(share * leg) * rotation
    return rigid(rotation.as_matrix(), position)


def poses_at(keyposes: Sequence[Keypose], times: np.ndarray) -> np.ndarray:
    """World-from-camera [N, 4, 4] at times within the keyposes' span."""
    poses = np.full((len(times), 4, 4), np.nan)
    for start, end in pairwise(keyposes):
        inside = (start.frame <= times) & (times <= end.frame)
        if inside.any():
            poses[inside] = segment(start, end, times[inside])
    return poses
