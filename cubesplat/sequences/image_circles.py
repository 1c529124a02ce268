"""Where in a picture a lens casts light: the field of a PAL or fisheye, and the two discs of unstitched footage."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import label

from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.scaramuzza import Scaramuzza

_STEP = 0.5  # degrees between the rings round the axis
_FLAT = 12  # levels of 255 that noise and flare vary by round an unlit ring
_FULL, _SOFT_RINGS = 0.85, 16  # a rim fades in to this share of the light, over at most so many rings
_LEAST_HOLE, _LEAST_SPAN = 15, 10  # degrees


def find_field(lens: Scaramuzza, images: list[np.ndarray]) -> tuple[float, float] | None:
    """The least and most degrees from the axis that are lit. A ring is unlit if it is dark and even in every image."""
    angles, rings = _rings(lens, np.max([image.max(axis=2) for image in images], axis=0))
    low, middle, high = np.array([np.percentile(ring, [10, 50, 90]) for ring in rings]).T
    bands, count = label((high - low > _FLAT) | (high > max(np.percentile(high, 80) / 2, _FLAT)))
    if not count:
        return None
    lit = np.flatnonzero(bands == 1 + np.bincount(bands)[1:].argmax())
    inner = angles[_past_rim(lit, middle)] if angles[lit[0]] >= _LEAST_HOLE else 0.0
    outer = angles[_past_rim(lit[::-1], middle)] if lit[-1] + 1 < len(angles) else angles[-1]
    return (float(inner), float(outer)) if outer - inner >= _LEAST_SPAN else None


def is_dual_fisheye(image: np.ndarray) -> bool:
    """Whether a 2:1 picture is two discs on black. Rows are compared with themselves, so a night sky is not taken."""
    levels = cv2.resize(image, (128, 64), interpolation=cv2.INTER_AREA).max(axis=2)
    x, y = np.meshgrid((np.arange(128) % 64 + 0.5) / 32 - 1, (np.arange(64) + 0.5) / 32 - 1)
    radius, rows = np.hypot(x, y), (np.abs(y) > 0.55) & (np.abs(y) < 0.85)
    corners = np.percentile(levels[radius > 1.1], 95)
    return bool(np.median(levels[rows & (radius < 0.9)]) > 1.5 * corners + _FLAT)


def _rings(lens: Scaramuzza, image: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each angle from the axis that falls on the sensor, and the levels round its ring."""
    sphere = Equirect(360, round(180 / _STEP))
    points = replace(lens, field=(0, 180)).project(sphere.rays()[..., [0, 2, 1]] * (1, 1, -1))  # a pole on the axis
    seen = np.isfinite(points[..., 0])
    rows = np.flatnonzero(seen.any(axis=1))
    smooth = cv2.blur(image, (3, 3))
    return (rows + 0.5) * _STEP, [smooth[tuple(points[row, seen[row], ::-1].astype(int).T)] for row in rows]


def _past_rim(inwards: np.ndarray, levels: np.ndarray) -> int:
    """The second of the rings `inwards` that has its full light: the first may be partly unlit."""
    rim = inwards[: _SOFT_RINGS + 1]
    full = levels[rim] >= _FULL * levels[rim[-1]]
    return int(rim[min(np.argmax(full) + 1, len(rim) - 1)])
