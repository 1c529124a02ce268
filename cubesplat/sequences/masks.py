"""A user's mask: a picture that is white where the scene shows, and black or transparent on a rig or an operator."""

from pathlib import Path

import cv2
import numpy as np

from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.scaramuzza import Scaramuzza
from cubesplat.errors import CubeSplatError
from cubesplat.sequences.images import read_image

LEAST_KEPT = 0.25  # less than this is nearly always a mask with its colours swapped
_MOST_GREY = 0.25  # soft edges stay below this share, and photographs do not


def read_mask(path: Path, lens: Equirect | Scaramuzza) -> np.ndarray:
    """bool [height, width] at the lens's size, True on the pixels that count."""
    kept = _kept(path)
    height, width = kept.shape
    if abs(height - width * lens.height / lens.width) > max(1, 0.005 * height):
        raise CubeSplatError(
            f"the mask {path} is {width}×{height}, but the frames are {lens.width}×{lens.height}: give it their shape"
        )
    kept = cv2.resize(kept.astype(np.uint8) * 255, (lens.width, lens.height), interpolation=cv2.INTER_AREA) == 255
    share = (kept if isinstance(lens, Equirect) else kept[lens.mask()]).mean()
    if share < LEAST_KEPT:
        raise CubeSplatError(
            f"the mask {path} keeps only {share:.0%} of the picture: paint what to hide black, and the rest white"
        )
    return kept


def _kept(path: Path) -> np.ndarray:
    layers = read_image(path, cv2.IMREAD_UNCHANGED, least=1)
    grey = read_image(path, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH, least=1)
    opaque = np.ones(grey.shape, bool)
    if layers.shape[2:] == (4,) and layers.shape[:2] == grey.shape:
        opaque = layers[..., 3] > layers[..., 3].max() / 2
    levels, brightest = grey[opaque], float(grey[opaque].max(initial=0))  # a program may write white as 1
    if not opaque.all() and brightest < 32:  # black paint on an empty layer
        return ~opaque
    if ((levels > 0.2 * brightest) & (levels < 0.8 * brightest)).sum() <= _MOST_GREY * levels.size:
        return opaque & (grey > brightest / 2)
    if opaque.all():
        raise CubeSplatError(f"the mask {path} is not black and white: paint what to hide black, and the rest white")
    return opaque  # a frame with parts of it erased
