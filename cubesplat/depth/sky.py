"""Finding the sky. It has too little texture for stereo, which would hang it on the nearest roof."""

import cv2
import numpy as np

MAX_SLOPE = 2.0  # grey levels a pixel
MIN_AREA = 0.002  # of a face
MAX_CHANGE, HIDDEN = 0.5, 8.0  # grey levels: the most that sky changes, and the least that something hiding it does


def find_sky(
    colour: np.ndarray,  # uint8 RGB [S, S, 3]
    grey: np.ndarray,  # float32 [S, S]
    at_infinity: np.ndarray,  # [N, S, S]: distant frames' grey levels, turned to face this way
) -> np.ndarray:
    """Smooth, sky-coloured regions that stay as they are while the camera travels. A wall's shading slides."""
    soft = cv2.blur(grey, (3, 3))
    slope = cv2.magnitude(cv2.Sobel(soft, cv2.CV_32F, 1, 0), cv2.Sobel(soft, cv2.CV_32F, 0, 1)) / 8
    red, blue = colour[..., 0].astype(np.float32), colour[..., 2]
    clear, overcast, burnt_out = blue > 1.3 * red + 20, (grey > 140) & (blue > red - 5), grey > 240
    candidate = (slope < MAX_SLOPE) & (clear | overcast | burnt_out)
    change = np.min([np.abs(cv2.blur(other - grey, (5, 5))) for other in at_infinity], axis=0)

    _, regions = cv2.connectedComponents(candidate.view(np.uint8), connectivity=4)
    areas = np.bincount(regions.ravel())
    unchanged = np.bincount(regions.ravel(), (change < MAX_CHANGE + slope / 2).ravel())
    unhidden = np.bincount(regions.ravel(), (change < HIDDEN).ravel())
    is_sky = (areas > MIN_AREA * grey.size) & (unchanged > 0.7 * unhidden) & (unchanged > 0.25 * areas)
    is_sky[0] = False
    # The slope test stops short of a skyline, so take in the like-coloured pixels next to the region.
    sky, reach = is_sky[regions], np.ones((7, 7), np.uint8)
    return sky | (np.abs(cv2.dilate(np.where(sky, grey, np.float32(-99)), reach) - grey) < 6)
