"""Finding what passes by, from the keyframes alone: a map would have learnt to draw it.

Three signs count alike. Stereo finds no range for it; other keyframes look through where it seems to be; and it hides
surfaces that they agree on. Foliage, glass and thin things show one or two of them, in specks.
"""

import cv2
import numpy as np

from cubesplat.cameras.cube import nearest
from cubesplat.cameras.faces import valid_at
from cubesplat.depth.prior import Depth
from cubesplat.plus.blobs import across_seams, blur, holding, morph
from cubesplat.plus.palette import Palette, count_colours
from cubesplat.plus.views import SHAPE, SIZE, View
from cubesplat.slam.frame import Frame

ALIKE, UNLIKE = 8, 14  # levels of some colour
BEHIND, SLACK = 0.8, 0.05  # a surface is behind a point under this share of its inverse range, less SLACK / distance
FIRM = 0.4  # the share of witnesses that must bear a point out
LIKELY, SURE = 0.45, 0.68  # suspicion: a blob is a patch over the first, with some pixels over the second
PROOF, MIN_SURE = 100, 4  # so many of those prove that something moves, and after that so few will do
CLEAR, CORE = 0.3, 0.58  # the still scene's colours are learnt under the first, and the passers' over the second
MARGIN = 1  # pixels


def _soft(values: np.ndarray) -> np.ndarray:
    return blur(values.reshape(SHAPE).astype(np.float32, copy=False), 3)


def _widened(mask: np.ndarray) -> np.ndarray:
    return morph(morph(mask, cv2.MORPH_CLOSE, 3), cv2.MORPH_DILATE, MARGIN)


def blobs(suspicion: np.ndarray, sure: int) -> np.ndarray:
    """Those with at least this many sure pixels."""
    if (suspicion > SURE).sum() < sure:
        return np.zeros(SHAPE, bool)
    return across_seams(lambda face: holding(face > LIKELY, face > SURE, sure), suspicion)


class Witness(View):
    """A view, and what others made of its points."""

    def __init__(self, keyframe: Frame, depth: Depth, distance: float) -> None:
        super().__init__(keyframe, depth)
        self._slack = SLACK / distance
        self._asked, self._alike, self._through = np.zeros((3, self.ranged.size), np.uint8)
        self.passing = np.zeros(SHAPE, bool)
        self.colour_counts = count_colours(self.colours, self.passing, self.passing)
        self.limit(keyframe.valid)

    def limit(self, valid: np.ndarray | None) -> None:
        """Keep to what the lens and the mount leave in view."""
        self._shown = valid_at(valid, SIZE)

    def ask(self, other: "Witness") -> None:
        """Note which of these points the other bears out, and which it looks through."""
        pixels, inverse_ranges, differences = self.seen_from(other)
        shown, alike = other._clear.take(pixels), differences < ALIKE
        self._asked += shown
        self._alike += shown & alike
        self._through += shown & ~alike & (other.inverse_ranges.take(pixels) < BEHIND * inverse_ranges - self._slack)

    def suspicion(self, others: list["Witness"]) -> np.ndarray:
        """From 0 to 1, [6, SIZE, SIZE]."""
        landed = np.zeros(3 * self.ranged.size, np.int64)
        for other in others:
            pixels, _, differences = other.seen_from(self)
            verdicts = (differences >= ALIKE).view(np.uint8) + (differences > UNLIKE)
            landed += np.bincount((3 * pixels + verdicts)[other._firm()], minlength=len(landed))
        borne, denied = _soft(landed[::3]), _soft(landed[2::3])
        hides = (denied + 0.1) / (borne + denied + 0.2)
        return _soft(hides + _soft(self._share(self._through) + self.conflict)) / 3 * self._shown

    def afloat(self, others: list["Witness"], points: np.ndarray) -> np.ndarray:
        """Which points [N, 3], in this view's frame, hang before every surface that the others agree on round there."""
        front = np.full(self.ranged.size, -1, np.float32)
        for other in others:
            landing, firm = other.seen_from(self), other._firm()
            np.maximum.at(front, landing.pixels[firm], landing.inverse_ranges[firm])
        behind = nearest(np.stack([cv2.dilate(face, np.ones((3, 3))) for face in front.reshape(SHAPE)]), points)
        return (behind >= 0) & (behind < BEHIND / np.linalg.norm(points, axis=1) - self._slack)

    def note_colours(self, suspicion: np.ndarray) -> None:
        still, passing = self._clear.reshape(SHAPE) & (suspicion < CLEAR), blobs(suspicion, MIN_SURE)
        self.colour_counts = count_colours(self.colours, still, passing & (suspicion > CORE))

    def outline(self, suspicion: np.ndarray, palette: Palette) -> None:
        """Set `passing`. The passers' own colours add to the suspicion."""
        found = blobs(suspicion + _soft(palette(self.colours)), MIN_SURE)
        self.passing = across_seams(_widened, found)

    @property
    def _clear(self) -> np.ndarray:
        return (self._shown & ~self.passing).ravel()

    def _share(self, votes: np.ndarray) -> np.ndarray:
        return votes / np.maximum(self._asked, np.float32(1))

    def _firm(self) -> np.ndarray:
        share = self._share(self._alike)
        return self.ranged & self._clear & (np.minimum(share, _soft(share).ravel()) >= FIRM)
