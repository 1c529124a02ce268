"""Finding what is fixed to the camera: a pattern that stays in the image while the world turns or slides past."""

from collections import deque

import cv2
import numpy as np

from cubesplat.cameras.faces import grey, shrink, turn, valid_at
from cubesplat.cameras.rig import Rig
from cubesplat.geometry import baseline, invert, log
from cubesplat.kernels.lookup import pack
from cubesplat.plus.blobs import across_seams, blur, filled, holding, morph
from cubesplat.slam.frame import Frame

SIZE = 128
MIN_TURN, MIN_TRAVEL = np.radians(2.5), 0.1  # between the frames that are kept; the travel is in scene distances
SPAN = 5  # kept frames that a pair spans: turn and parallax seldom cancel for so long
MEMORY = 0.9  # of the evidence, from one pair to the next
NOISE = 4.0  # squared grey levels a pixel: fainter slopes prove nothing
MIN_STAYED, MIN_LEAD = 0.75, 0.5  # correlation with the earlier image, and its lead over that with the turned one
# Without a turn, the far scene stays too. But nothing is far this much under the horizon, or this high and dark.
UNDER, OVER, DARK = np.sin(np.radians(25)), -np.sin(np.radians(45)), 80
MIN_ACROSS = 0.25  # the share of a pattern that stays and lies across the travel; a kerb has none
PROOF, MIN_AREA = 280, 50  # pixels of the largest find (more on little evidence), and then of any other
QUIET, REACH, MARGIN = 3.0, 16, 2  # a find spreads REACH pixels through what changes by under QUIET grey levels


def _slopes(faces: np.ndarray) -> np.ndarray:
    """[2, 6, s, s]."""
    return np.array([[cv2.Sobel(face, cv2.CV_32F, x, 1 - x, scale=1 / 8) for face in faces] for x in (1, 0)])


def _has_moved(frame: Frame, last: Frame, distance: float) -> bool:
    now, before = frame.camera_from_world, last.camera_from_world
    turned = np.trace(now[:3, :3] @ before[:3, :3].T) < 1 + 2 * np.cos(MIN_TURN)
    return bool(turned or baseline(now, before) > MIN_TRAVEL * distance)


def _whole(fixed: np.ndarray, quiet: np.ndarray, hanging: np.ndarray, dark: np.ndarray) -> np.ndarray:
    """On one face: with its plain parts, and with the dark arms and rotors of what hangs before the sky."""
    mask = holding(fixed, fixed, MIN_AREA)
    rotors = holding(morph(dark, cv2.MORPH_DILATE, 2 * MARGIN), hanging & mask, MIN_AREA)
    for _ in range(REACH):
        mask = mask | morph(mask, cv2.MORPH_DILATE, 1) & quiet
    return filled(morph(morph(mask | rotors, cv2.MORPH_CLOSE, 5), cv2.MORPH_DILATE, MARGIN))


class MountFinder:
    def __init__(self, face_size: int, valid: np.ndarray | None) -> None:
        self._rig = rig = Rig.cube(min(SIZE, face_size))
        # The rim of a lens's own mask is a pattern that stays.
        self._seen = np.stack([morph(face, cv2.MORPH_ERODE, 5) for face in valid_at(valid, rig.size)])
        downward = rig.rays()[..., 1]
        self._under, self._over = downward > UNDER, downward < OVER
        self._kept: deque[tuple[Frame, np.ndarray]] = deque(maxlen=SPAN)
        self._sums, self._weight = np.zeros((6, *downward.shape), np.float32), 0.0  # of the terms in `add`

    def add(self, frame: Frame, distance: float) -> bool:
        """Weigh a posed frame against an earlier one, and say whether there was any evidence in it."""
        if self._kept and not _has_moved(frame, self._kept[-1][0], distance):
            return False
        self._kept.append((frame, now := shrink(grey(frame.faces), self._rig.size)))
        earlier, before = self._kept[0]
        if earlier is frame:
            return False
        motion = frame.camera_from_world @ invert(earlier.camera_from_world)
        a, b, c = map(_slopes, (now, before, turn(pack(before), self._rig, motion[:3, :3].T)))
        dark, across = self._over & (np.minimum(now, before) < DARK), np.zeros_like(a[0])
        travel, angle = np.linalg.norm(motion[:3, 3]) / distance, np.linalg.norm(log(motion)[3:])
        if travel > max(2 * MIN_TRAVEL, 4 * angle):  # a larger turn can cancel the floor's parallax
            flow, near = self._flow(motion[:3, 3]), self._under | (blur(dark * np.uint8(255), 3) > 0)
            across = (a * flow).sum(0) * (b * flow).sum(0) * near
        terms = (a * b).sum(0), (a * c).sum(0), across, (a * a + b * b).sum(0) / 2, cv2.absdiff(now, before), dark
        self._sums *= MEMORY
        for total, term in zip(self._sums, terms, strict=True):
            total += term
        self._weight = self._weight * MEMORY + 1
        return True

    def mask(self) -> np.ndarray:
        """bool [6, s, s], True on the mount. Call once `add` has found evidence."""
        stayed, turned, across, energy = (blur(total, 5) for total in self._sums[:4])
        energy += NOISE * self._weight
        steady, led = stayed > MIN_STAYED * energy, stayed - turned > MIN_LEAD * energy
        carried = (across > MIN_ACROSS * energy) & (stayed > energy / 2)  # less than steady, for a mount that shakes
        fixed = (steady & led | carried) & self._seen
        # A long straight edge can stay by chance, but is never `carried`, which so counts thrice.
        worth, proof = fixed * (1 + np.uint8(2) * carried), PROOF * (1 + 24 / self._weight**2)
        if worth.sum() < proof or not across_seams(lambda face: holding(face > 0, face, proof), worth).any():
            return np.zeros_like(fixed)
        change, dark = blur(self._sums[4], 3), self._sums[5] > 0.5
        quiet = (steady | (change < QUIET * self._weight)) & (led | ~self._over)  # the sky is quiet too
        return across_seams(_whole, fixed, quiet & self._seen, carried & ~led, dark & self._seen)

    def _flow(self, travel: np.ndarray) -> np.ndarray:
        """The way that still things slide in each face, as unit vectors [2, 6, s, s]."""
        x, y, z = (self._rig.face_from_camera[:, :3, :3] @ travel).T[..., None, None].astype(np.float32)
        along = np.linspace(-1, 1, self._rig.size, dtype=np.float32)
        flow = np.array(np.broadcast_arrays(x - along * z, y - along[:, None] * z))
        return flow / (np.sqrt((flow * flow).sum(0)) + np.float32(1e-9))
