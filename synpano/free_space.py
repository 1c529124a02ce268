"""Where a camera can be, found from a scene's triangles."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from blender_scenes import CLASSES
from cubesplat.errors import CubeSplatError
from synpano.survey import Survey

CLEARANCE = 0.5  # metres between the camera and any surface
HEIGHTS = (1.2, 2.0)  # metres above the floor
_ROOMY = 0.62  # the clearance of keyposes, which leaves the curve between them room to swing
_SPACING = 0.05  # every point of every surface is this near to a sample
_CELL = 0.16


class FreeSpace:
    """The air over a scene's floor, at the heights of a carried camera."""

    def __init__(self, survey: Survey) -> None:
        floor = survey.triangles[survey.triangle_classes == CLASSES.index("floor")].reshape(-1, 3)
        self._low, self._high = floor.min(axis=0), floor.max(axis=0)
        self._low[2], self._high[2] = self._high[2] + np.array(HEIGHTS)
        near = (survey.triangles.max(axis=1) > self._low - _ROOMY) & (
            survey.triangles.min(axis=1) < self._high + _ROOMY
        )
        self._surface = KDTree(_surface_samples(survey.triangles[near.all(axis=1)]), balanced_tree=False)

        axes = [np.arange(low + _CELL / 2, high, _CELL) for low, high in zip(self._low, self._high, strict=True)]
        cells = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        region = _largest_region(self._clear(cells, _ROOMY))
        inset = ndimage.distance_transform_edt(np.pad(region.any(axis=2), 1), sampling=_CELL)[1:-1, 1:-1]
        self.places = cells[region]  # [N, 3] candidates for keyposes
        self.insets = inset[np.nonzero(region)[:2]]  # [N] metres from each to the region's outline, seen from above

    def holds(self, curve: np.ndarray) -> bool:
        """Whether a curve, given as closely spaced points [N, 3], keeps its clearance between those points too."""
        gap = np.linalg.norm(np.diff(curve, axis=0), axis=1).max()
        inside = (self._low <= curve).all() and (curve <= self._high).all()
        return bool(inside and self._clear(curve, CLEARANCE + _SPACING + gap).all())

    def _clear(self, points: np.ndarray, distance: float) -> np.ndarray:
        return np.isinf(self._surface.query(points, distance_upper_bound=distance)[0])


def _largest_region(clear: np.ndarray) -> np.ndarray:
    """The inside of a big solid is clear of surfaces too, but it is cut off from the room."""
    regions, count = ndimage.label(clear)
    if not count:
        raise CubeSplatError(f"no place in the scene is {_ROOMY} m from every surface: try another --seed")
    return regions == 1 + np.bincount(regions.ravel())[1:].argmax()


def _surface_samples(triangles: np.ndarray) -> np.ndarray:
    """Points on lines that fan out to each triangle's shortest edge, so that slivers get few."""
    edges = np.linalg.norm(
        np.roll(triangles, 1, axis=1) - np.roll(triangles, -1, axis=1), axis=2
    )  # opposite each corner
    apex, left, right = (triangles[np.arange(len(triangles)), (edges.argmin(axis=1) + k) % 3] for k in range(3))
    along, across = (1 + (length // _SPACING).astype(int) for length in (edges.max(axis=1), edges.min(axis=1)))
    counts = along * across
    owner = np.repeat(np.arange(len(triangles)), counts)
    row, column = np.divmod(np.arange(counts.sum()) - (counts.cumsum() - counts)[owner], across[owner])
    u, v = ((row + 0.5) / along[owner])[:, None], ((column + 0.5) / across[owner])[:, None]
    return (1 - u) * apex[owner] + u * ((1 - v) * left[owner] + v * right[owner])
