"""Where a camera can be, found from a scene's triangles. Routes are planned at one height and then rise and fall."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from cubesplat.errors import CubeSplatError
from synpano.paths.grid import Grid
from synpano.paths.limits import limits_for
from synpano.paths.surfaces import surface_samples, touching
from synpano.paths.survey import Survey

WALKABLE = ("floor", "ground", "road", "pavement", "terrain")
EYE_HEIGHT = 1.55  # metres above the floor
_CELL, _EXTENT, _ASCENT = 0.1, 40, 1.2  # metres indoors: the grid's pitch and greatest side, and the most a path rises
_KERB = 0.3  # metres: what is lower than this is part of the floor


class FreeSpace:
    """Maps of the scene from above, each of the grid's shape."""

    def __init__(self, survey: Survey, on_foot: bool = False) -> None:
        self.limits = limits = limits_for(survey.indoor)
        low, high = camera_box(survey)
        floor, cell = low[2] - limits.heights[0], _CELL * limits.scale
        self.grid = Grid(low[:2], high[:2], cell)
        self.eye = min(floor + EYE_HEIGHT, (low[2] + high[2]) / 2)
        self.safe = limits.clearance + cell  # a route's clearance, with some to spare for sampling, smoothing and sway

        margin = limits.clearance + 0.7 * cell
        top = min(high[2], low[2] + _ASCENT * limits.scale)
        box = np.r_[low[:2], min(floor + _KERB, low[2] - margin)], np.r_[high[:2], top + margin]
        points = surface_samples(survey.triangles, *box, cell / 2)[0]
        rise = points[:, 2] - self.eye
        below = self._nearby(self.grid.highest(points[rise < 0], points[rise < 0, 2]), self.safe)
        above = -self._nearby(self.grid.highest(points[rise > 0], -points[rise > 0, 2]), self.safe)
        self.lowest = np.clip(below + margin, low[2], self.eye)  # the heights that a camera can sink and rise to
        self.highest = np.clip(above - margin, self.eye, top)

        self.avoided = np.zeros(self.grid.shape)  # from 0 to about 2: how much a route should keep away, if it can
        if on_foot:  # whoever carries the camera would have to climb
            furniture = points[(floor + _KERB < points[:, 2]) & (rise < 0)]
            self.avoided += 2 * np.clip(1 - self._distances(furniture) / 0.3, 0, 1)
        if survey.standpoints is not None:  # there is little to see
            self.avoided += np.clip(self._distances(survey.standpoints) / limits.scale / 2 - 0.75, 0, 0.6)

        allowed = np.pad(self._allowed(survey, floor, on_foot)[1:-1, 1:-1], 1)
        self.room = np.minimum(  # metres to the nearest obstacle at eye height, or to the edge of the allowed area
            self._distances(points[np.abs(rise) < margin]), ndimage.distance_transform_edt(allowed, sampling=cell)
        )
        self.passable = self._region(survey.standpoints)

    def _nearby(self, field: np.ndarray, reach: float) -> np.ndarray:
        return ndimage.maximum_filter(field, 2 * int(np.ceil(reach / self.grid.cell)) + 1)

    def _distances(self, points: np.ndarray) -> np.ndarray:
        """From each cell to the nearest of the points, as seen from above."""
        fine = Grid(self.grid.low, self.grid.high, self.grid.cell / 5)  # a wall's samples stand on top of each other
        outline = fine.centres(np.argwhere(fine.covered(points)))
        return KDTree(outline).query(self.grid.centres(np.moveaxis(np.indices(self.grid.shape), 0, -1)))[0]

    def _allowed(self, survey: Survey, floor: float, on_foot: bool) -> np.ndarray:
        """A camera stays over the floor, and under the roof of a user's building. In a roam box it may fly anywhere."""
        if survey.roam is not None and not on_foot:
            return np.ones(self.grid.shape, bool)
        walkable = survey.labelled(WALKABLE) if survey.standpoints is None else ~survey.labelled(["water"])
        allowed = self._over(survey.triangles[walkable], floor - 0.5 * self.limits.scale, floor + _KERB)
        if survey.indoor and survey.standpoints is not None:
            roofed = self._over(survey.triangles, self.eye + _KERB, np.inf)
            if self.grid.sample(roofed, survey.standpoints[:1, :2])[0]:
                allowed &= roofed
        return allowed

    def _over(self, triangles: np.ndarray, bottom: float, top: float) -> np.ndarray:
        """The cells with a surface between two heights. Cracks, as under a door between two floors, are closed."""
        box = np.r_[self.grid.low, bottom], np.r_[self.grid.high, top]
        covered = self.grid.covered(surface_samples(triangles, *box, self.grid.cell)[0])
        return ndimage.grey_closing(covered, 5)

    def _region(self, standpoints: np.ndarray | None) -> np.ndarray:
        """The inside of a big solid is clear of surfaces too, but it is cut off from the room."""
        regions, count = ndimage.label(self.room >= self.safe, np.ones((3, 3)))
        if not count:
            raise CubeSplatError(
                f"no place at a height of {self.eye:.2f} m is {self.safe:.2f} m from every surface: "
                "check that the scene is in metres, or give --trajectory a file of poses"
            )
        if standpoints is None:
            return regions == 1 + np.bincount(regions.ravel())[1:].argmax()
        cells = np.argwhere(regions)
        nearest = cells[np.linalg.norm(cells - self.grid.cells(standpoints[0]), axis=1).argmin()]
        return regions == regions[tuple(nearest)]


def camera_box(survey: Survey) -> np.ndarray:
    """[2, 3] the corners of the box that a planned path stays in."""
    limits = limits_for(survey.indoor)
    if survey.roam is not None:
        box = survey.roam.astype(float)
    else:
        if survey.standpoints is None:
            ground = survey.triangles[survey.labelled(WALKABLE[:1] if survey.indoor else WALKABLE)]
            level = _main_level(ground)
        else:
            level = survey.standpoints[0, 2]
            slab = (np.array([side * np.inf, side * np.inf, level + side * _KERB]) for side in (-1, 1))
            ground = survey.triangles[touching(survey.triangles, *slab)]
        box = np.c_[[ground.min(axis=(0, 1))[:2], ground.max(axis=(0, 1))[:2]], level + np.array(limits.heights)]
    centre = box.mean(axis=0) if survey.standpoints is None else survey.standpoints[0]
    half = (_EXTENT if survey.indoor or survey.roam is not None else _EXTENT / 3) * limits.scale / 2
    box[:, :2] = np.clip(box[:, :2], centre[:2] - half, centre[:2] + half)
    return box


def _main_level(floor: np.ndarray) -> float:
    """The height of the top of the largest floor, where there is also a gallery or a stage."""
    areas = np.abs(np.cross(floor[:, 1] - floor[:, 0], floor[:, 2] - floor[:, 0])[:, 2])
    heights = floor[..., 2].mean(axis=1)
    order = heights.argsort()
    median = heights[order][np.searchsorted(areas[order].cumsum(), areas.sum() / 2)]
    return float(heights[heights < median + _KERB].max())  # the median may be the slab's underside
