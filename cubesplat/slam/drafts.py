"""Keyframes at half size. Most of a map is learnt from these as well as from the full images, and in half the time."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cubesplat.cameras.faces import shrink, valid_at
from cubesplat.slam.frame import Frame

MIN_SIZE = 128  # under this a step's time goes to the Gaussians, not the pixels


def draft_size(size: int) -> int:
    """A multiple of 16, as every face size is."""
    return min(size, max(size // 32 * 16, MIN_SIZE))


class Images(NamedTuple):
    faces: np.ndarray  # uint8 RGB [6, s, s, 3]
    valid: np.ndarray | None  # bool [6, s, s]

    @classmethod
    def of(cls, keyframe: Frame, size: int) -> "Images":
        if size == keyframe.faces.shape[1]:
            return cls(keyframe.faces, keyframe.valid)
        return cls(shrink(keyframe.faces, size), None if keyframe.valid is None else valid_at(keyframe.valid, size))


class Drafts:
    """Keeps the small images of the keyframes in use, so that each is shrunk, and sent to a device, once."""

    def __init__(self, size: int) -> None:
        self.size = draft_size(size)
        self._kept: dict[Frame, tuple[np.ndarray | None, Images]] = {}  # with the mask that it was made from

    def of(self, keyframes: Iterable[Frame]) -> list[Images]:
        """Their images, under the masks that they now have. Those of all other keyframes are let go."""
        self._kept = {keyframe: self._current(keyframe) for keyframe in keyframes}
        return [images for _, images in self._kept.values()]

    def _current(self, keyframe: Frame) -> tuple[np.ndarray | None, Images]:
        kept = self._kept.get(keyframe)
        return kept if kept and kept[0] is keyframe.valid else (keyframe.valid, Images.of(keyframe, self.size))
