"""The colours of the passers at hand. They give one away where it is small, or happens to move as if it stood still."""

import numpy as np
from scipy.ndimage import gaussian_filter

BINS = 16  # a channel
SPREAD = 0.5  # bins
PRIOR = 1.0  # pixels of the still scene that every colour is granted


def _bins(colours: np.ndarray) -> np.ndarray:
    red, green, blue = np.moveaxis(colours.astype(np.int32) // (256 // BINS), -1, 0)
    return (red * BINS + green) * BINS + blue


def count_colours(colours: np.ndarray, still: np.ndarray, passing: np.ndarray) -> np.ndarray:
    """The histograms [2, BINS³] of colours [..., 3], from 0 to 255, under two masks."""
    return np.array([np.bincount(_bins(colours[mask]), minlength=BINS**3) for mask in (still, passing)], np.float32)


class Palette:
    def __init__(self, counts: np.ndarray) -> None:
        still, passing = (gaussian_filter(one.reshape(BINS, BINS, BINS), SPREAD).ravel() for one in counts)
        self._chances = passing / (passing + still + PRIOR)

    def __call__(self, colours: np.ndarray) -> np.ndarray:
        """The chance that a pixel of each colour is a passer's."""
        return self._chances.take(_bins(colours))
