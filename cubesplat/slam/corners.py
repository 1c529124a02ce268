"""Corners of one anchor frame, followed through later frames. Each frame is first turned to face the anchor's way."""

import cv2
import numpy as np

from cubesplat.cameras.faces import grey, packed_grey, shrink, turn, valid_at
from cubesplat.cameras.rig import Rig
from cubesplat.slam.exposure import log_gain_between
from cubesplat.slam.frame import Frame
from cubesplat.slam.two_view import fit_rotation

MIN_CORNERS = 40
MAX_SIZE = 512


class CornerTracks:
    def __init__(self, rig: Rig, anchor: Frame) -> None:
        self.rig = rig.resized(min(rig.size, MAX_SIZE))
        self._anchor, self._side = shrink(grey(anchor.faces[: len(rig)]), self.rig.size), 9 if rig.size < 256 else 13
        self._valid = valid_at(anchor.valid, self.rig.size)[: len(rig)]
        found = [
            cv2.goodFeaturesToTrack(face, 400, 0.003, self.rig.size / 40, mask=self._clear(mask))
            for face, mask in zip(self._anchor, self._valid, strict=True)
        ]
        corners = [np.empty((0, 2), np.float32) if face is None else face[:, 0] for face in found]
        self._faces = np.repeat(np.arange(len(corners)), [len(face) for face in corners])
        self._corners = np.concatenate(corners)  # OpenCV's pixel centres are on integers
        self.bearings = self.rig.bearings(self._faces, self._corners + 0.5)
        self._latest, self._spin = self._corners.copy(), np.eye(3)
        self.camera_from_anchor = np.eye(3)
        self.parallax = 0.0  # radians, at the upper quartile: the sky may hold half the corners

    def follow(self, frame: Frame) -> np.ndarray | None:
        """The corners' bearings in a new frame, NaN for those not found; None when too few are."""
        image = packed_grey(frame.faces[: len(self.rig)], frame.valid, self.rig.size)
        rotation = self._spin @ self.camera_from_anchor
        for _ in range(2):  # the second pass has the right rotation, so patches are not distorted
            points, found = self._flow(turn(image, self.rig, rotation))
            if found.sum() < max(MIN_CORNERS, len(found) / 10):
                return None
            bearings = self.rig.bearings(self._faces, points + 0.5) @ rotation.T
            rotation, parallax = fit_rotation(self.bearings[found], bearings[found])
            self._latest[found] = self.rig.project(self._faces[found], bearings[found] @ rotation) - 0.5
        self._spin, self.camera_from_anchor = rotation @ self.camera_from_anchor.T, rotation
        self.parallax = float(np.percentile(parallax, 75))
        return np.where(found[:, None], bearings, np.nan)

    def _flow(self, turned: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Lucas-Kanade from the anchor, checked by the way back."""
        points, found = self._latest.copy(), np.zeros(len(self._faces), bool)
        side, gain = self._side, np.exp(log_gain_between(self._anchor[:, ::4, ::4], turned[:, ::4, ::4]))

        def flow(a: np.ndarray, b: np.ndarray, start: np.ndarray, guess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            flags = cv2.OPTFLOW_USE_INITIAL_FLOW
            end, ok, _ = cv2.calcOpticalFlowPyrLK(
                a, b, start, guess.copy(), winSize=(side, side), maxLevel=3, flags=flags
            )
            return end, ok[:, 0] > 0

        for face in np.unique(self._faces):
            mine, anchor, seen = self._faces == face, self._anchor[face], (turned[face] >= 0) & self._valid[face]
            image = np.where(seen, (turned[face] * gain).round().clip(0, 255), anchor).astype(np.uint8)
            there, went = flow(anchor, image, self._corners[mine], points[mine])
            back, came = flow(image, anchor, there, there + self._corners[mine] - points[mine])
            columns, rows = there.round().clip(0, self.rig.size - 1).astype(int).T
            returned = np.linalg.norm(back - self._corners[mine], axis=1) < 0.4
            points[mine], found[mine] = there, went & came & returned & (self._clear(seen)[rows, columns] > 0)
        return points, found

    def _clear(self, mask: np.ndarray) -> np.ndarray:
        """Where a whole window fits inside the mask and the face."""
        return cv2.erode(mask.astype(np.uint8), np.ones((self._side,) * 2, np.uint8), borderValue=(0,))
