"""From rendered radiance to an 8-bit panorama."""

import numpy as np

KNEE = 0.6  # radiance is kept as it is up to here, and rolls off towards 1 above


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
