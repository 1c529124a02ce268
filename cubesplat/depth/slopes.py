"""The slope of a surface, from a face's map of inverse z."""

import numpy as np


def slopes(inverse_z: np.ndarray, rows: np.ndarray, columns: np.ndarray, reach: np.ndarray | int) -> np.ndarray:
    """How `inverse_z` [s, s] grows with x/z and with y/z at those pixels, [2, N]."""
    across, down = _along_rows(inverse_z, rows, columns, reach), _along_rows(inverse_z.T, columns, rows, reach)
    return np.stack([across, down]) * (len(inverse_z) / 2)


def _along_rows(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, reach: np.ndarray | int) -> np.ndarray:
    """The gentler of the two one-sided slopes, so that an occluding edge tilts nothing."""
    here = values[rows, columns]
    before = here - values[rows, np.maximum(columns - reach, 0)]
    after = values[rows, np.minimum(columns + reach, len(values) - 1)] - here
    return np.where(before * after > 0, np.where(abs(before) < abs(after), before, after), 0) / reach
