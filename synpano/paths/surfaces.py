"""Points on triangles and distances to them. A triangle may be a leaf or a kilometre of ground."""

import numpy as np
from scipy.spatial import KDTree

_TOLERANCE = 0.01  # metres
_SMALL = 24  # a triangle this many sample spacings long is sampled whole, even if most of it is not wanted


def touching(triangles: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """[N] whether each triangle's bounding box meets the box."""
    a, b, c = triangles.swapaxes(0, 1)
    return ((np.maximum(np.maximum(a, b), c) >= low) & (np.minimum(np.minimum(a, b), c) <= high)).all(axis=1)


def surface_samples(
    triangles: np.ndarray, low: np.ndarray, high: np.ndarray, spacing: float
) -> tuple[np.ndarray, np.ndarray]:
    """Points [M, 3] about `spacing` apart on the surfaces inside a box, and [M] the triangle that each lies on."""
    owners, found = np.arange(len(triangles)), list[tuple[np.ndarray, np.ndarray]]()
    while not found or len(triangles):
        wanted = touching(triangles, low, high)
        triangles, owners = triangles[wanted], owners[wanted]
        small = _edges(triangles).max(axis=1) < _SMALL * spacing
        points, pieces = _fans(triangles[small], spacing)
        inside = ((low <= points) & (points <= high)).all(axis=1)
        found.append((points[inside], owners[small][pieces[inside]]))
        triangles, owners = _halves(triangles[~small]), np.tile(owners[~small], 2)
    points, owners = map(np.concatenate, zip(*found, strict=True))
    return points, owners


def least_distance(triangles: np.ndarray, points: np.ndarray, reach: float) -> tuple[float, int]:
    """A lower bound, good to 1 cm and at most `reach`, on the distance from points to triangles; and the nearest point.

    Triangles are halved for as long as some part of them could be nearer than the nearest found so far.
    """
    tree, least, nearest = KDTree(points), reach + _TOLERANCE, 0
    triangles = triangles[touching(triangles, points.min(axis=0) - least, points.max(axis=0) + least)].astype(float)
    while len(triangles):
        centres = triangles.mean(axis=1)
        radii = np.linalg.norm(triangles - centres[:, None], axis=2).max(axis=1)
        distances, indices = np.empty(len(radii)), np.empty(len(radii), int)
        for group, bound in ((radii < least, 2 * least), (radii >= least, np.inf)):  # a bound makes a query quick
            distances[group], indices[group] = tree.query(centres[group], distance_upper_bound=bound)
        if distances.min() < least:
            least, nearest = distances.min(), indices[distances.argmin()]
        triangles = _halves(triangles[np.maximum(distances - radii, 0) < least - _TOLERANCE])
    return max(float(least - _TOLERANCE), 0), int(nearest)


def _edges(triangles: np.ndarray) -> np.ndarray:
    """[N, 3] the length of the edge opposite each corner."""
    return np.linalg.norm(triangles[:, [1, 2, 0]] - triangles[:, [2, 0, 1]], axis=2)


def _corners(triangles: np.ndarray, first: np.ndarray) -> list[np.ndarray]:
    return [triangles[np.arange(len(triangles)), (first + k) % 3] for k in range(3)]


def _halves(triangles: np.ndarray) -> np.ndarray:
    apex, left, right = _corners(triangles, _edges(triangles).argmax(axis=1))
    return np.concatenate([np.stack([apex, (left + right) / 2, side], axis=1) for side in (left, right)])


def _fans(triangles: np.ndarray, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """Points on lines that fan out to each triangle's shortest edge, so that slivers get few; and their triangles."""
    edges = _edges(triangles)
    apex, left, right = _corners(triangles, edges.argmin(axis=1))
    along, across = (1 + (length / spacing).astype(np.int32) for length in (edges.max(axis=1), edges.min(axis=1)))
    counts = along * across
    owner = np.repeat(np.arange(len(triangles)), counts)
    row, column = np.divmod(np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts), across[owner])
    u, v = (((k + 0.5) / n[owner]).astype(np.float32)[:, None] for k, n in ((row, along), (column, across)))
    return apex[owner] + u * ((left - apex)[owner] + v * (right - left)[owner]), owner
