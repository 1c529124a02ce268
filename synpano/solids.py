"""Patterned ellipsoids and boxes, and the people, cars and camera mount that are built of them."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

from cubesplat.geometry import invert, normalise, rigid

Triple = tuple[float, float, float]

_PATTERN = np.random.default_rng(0).normal(size=(16, 16, 16))
_SKIN, _DARK = (0.55, 0.33, 0.24), (0.06, 0.06, 0.07)


class Solid(NamedTuple):
    pose: np.ndarray  # [4, 4]: its owner's frame from its own
    radii: Triple  # metres
    colour: Triple  # linear light
    grain: float = 0.07  # metres across a blotch of its pattern
    boxy: bool = False

    def moved(self, new_from_owner: np.ndarray) -> "Solid":
        return self._replace(pose=new_from_owner @ self.pose)

    def may_meet(self, rays: np.ndarray, margin: float) -> np.ndarray:
        """Which unit rays [N, 3] from the origin come within `margin` radians of a ball round it."""
        distance = np.linalg.norm(self.pose[:3, 3])
        radius = np.linalg.norm(self.radii) if self.boxy else max(self.radii)
        spread = np.arcsin(radius / distance) + margin if radius < distance else np.pi
        return np.flatnonzero(rays @ self.pose[:3, 3] >= distance * np.cos(spread))

    def ranges(self, rays: np.ndarray) -> np.ndarray:
        """Along unit rays [..., 3] from the origin; infinity for a miss."""
        start, along = invert(self.pose)[:3, 3] / self.radii, rays @ self.pose[:3, :3] / self.radii + 1e-12
        if self.boxy:
            enter = ((-np.sign(along) - start) / along).max(axis=-1)
            met = enter < ((np.sign(along) - start) / along).min(axis=-1)
        else:
            square, half = np.einsum("...i,...i", along, along), along @ start
            slack = half**2 - square * (start @ start - 1)
            enter, met = (-half - np.sqrt(np.abs(slack))) / square, slack > 0
        return np.where(met & (enter > 0), enter, np.inf)

    def surface(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The colours and the normals at points [N, 3] on it."""
        local = (points - self.pose[:3, 3]) @ self.pose[:3, :3]
        normals = normalise((local / self.radii) ** (99 if self.boxy else 1) / self.radii)
        blotches = map_coordinates(_PATTERN, local.T / self.grain, order=1, mode="grid-wrap")
        return np.outer(1 + 0.7 * np.tanh(4 * blotches), self.colour), normals @ self.pose[:3, :3].T


def _at(x: float, y: float, z: float, pitch: float = 0) -> np.ndarray:
    return rigid(Rotation.from_euler("y", pitch).as_matrix(), np.array([x, y, z]))


def person(colour: Triple, walked: float) -> list[Solid]:
    """1.78 m tall, standing on z = 0 and facing +x. The limbs swing with the metres `walked`."""
    swing = 0.4 * np.sin(4.5 * walked)
    solids = [Solid(_at(0, 0, 1.16), (0.15, 0.22, 0.42), colour), Solid(_at(0, 0, 1.66), (0.1, 0.09, 0.12), _SKIN)]
    for side in (-1, 1):
        leg = _at(0, 0.1 * side, 0.95, side * swing) @ _at(0, 0, -0.44)
        arm = _at(0, 0.23 * side, 1.45, -side * swing) @ _at(0, 0, -0.3)
        solids += [Solid(leg, (0.1, 0.1, 0.52), (0.07, 0.1, 0.22)), Solid(arm, (0.06, 0.06, 0.36), colour)]
    return solids


def car(colour: Triple, driven: float) -> list[Solid]:
    """4.2 m long, in a person's axes."""
    wheels = [_at(x, y, 0.33, driven / 0.33) for x in (-1.3, 1.3) for y in (-0.86, 0.86)]
    return [
        Solid(_at(0, 0, 0.62), (2.1, 0.86, 0.34), colour, 0.3, boxy=True),
        Solid(_at(-0.2, 0, 1.22), (1.1, 0.78, 0.26), (0.12, 0.16, 0.2), 0.3, boxy=True),
        *(Solid(wheel, (0.33, 0.12, 0.33), _DARK) for wheel in wheels),
    ]


def mount() -> list[Solid]:
    """In a panorama's axes: a housing under the camera, a pole beside it and an operator behind it."""
    camera_from_operator = rigid(np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]]), np.array([0.12, 1.55, -0.5]))
    return [
        Solid(_at(0, 0.11, 0), (0.055, 0.04, 0.055), (0.16, 0.16, 0.18), 0.012),
        Solid(_at(0, 0.1, 0.07), (0.014, 0.035, 0.012), (0.5, 0.12, 0.05), 0.012, boxy=True),
        Solid(_at(-0.25, 0.3, 0.1), (0.008, 0.5, 0.008), (0.2, 0.2, 0.2), 0.02, boxy=True),
        *(solid.moved(camera_from_operator) for solid in person((0.45, 0.3, 0.05), 0)),
    ]
