"""Morphology on the boolean mask of one face."""

import cv2
import numpy as np


def disc(radius: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)


def morph(mask: np.ndarray, operation: int, radius: int) -> np.ndarray:
    return cv2.morphologyEx(mask.view(np.uint8), operation, disc(radius)).view(bool)


def spread(mask: np.ndarray, through: np.ndarray, reach: int) -> np.ndarray:
    """The mask, and what it can get to in `reach` steps."""
    for _ in range(reach if mask.any() else 0):
        mask = mask | morph(mask, cv2.MORPH_DILATE, 1) & through
    return mask
