"""Finding the part of an unknown scene that is worth filming: the place from which most different things are seen."""

import numpy as np

from cubesplat.errors import CubeSplatError
from synpano.mesh import Mesh
from synpano.paths.free_space import EYE_HEIGHT
from synpano.paths.survey import Survey

_TRIES, _RAYS = 1500, 400
_SIGHT = 40.0  # metres: what is further away is scenery
_ELBOW_ROOM = 0.45  # metres
_DOWN = np.array([[0.0, 0.0, -1.0]])


def find_standpoints(survey: Survey) -> tuple[np.ndarray, bool]:
    """Points [K, 3] on one floor from which there is much to see, the best first; and whether that one is indoors.

    The inside of a wall and a bare stretch of ground both lose, because few surfaces can be seen from them.
    """
    mesh, rays = Mesh(survey.triangles), _even_directions()
    found = []
    for start in _starts(survey):
        if survey.roam is None:
            drop = mesh.cast(start, _DOWN)[0][0]
            if np.isinf(drop):
                continue
            start[2] += EYE_HEIGHT - drop
        ranges, hits = mesh.cast(start, rays)
        if ranges.min() > _ELBOW_ROOM and (survey.roam is not None or _on_the_floor(rays, ranges)):
            found.append((_interest(survey.triangles, rays, ranges, hits), start, _enclosed(rays, ranges)))
    if not found and survey.roam is not None:
        raise CubeSplatError("the bottom of the 'roam' box has no room for a camera: raise it 1.2 m above the floor")
    if not found:
        raise CubeSplatError(
            f"found no floor with room to stand in the scene, which measures {survey.size}: check that it is in metres "
            "and upright, or mark the camera's space with an empty cube named 'roam'"
        )
    interest, eyes, enclosed = map(np.array, zip(*sorted(found, key=lambda place: -place[0]), strict=True))
    good = (interest >= interest[0] / 2) & (np.abs(eyes[:, 2] - eyes[0, 2]) < 1)
    return eyes[good] - (0, 0, EYE_HEIGHT), bool(enclosed[0])


def _starts(survey: Survey) -> np.ndarray:
    """Places to drop from: beside objects, each as likely as another whatever its size, and between their parts."""
    rng = np.random.default_rng(0)
    if survey.roam is not None:
        low, high = survey.roam
        return rng.uniform(low, (high[0], high[1], min(high[2], low[2] + 0.7)), (_TRIES // 5, 3))
    order = np.argsort(survey.triangle_instances, kind="stable")
    _, firsts, counts = np.unique(survey.triangle_instances[order], return_index=True, return_counts=True)
    things = rng.integers(len(firsts), size=_TRIES)
    one, other = survey.triangles[order[firsts[things] + rng.integers(counts[things], size=(2, _TRIES))]].mean(axis=2)
    between = rng.random((_TRIES, 1)) * rng.integers(2, size=(_TRIES, 1))
    return one + between * (other - one) + rng.uniform((-2, -2, 0), (2, 2, 1), (_TRIES, 3))


def _even_directions() -> np.ndarray:
    """From straight down to straight up."""
    z, angle = np.linspace(-1, 1, 2 * _RAYS + 1)[1::2], np.arange(_RAYS) * np.pi * (3 - np.sqrt(5))
    return np.c_[np.sqrt(1 - z**2) * np.cos(angle), np.sqrt(1 - z**2) * np.sin(angle), z]


def _on_the_floor(rays: np.ndarray, ranges: np.ndarray) -> bool:
    """From the top of a table, much of what lies below is lower still. A gentle slope is allowed for."""
    downward = rays[:, 2] < -0.35
    depth = -rays[downward, 2] * ranges[downward] - EYE_HEIGHT
    underfoot = abs(depth[0]) < 0.1  # a drop that began inside a slab ends on its underside
    return bool(underfoot and np.mean(depth > 0.1 + 0.08 * np.minimum(ranges[downward], 5)) < 0.1)


def _interest(triangles: np.ndarray, rays: np.ndarray, ranges: np.ndarray, hits: np.ndarray) -> float:
    """Grows with the number of distinct planes in sight above the floor, and with the room to move."""
    seen = (ranges < _SIGHT) & (rays[:, 2] * np.minimum(ranges, _SIGHT) > 0.3 - EYE_HEIGHT)
    a, b, c = triangles[hits[seen]].astype(float).swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
    offsets = ranges[seen] * (normals * rays[seen]).sum(axis=1)  # positive where a face is seen from behind
    _, first = np.unique(np.round(np.c_[4 * normals, 5 * offsets]).astype(int), axis=0, return_index=True)
    planes = np.where(offsets[first] > 0, 0.4, 1).sum()  # the inside of a solid, or a room with flipped normals
    room = min(np.median(ranges[np.abs(rays[:, 2]) < 0.2]) / 2.5, 1)
    return float(planes * np.sqrt(seen.mean()) * room**2)


def _enclosed(rays: np.ndarray, ranges: np.ndarray) -> bool:
    """Under a roof, or between the close walls of a room that has none."""
    roofed = np.mean(ranges[rays[:, 2] > 0.2] < _SIGHT) > 0.8
    return bool(roofed or np.mean(ranges[np.abs(rays[:, 2]) < 0.1] < 7) > 0.85)
