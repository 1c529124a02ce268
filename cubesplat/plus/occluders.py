"""Which pixels of each frame show the still scene: not the camera's mount, and nothing that passes by."""

import cv2
import numpy as np

from cubesplat.cameras.cube import nearest
from cubesplat.depth.prior import Depth
from cubesplat.geometry import transform_points
from cubesplat.plus.mount import MountFinder
from cubesplat.plus.palette import Palette
from cubesplat.plus.passers import PROOF, Witness, blobs
from cubesplat.slam.frame import Frame
from cubesplat.splatting.gaussians import TAG
from cubesplat.splatting.rasterizer import Rasterizer

# A keyframe's witnesses are every STEP-th within REACH on both sides. Nearer ones would bear out a slow passer.
STEP, REACH = 2, 8
ALERT = 16  # keyframes for which passers are masked after proof that something moves. Without it, nothing is touched
GHOST = 0.15  # a masked Gaussian goes if its colour has this chance of being a passer's


class Occluders:
    def __init__(self, splats: Rasterizer, size: int, valid: np.ndarray | None) -> None:
        self._splats, self._size, self._lens_valid = splats, size, valid
        self._finder = MountFinder(size, valid)
        self._recent: list[Witness] = []  # the last REACH are not yet settled
        self._alert = 0
        self.valid = valid  # for a new frame

    def find_mount(self, frames: list[Frame], distance: float) -> None:
        """Learn from newly posed frames, and mask them and the recent keyframes."""
        if not [frame for frame in frames if self._finder.add(frame, distance)]:
            return
        before, self.valid = self.valid, self._without(self._lens_valid, self._finder.mask())
        if self.valid is before:
            return
        for frame in frames:
            frame.valid = self.valid
        for witness in self._recent[-REACH:]:
            self._mask(witness)
        for witness in self._recent[:-REACH] if before is self._lens_valid else []:  # it was there before it was found
            self._mask(witness)
            self._clear(witness)

    def find_passers(self, keyframe: Frame, depth: Depth, distance: float) -> None:
        """Mask a new keyframe on the word of earlier ones, and settle the one that now has all its witnesses."""
        newest = Witness(keyframe, depth, distance)
        self._recent, self._alert = [*self._recent[-2 * REACH :], newest], self._alert - 1
        for other in self._witnesses(newest):
            newest.ask(other)
            other.ask(newest)
        if self._alert > 0:
            self._judge([newest])
        if len(self._recent) > REACH:
            self._settle(self._recent[-1 - REACH])

    def finish(self) -> None:
        """Settle the last keyframes on the witnesses that they have."""
        for witness in self._recent[-REACH:]:
            self._settle(witness)

    def _witnesses(self, witness: Witness) -> list[Witness]:
        gaps = enumerate(self._recent, -self._recent.index(witness))
        return [other for gap, other in gaps if 0 < abs(gap) <= REACH and gap % STEP == 0]

    def _settle(self, witness: Witness) -> None:
        """Judge a keyframe for good. The first proof has the later ones judged too, before they do more harm."""
        if self._alert > 0:
            self._judge([witness])
        elif blobs(witness.suspicion(self._witnesses(witness)), PROOF).any():
            self._judge(self._recent[self._recent.index(witness) :])
        self._clear(witness)

    def _judge(self, witnesses: list[Witness]) -> None:
        suspicions = {witness: witness.suspicion(self._witnesses(witness)) for witness in witnesses}
        for witness, suspicion in suspicions.items():
            witness.note_colours(suspicion)
            if blobs(suspicion, PROOF).any():
                self._alert = ALERT
        palette = self._palette()
        for witness, suspicion in suspicions.items():
            witness.outline(suspicion, palette)
            self._mask(witness)

    def _clear(self, witness: Witness) -> None:
        """Take out of the map what lies under a keyframe's mask, if it was seeded there or looks like a passer."""
        keyframe = witness.keyframe
        if keyframe.valid is None or keyframe.valid is self._lens_valid:
            return
        passing = witness.passing.any()
        state = self._splats.take([other.keyframe.index for other in (self._recent if passing else [witness])])
        points = transform_points(keyframe.local_from_world, state.gaussians.means)
        masked = np.flatnonzero(~nearest(keyframe.valid, points))
        ghostly = state.rows[masked, TAG] == keyframe.index
        if passing:
            ghostly |= self._palette()(255 * state.gaussians.colours[masked].clip(0, 1)) > GHOST
            afloat = witness.afloat(self._witnesses(witness), points[masked])
            ghostly |= afloat & nearest(witness.passing, points[masked])
        keep = np.ones(len(points), bool)
        keep[masked[ghostly]] = False
        self._splats.add(state.select(keep))

    def _palette(self) -> Palette:
        return Palette(np.sum([witness.colour_counts for witness in self._recent], axis=0))

    def _mask(self, witness: Witness) -> None:
        witness.keyframe.valid = self._without(self.valid, witness.passing)
        witness.limit(self.valid)

    def _without(self, valid: np.ndarray | None, hidden: np.ndarray) -> np.ndarray | None:
        if not hidden.any():
            return valid
        shown = np.stack([cv2.resize(face * np.uint8(255), (self._size,) * 2) < 128 for face in hidden])
        return shown if valid is None else shown & valid
