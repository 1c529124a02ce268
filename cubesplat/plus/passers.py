"""Finding what passes by: a patch of a keyframe that neither the map nor stereo can explain."""

import cv2
import numpy as np

from cubesplat.cameras.faces import shrink, valid_at
from cubesplat.depth.prior import Depth
from cubesplat.plus.blobs import disc, morph, spread
from cubesplat.slam.frame import Frame
from cubesplat.splatting.rasterizer import Rendering

SIZE = 128
WRONG = 16  # levels of some colour
# In pixels. What parallax uncovers is a sliver, and a passer is a blob.
SLACK, MIN_RADIUS, REACH, MARGIN = 2, 2, 24, 3
MIN_CONFLICT = 0.5  # the share of a blob


def conflicts(depth: Depth, size: int) -> np.ndarray:
    """Where the keyframes disagree with each other whatever the range, [K, s, s]."""
    if depth.conflict is None:
        return np.zeros((len(depth.measured), size, size), bool)
    return shrink(depth.conflict * np.uint8(255), size) > 127


def disagreements(keyframe: Frame, rendering: Rendering) -> np.ndarray:
    """Blobs [K, s, s] of colours that the map has nowhere near that place. A map that is a little off gives none."""
    drawn = shrink(np.stack([cv2.convertScaleAbs(face, alpha=255) for face in rendering.channels]), SIZE)
    valid = valid_at(keyframe.valid, drawn.shape[1])
    blobs = []
    for face, image, shown in zip(drawn, shrink(keyframe.faces[: len(drawn)], SIZE), valid, strict=False):
        face = face[..., [0, 1, 2, 4]]
        lowest, highest = cv2.erode(face, disc(SLACK)), cv2.dilate(face, disc(SLACK))
        red, green, blue = cv2.split(cv2.subtract(lowest[..., :3], image) | cv2.subtract(image, highest[..., :3]))
        wrong = (np.maximum(np.maximum(red, green), blue) > WRONG) & (lowest[..., 3] > 200) & shown
        blobs.append(morph(cv2.medianBlur(wrong.view(np.uint8), 5), cv2.MORPH_OPEN, MIN_RADIUS))
    return np.stack(blobs)


def in_conflict(blobs: np.ndarray, conflict: np.ndarray) -> np.ndarray:
    """The other blobs are parts of the still scene that are new to the map."""
    kept = []
    for blob, face in zip(blobs, conflict, strict=False):
        regions = cv2.connectedComponents(blob.view(np.uint8))[1]
        share = np.bincount(regions.ravel(), face.ravel()) / np.bincount(regions.ravel()).clip(1)
        kept.append(blob & (share[regions] > MIN_CONFLICT))
    return np.stack(kept)


def whole(blobs: np.ndarray, conflict: np.ndarray) -> np.ndarray:
    """With the parts of each passer that happen to match the map."""
    bodies = (morph(morph(face, cv2.MORPH_CLOSE, 1), cv2.MORPH_OPEN, MIN_RADIUS) for face in conflict)
    return np.stack(
        [morph(spread(*pair, REACH), cv2.MORPH_DILATE, MARGIN) for pair in zip(blobs, bodies, strict=False)]
    )
