"""A wandering path: keyposes drawn from free space, each kept only if the curve that reaches it is safe and smooth."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from cubesplat.errors import CubeSplatError
from cubesplat.geometry import normalise, rigid
from synpano.bezier import Keypose, segment
from synpano.free_space import FreeSpace

STEP = (0.02, 0.06)  # metres a frame
MAX_TURN = np.radians(5)  # a frame
MAX_ACCELERATION = 0.004  # metres a frame²
_CRUISE = (0.04, 0.052)  # metres a frame, at keyposes
_REACH = (1.0, 2.2)  # metres from one keypose to the next
_LOOK = np.radians([25, 15, 12])  # the most yaw off the heading, pitch and roll, at keyposes
_SWAY = np.radians(0.4)  # a frame: the spread of the spin at keyposes
_LOOKAHEAD = 150  # frames planned past the end, so that the path does not stop in a corner
_BRANCHES, _CHECKS_A_FRAME = 12, 4
_LEVEL = Rotation.from_matrix([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # a camera that looks along the world's x


def roam(space: FreeSpace, frames: int, rng: np.random.Generator) -> list[Keypose]:
    """Keyposes that span `frames`, by a depth-first search that backs out of dead ends."""
    path: list[Keypose] = []
    options = [_starts(space, rng)]
    for _ in range(1000 + frames):
        keypose = next(options[-1], None)
        if keypose is not None:
            path.append(keypose)
            if keypose.frame >= frames + _LOOKAHEAD:
                return path[: 1 + sum(key.frame < frames - 1 for key in path)]
            options.append(_successors(space, tuple(path), rng))
        elif path:
            del path[-1], options[-1]
    raise CubeSplatError("the scene is too cramped for a smooth path: try another --seed")


def _starts(space: FreeSpace, rng: np.random.Generator) -> Iterator[Keypose]:
    for place in space.places[np.argsort(rng.normal(0, 0.1, len(space.places)) - _openness(space))]:
        heading = rng.uniform(-np.pi, np.pi)
        yield _keypose(0, place, np.array([np.cos(heading), np.sin(heading), 0]), 0, rng)


def _successors(space: FreeSpace, path: tuple[Keypose, ...], rng: np.random.Generator) -> Iterator[Keypose]:
    """Keyposes that can follow the path: places ahead, the most appealing first."""
    last = path[-1]
    chords = space.places - last.world_from_camera[:3, 3]
    lengths, entry = np.linalg.norm(chords, axis=1), normalise(last.velocity)
    ahead = np.flatnonzero((_REACH[0] < lengths) & (lengths < _REACH[1]) & (chords @ entry > 0.4 * lengths))
    drawn = rng.permutation(ahead)[:_BRANCHES]
    for index in drawn[np.argsort(rng.normal(0, 0.1, len(drawn)) - _appeal(space, drawn, path))]:
        chord = chords[index] / lengths[index]
        leaving = normalise((chord + rng.uniform(0.3, 1) * (chord - entry)) * (1, 1, 0.2))  # it keeps on turning
        duration = round(1.05 * lengths[index] / np.mean(_CRUISE))
        yaw_rate = np.arctan2(np.cross(entry, leaving)[2], entry @ leaving) / duration
        keypose = _keypose(last.frame + duration, space.places[index], leaving, yaw_rate / 2, rng)
        if _within_limits(space, last, keypose):
            yield keypose


def _openness(space: FreeSpace) -> np.ndarray:
    """From 0 beside a wall to 1 well away from any."""
    return np.minimum(space.insets / 1.2, 1)


def _appeal(space: FreeSpace, drawn: np.ndarray, path: tuple[Keypose, ...]) -> np.ndarray:
    """A good next place is in the open, away from the recent course, and at another height."""
    offsets = space.places[drawn, None] - np.array([key.world_from_camera[:3, 3] for key in path[-8:]])
    distances = np.linalg.norm(offsets, axis=2)
    return _openness(space)[drawn] + distances.min(axis=1) / distances[:, -1] + np.abs(offsets[:, -1, 2])


def _keypose(
    frame: int, place: np.ndarray, direction: np.ndarray, yaw_rate: float, rng: np.random.Generator
) -> Keypose:
    angles = _LOOK * rng.uniform(0.3, 1, 3) * rng.choice([-1, 1], 3)
    angles[0] += np.arctan2(direction[1], direction[0])
    pose = rigid((Rotation.from_euler("ZYX", angles) * _LEVEL).as_matrix(), place)
    return Keypose(frame, pose, direction * rng.uniform(*_CRUISE), rng.normal((0, 0, yaw_rate), _SWAY))


def _within_limits(space: FreeSpace, start: Keypose, end: Keypose) -> bool:
    poses = segment(start, end, np.linspace(start.frame, end.frame, (end.frame - start.frame) * _CHECKS_A_FRAME + 1))
    velocity = np.diff(poses[:, :3, 3], axis=0) * _CHECKS_A_FRAME
    speed = np.linalg.norm(velocity, axis=1)
    acceleration = np.linalg.norm(np.diff(velocity, axis=0), axis=1) * _CHECKS_A_FRAME
    rotations = Rotation.from_matrix(poses[:, :3, :3])
    turn = (rotations[1:] * rotations[:-1].inv()).magnitude() * _CHECKS_A_FRAME
    smooth = STEP[0] <= speed.min() and speed.max() <= STEP[1] and acceleration.max() <= MAX_ACCELERATION
    return bool(smooth and turn.max() <= MAX_TURN and space.holds(poses[:, :3, 3]))
