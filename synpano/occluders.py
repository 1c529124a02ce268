"""What comes between a real camera and its scene: its own mount, and people and cars that pass."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from cubesplat.geometry import invert, normalise, rigid
from synpano import solids
from synpano.frame import MOUNT, PASSER
from synpano.settings import FRAME_RATE
from synpano.solids import Solid, Triple

_STREAM = 3  # keeps these random numbers apart from those of the degradations
_SUN = normalise(np.array([0.5, 0.3, 0.8]))
_LIFE = 10 * FRAME_RATE  # frames for which a passer exists before and after it meets the camera
_SUBPIXELS = np.array([(-3, -1), (1, -3), (3, 1), (-1, 3)]) / 8  # a rotated grid
_TRIES = 20


class _Kind(NamedTuple):
    build: Callable[[Triple, float], list[Solid]]
    speed: float  # metres a second
    berth: float  # the least metres between its centre line and the camera
    half_length: float


_PERSON, _CAR = _Kind(solids.person, 1.3, 0.7, 0), _Kind(solids.car, 4.0, 1.8, 2.1)


class _Passer(NamedTuple):
    kind: _Kind
    colour: Triple
    meeting: float  # the frame
    ground_from_passer: np.ndarray  # [4, 4], at that frame

    def travelled(self, frames: np.ndarray | int) -> np.ndarray | float:
        return (frames - self.meeting) * self.kind.speed / FRAME_RATE


class _Sight(NamedTuple):
    """Where a solid would show if nothing hid it."""

    samples: np.ndarray  # [N] flat indices into [H, W, subpixels]
    ranges: np.ndarray  # [N]
    colours: np.ndarray  # [N, 3]
    normals: np.ndarray  # [N, 3]


class Occluders:
    def __init__(
        self,
        ground_from_panorama: np.ndarray,  # [N, 4, 4]: the poses, in metres, with z up from the floor
        rays: np.ndarray,  # [H, W, 3]: each pixel's, in the panorama's axes
        mount: bool = False,
        passers: float = 0,  # how many meet the camera each second
        cars: bool = False,  # whether every other one is a car
        seed: int = 0,
    ) -> None:
        self._poses, self._rays = ground_from_panorama, rays.reshape(-1, 3)
        self._pixel_sides = np.stack(np.gradient(rays, axis=(0, 1)), axis=-2).reshape(-1, 2, 3)
        self._margin = float(np.linalg.norm(self._pixel_sides, axis=-1).max())
        self._mount = [self._look_at(solid) for solid in solids.mount() if mount]
        count, rng = int(np.ceil(passers * len(self._poses) / FRAME_RATE)), np.random.default_rng([seed, _STREAM])
        meetings = (np.arange(count) + rng.uniform(0.3, 0.7, count)) * (len(self._poses) - 1) / max(count, 1)
        kinds = (_PERSON, _CAR if cars else _PERSON)
        self._passers = [self._plan(kinds[i % 2], meeting, rng) for i, meeting in enumerate(meetings)]

    def over(self, index: int, light: np.ndarray, ranges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A frame's linear light [H, W, 3] with the occluders drawn in, and its cover [H, W]: 0, PASSER or MOUNT.

        `ranges` are the scene's, 0 for the sky. A pixel is covered if any of its four samples is.
        """
        sun, cover = _SUN @ self._poses[index, :3, :3], np.zeros(ranges.size, np.uint8)
        nearest = np.repeat(np.where(ranges > 0, ranges, np.inf), len(_SUBPIXELS))
        samples = np.repeat(light.reshape(-1, 3), len(_SUBPIXELS), axis=0)
        for label, sights in ((PASSER, map(self._look_at, self._passing(index))), (MOUNT, self._mount)):
            for sight in sights:
                front = sight.ranges < nearest[sight.samples]
                where, shading = sight.samples[front], 0.65 + 0.35 * (sight.normals @ sun)[front, None]
                nearest[where], samples[where] = sight.ranges[front], shading * sight.colours[front]
                cover[where // len(_SUBPIXELS)] = label
        light = light.copy()
        light.reshape(-1, 3)[cover > 0] = samples.reshape(len(cover), -1, 3)[cover > 0].mean(axis=1)
        return light, cover.reshape(ranges.shape)

    def _look_at(self, solid: Solid) -> _Sight:
        pixels = solid.may_meet(self._rays, self._margin)
        rays = normalise(self._rays[pixels, None] + _SUBPIXELS @ self._pixel_sides[pixels])
        ranges = solid.ranges(rays)
        hit = np.nonzero(np.isfinite(ranges))
        surface = solid.surface(rays[hit] * ranges[hit][:, None])
        return _Sight(pixels[hit[0]] * len(_SUBPIXELS) + hit[1], ranges[hit], *surface)

    def _passing(self, index: int) -> Iterator[Solid]:
        """In the panorama's axes."""
        for passer in self._passers:
            if abs(index - passer.meeting) < _LIFE:
                travelled = float(passer.travelled(index))
                ahead = rigid(np.eye(3), np.array([travelled, 0, 0]))
                pose = invert(self._poses[index]) @ passer.ground_from_passer @ ahead
                yield from (solid.moved(pose) for solid in passer.kind.build(passer.colour, travelled))

    def _plan(self, kind: _Kind, meeting: float, rng: np.random.Generator) -> _Passer:
        """A straight line beside the camera's way, where there is most likely room. It widens until the two miss."""
        centres, frames = self._poses[:, :3, 3] * (1, 1, 0), np.arange(len(self._poses))
        east, north, _ = centres[int(meeting) + 1] - centres[int(meeting)]
        colour = tuple(rng.permutation([0.5, rng.uniform(0.05, 0.4), 0.06]))
        for berth in kind.berth * 1.2 ** np.arange(1, _TRIES):
            heading = np.arctan2(north, east) + rng.uniform(-0.6, 0.6) + np.pi * (rng.random() < 0.7)
            turn = Rotation.from_euler("z", heading).as_matrix()
            place = centres[int(meeting)] + rng.choice([-1, 1]) * berth * turn[:, 1]
            passer = _Passer(kind, colour, meeting, rigid(turn, place))
            ahead, aside, _ = ((centres - place) @ turn).T
            gaps = np.hypot(np.maximum(np.abs(ahead - passer.travelled(frames)) - kind.half_length, 0), aside)
            if gaps[np.abs(frames - meeting) < _LIFE].min() >= kind.berth:
                break
        return passer
