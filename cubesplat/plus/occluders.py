"""Which pixels of each frame show the still scene: not the camera's mount, and nothing that passes by."""

import cv2
import numpy as np

from cubesplat.cameras.rig import CUBE, Rig
from cubesplat.depth.prior import Depth
from cubesplat.plus import passers
from cubesplat.plus.ghosts import Evidence, vote
from cubesplat.plus.mount import MountFinder
from cubesplat.slam.frame import Frame
from cubesplat.splatting.rasterizer import Rasterizer, Rendering

REVISED = 12  # the newest keyframes take up what is learnt of the mount


class Occluders:
    def __init__(self, size: int, valid: np.ndarray | None) -> None:
        self._cube, self._lens_valid, self._finder = Rig.of(tuple(CUBE), size), valid, MountFinder(size)
        self._size = min(size, passers.SIZE)
        self._mount = self._finder.mask()
        self._passing: dict[Frame, np.ndarray | None] = {}
        self._evidence: dict[Frame, Evidence] = {}
        self.valid = valid  # for a new frame

    def find_mount(self, frames: list[Frame]) -> None:
        """Learn from newly posed frames."""
        self._passing = dict([*self._passing.items()][-REVISED:]) | dict.fromkeys(frames)
        if not [frame for frame in frames if self._finder.add(frame)]:
            return
        if np.array_equal(mount := self._finder.mask(), self._mount):
            return
        self._mount, self.valid = mount, self._without(self._lens_valid, mount)
        for frame, passing in self._passing.items():
            frame.valid = self._without(self.valid, passing)

    def find_passers(self, keyframe: Frame, rendering: Rendering, depth: Depth) -> None:
        """Mask what has come into a new keyframe's view."""
        evidence = Evidence.of(depth, self._size)
        blobs = passers.in_conflict(passers.disagreements(keyframe, rendering), evidence.conflict)
        self._passing[keyframe] = passers.whole(blobs, evidence.conflict)
        keyframe.valid = self._without(keyframe.valid, self._passing[keyframe])
        self._evidence = {frame: kept for frame, kept in self._evidence.items() if not frame.heir} | {
            keyframe: evidence
        }

    def review(self, splats: Rasterizer, keyframes: list[Frame], faces: int) -> None:
        """Mask what a map without suspects does not bear out, and take what was made from that out of the map."""
        state, evidence = splats.download(), {keyframe: self._evidence[keyframe] for keyframe in keyframes}
        splats.upload(state.select(~vote(self._cube, state.gaussians, evidence).suspects))
        for keyframe, (_, conflict) in evidence.items():
            rendering = splats.render(self._cube.face_poses(keyframe.camera_from_world)[:faces], self._size)
            passing = passers.whole(passers.disagreements(keyframe, rendering), conflict)
            keyframe.valid = self._without(keyframe.valid, passing)
        splats.upload(state.select(~vote(self._cube, state.gaussians, evidence).ghosts))

    def _without(self, valid: np.ndarray | None, hidden: np.ndarray | None) -> np.ndarray | None:
        if hidden is None or not hidden.any():
            return valid
        valid = np.ones((len(CUBE), self._cube.size, self._cube.size), bool) if valid is None else valid.copy()
        for face, mask in zip(valid, hidden, strict=False):
            face &= cv2.resize(mask.view(np.uint8), face.shape, interpolation=cv2.INTER_NEAREST) == 0
        return valid
