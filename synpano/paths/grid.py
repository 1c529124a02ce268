"""Square cells over a rectangle of the world, seen from above."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage


@dataclass(frozen=True)
class Grid:
    low: np.ndarray  # [2] the centre of the first cell
    high: np.ndarray  # [2]
    cell: float

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.cells(self.high) + 1)

    def cells(self, points: np.ndarray) -> np.ndarray:
        """[..., 2] the indices of the cells under points."""
        return np.round((points[..., :2] - self.low) / self.cell).astype(int)

    def centres(self, cells: np.ndarray) -> np.ndarray:
        return self.low + cells * self.cell

    def highest(self, points: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The greatest value among the points over each cell, or −∞. The points must lie over the grid."""
        field = np.full(self.shape, -np.inf).ravel()
        np.maximum.at(
            field, np.ravel_multi_index(tuple(self.cells(points).T), self.shape, "clip"), values.astype(float)
        )
        return field.reshape(self.shape)

    def covered(self, points: np.ndarray) -> np.ndarray:
        return np.isfinite(self.highest(points, points[:, 0]))

    def sample(self, field: np.ndarray, points: np.ndarray) -> np.ndarray:
        """A field's value at points [..., 2], interpolated."""
        places = np.moveaxis((points - self.low) / self.cell, -1, 0)
        return ndimage.map_coordinates(field, places, order=1, mode="nearest")
