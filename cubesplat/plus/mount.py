"""Finding what is fixed to the camera: a pattern that stays in the image while the world turns."""

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from cubesplat.cameras.faces import grey, packed_grey, shrink, turn
from cubesplat.cameras.rig import CUBE, Rig
from cubesplat.plus.blobs import morph, spread
from cubesplat.slam.frame import Frame

SIZE = 128
MIN_TURN = np.radians(2.5)  # with less, the mount and the far scene look alike
MEMORY = 0.9  # of the evidence, from one pair of frames to the next
NOISE = 4.0  # squared grey levels a pixel: fainter slopes prove nothing
MIN_STAYED, MIN_LEAD = 0.75, 0.5  # correlation with the earlier image, and its lead over that with the turned one
MIN_AREA = 60  # pixels; smaller finds are coincidences of turn and parallax, as are larger ones on little evidence
QUIET, REACH, MARGIN = 3.0, 16, 2  # a find spreads REACH pixels through what changes by under QUIET grey levels


def _slopes(image: np.ndarray) -> np.ndarray:
    return np.stack([cv2.Sobel(image, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1))])


class MountFinder:
    def __init__(self, face_size: int) -> None:
        self._rig = Rig.of(tuple(CUBE), min(SIZE, face_size))
        self._earlier: Frame | None = None
        # Running sums of slope · earlier slope, slope · turned slope, their energy, and the change of level.
        self._sums, self._weight = np.zeros((6, 4, self._rig.size, self._rig.size), np.float32), 0.0

    def add(self, frame: Frame) -> bool:
        """Weigh a posed frame against an earlier one, and say whether there was any evidence in it."""
        earlier = self._earlier = self._earlier or frame
        rotation = earlier.camera_from_world[:3, :3] @ frame.camera_from_world[:3, :3].T
        if np.trace(rotation) > 1 + 2 * np.cos(MIN_TURN):
            return False
        now, before = (shrink(grey(one.faces), self._rig.size).astype(np.float32) for one in (frame, earlier))
        turned = turn(packed_grey(earlier.faces, None, self._rig.size), self._rig, rotation)
        self._sums *= MEMORY
        for sums, *images in zip(self._sums, now, before, turned, strict=True):
            a, b, c = map(_slopes, images)
            terms = (a * b).sum(0), (a * c).sum(0), (a * a + b * b).sum(0) / 2, np.abs(images[0] - images[1])
            sums += [cv2.blur(term, (side, side)) for term, side in zip(terms, (5, 5, 5, 3), strict=True)]
        self._earlier, self._weight = frame, self._weight * MEMORY + 1
        return True

    def mask(self) -> np.ndarray:
        """bool [6, s, s], True on the mount."""
        return np.stack([self._on_face(*sums) for sums in self._sums / max(self._weight, 1)])

    def _on_face(self, stayed: np.ndarray, turned: np.ndarray, energy: np.ndarray, change: np.ndarray) -> np.ndarray:
        energy = energy + NOISE
        fixed = (stayed > MIN_STAYED * energy) & (stayed - turned > MIN_LEAD * energy)
        _, regions, sizes, _ = cv2.connectedComponentsWithStats(fixed.view(np.uint8))
        mask = fixed & (sizes[regions, cv2.CC_STAT_AREA] >= MIN_AREA * (1 + 8 / (self._weight + 0.1) ** 2))
        if not mask.any():
            return mask
        mask = spread(mask, (change < QUIET) | (stayed > MIN_STAYED * energy), REACH)
        return binary_fill_holes(morph(morph(mask, cv2.MORPH_CLOSE, 5), cv2.MORPH_DILATE, MARGIN))
