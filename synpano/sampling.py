"""Colour between pixel centres."""

import cv2
import numpy as np


def sample(image: np.ndarray, points: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Colours at image points [H, W, 2], with pixel centres at +0.5. Columns wrap, as a panorama's do."""
    padded = cv2.copyMakeBorder(image, 3, 3, 0, 0, cv2.BORDER_REPLICATE)
    table = (points + np.array([-0.5, 2.5])).astype(np.float32)
    return cv2.remap(padded, table[..., 0], table[..., 1], interpolation, borderMode=cv2.BORDER_WRAP)
