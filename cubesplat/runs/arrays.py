"""Frames that come as arrays, through the Python API."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from cubesplat.cameras.camera import Camera
from cubesplat.errors import CubeSplatError
from cubesplat.sequences.frames import Frames
from cubesplat.sequences.images import check_size
from cubesplat.sequences.masks import read_mask
from cubesplat.sequences.optics import find_lens


def as_rgb(image: ArrayLike) -> np.ndarray:
    """A copy as uint8 [H, W, 3], since cameras and decoders reuse their buffers. Alpha is dropped."""
    image = np.asarray(image)
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise CubeSplatError(f"a frame must be uint8 [height, width, 3], not {image.dtype} {list(image.shape)}")
    check_size("the frame", image.shape[1], image.shape[0])
    return np.broadcast_to(np.atleast_3d(image)[..., :3], (*image.shape[:2], 3)).copy()


def camera_of(
    image: np.ndarray, calibration: Path | str | None, field: Iterable[float] | None, mask: Path | str | None
) -> Camera:
    """By the rules for a sequence on disk."""
    if not isinstance(mask, Path | str | None):
        raise CubeSplatError("mask= must be the path of a picture that is black on what to hide")
    lens = find_lens(Path("the first frame"), _First(image), range(1), calibration, field)
    return Camera(lens, None if mask is None else read_mask(Path(mask), lens))


class _First(Frames):
    timestamps = (0.0,)

    def __init__(self, image: np.ndarray) -> None:
        self._image = image

    def describe(self, index: int) -> str:
        return "the first frame"

    def digests(self, indices: Iterable[int]) -> list[str]:
        return [hashlib.sha256(self._image.data).hexdigest()]

    def read(self, index: int) -> np.ndarray:
        return self._image
