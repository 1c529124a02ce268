"""From rendered radiance to a frame with 8-bit colour."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from synpano.frame import Frame

MARGIN = 8  # columns denoised past ±180° on each side, because the denoiser does not know that the image wraps
KNEE = 0.6  # radiance is kept as it is up to here, and rolls off towards 1 above
_BAND = 48  # rows
_NO_HIT = 1e9  # Cycles reports a greater depth where a ray hits nothing


def develop(radiance: np.ndarray, depth: np.ndarray, index: np.ndarray, instance_classes: np.ndarray) -> Frame:
    """`depth` and `index` are Cycles' depth and object index passes, [H, W]."""
    instance = index.astype(np.uint16)
    return Frame(
        to_srgb(radiance), np.where(depth < _NO_HIT, depth, np.float32(0)), instance_classes[instance], instance
    )


def strip_around(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gather a panorama's masked pixels, with MARGIN of their surroundings, into one long image for the denoiser.

    Returns the flat index of each of its pixels, and whether that is the one copy of a masked pixel to keep.
    """
    (height, width), places, kept = mask.shape, [], []
    offsets, columns = np.arange(-MARGIN, _BAND + MARGIN)[:, None], np.arange(-MARGIN, width + MARGIN)
    for top in range(0, height, _BAND):
        needed = columns[maximum_filter1d(np.pad(mask[top : top + _BAND].any(axis=0), MARGIN), 2 * MARGIN + 1)]
        places.append((top + offsets).clip(0, height - 1) * width + needed % width)
        kept.append((offsets >= 0) & (offsets < min(_BAND, height - top)) & (needed >= 0) & (needed < width))
    strip = np.hstack(places)
    return strip, np.hstack(kept) & mask.ravel()[strip]


def join_seam(wide: np.ndarray, margin: int) -> np.ndarray:
    """Wrap [H, W + 2·margin, C] to [H, W, C], fading between the two renders of the columns about ±180°."""
    fade = ((np.arange(2 * margin, dtype=np.float32) + 0.5) / (2 * margin))[:, None]
    seam = fade * wide[:, : 2 * margin] + (1 - fade) * wide[:, -2 * margin :]
    return np.concatenate([seam[:, margin:], wide[:, 2 * margin : -2 * margin], seam[:, :margin]], axis=1)


def to_srgb(radiance: np.ndarray) -> np.ndarray:
    """One fixed response for every frame, so that a matte surface keeps its colour along the sequence."""
    level = np.clip(radiance, 0, KNEE) + (1 - KNEE) * np.tanh(np.maximum(radiance - KNEE, 0) / (1 - KNEE))
    encoded = np.where(level <= 0.0031308, 12.92 * level, 1.055 * level ** (1 / 2.4) - 0.055)
    return np.rint(255 * encoded).astype(np.uint8)
