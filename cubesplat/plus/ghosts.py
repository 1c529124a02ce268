"""What a passer left in the map: Gaussians that most keyframes look straight through."""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from cubesplat.cameras.faces import shrink, valid_at
from cubesplat.cameras.rig import Rig
from cubesplat.depth.prior import Depth
from cubesplat.kernels.jit import kernel
from cubesplat.kernels.threads import share, tasks
from cubesplat.kernels.vectors import dot, plus, rotate, translation
from cubesplat.plus.passers import conflicts
from cubesplat.slam.frame import Frame
from cubesplat.splatting.gaussians import TAG, Gaussians

MIN_VOTES = 3
IN_FRONT = 0.85  # of the range that a keyframe found
UNLIKE = 24  # levels of some colour
_CHUNK = 4096


class Evidence(NamedTuple):
    """What is kept of a keyframe's depth, [K, s, s]."""

    clearance: np.ndarray  # the inverse range up to which each pixel's ray is surely empty
    conflict: np.ndarray

    @classmethod
    def of(cls, depth: Depth, size: int) -> "Evidence":
        conflict = conflicts(depth, size)
        nearest = np.stack([cv2.resize(face, (size, size)) for face in depth.inverse_range.astype(np.float32)])
        nearest[conflict] = 1e3
        clearance = np.stack([cv2.dilate(face, np.ones((3, 3), np.uint8)) for face in nearest])
        return cls(clearance.astype(np.float16), conflict)


class Votes(NamedTuple):
    """For each Gaussian, how many keyframes saw what at its place."""

    through: np.ndarray  # something else, further off
    alike: np.ndarray  # its own colour
    masked: np.ndarray
    masked_in_owner: np.ndarray

    @property
    def suspects(self) -> np.ndarray:
        return (self.through >= MIN_VOTES) & (self.through > self.alike)

    @property
    def ghosts(self) -> np.ndarray:
        """Suspicion alone would also take the thin things that stereo misses."""
        return self.suspects & (self.masked > 0) | (self.masked_in_owner > 0) & (self.alike < self.masked)


def vote(cube: Rig, gaussians: Gaussians, evidence: Mapping[Frame, Evidence]) -> Votes:
    votes = np.zeros((len(gaussians), 4), np.int32)
    for keyframe, (clearance, _) in evidence.items():
        clear = clearance.astype(np.float32)
        faces, size = len(clear), clear.shape[1]
        clear[~valid_at(keyframe.valid, size)[:faces]] = np.nan
        poses, images = cube.face_poses(keyframe.camera_from_world)[:faces], shrink(keyframe.faces[:faces], size)
        share(_vote, gaussians.rows, poses, images, clear, TAG, keyframe.index, votes)
    return Votes(*votes.T)


@kernel
def _vote(
    counter: np.ndarray,
    rows: np.ndarray,  # [N, 16]
    poses: np.ndarray,  # [K, 4, 4], of the faces
    images: np.ndarray,  # uint8 [K, s, s, 3]
    clear: np.ndarray,  # [K, s, s]; NaN where masked
    owner_column: int,
    owner: int,
    votes: np.ndarray,  # [N, 4]
) -> None:
    half = images.shape[1] / 2
    for chunk in tasks(counter, -(-len(rows) // _CHUNK)):
        for i in range(chunk * _CHUNK, min((chunk + 1) * _CHUNK, len(rows))):
            for face in range(len(poses)):
                pose = poses[face]
                x, y, z = point = plus(rotate(pose, (rows[i, 0], rows[i, 1], rows[i, 2])), translation(pose))
                if not max(abs(x), abs(y)) < z * 0.999:
                    continue
                row, column, difference = int((y / z + 1) * half), int((x / z + 1) * half), 0.0
                for channel in range(3):
                    difference = max(difference, abs(255 * rows[i, 11 + channel] - images[face, row, column, channel]))
                reach = np.sqrt(dot(point, point)) * clear[face, row, column]
                votes[i, 0] += reach < IN_FRONT and difference > UNLIKE
                votes[i, 1] += reach >= 0 and difference <= UNLIKE
                votes[i, 2] += np.isnan(reach)
                votes[i, 3] += np.isnan(reach) and rows[i, owner_column] == owner
                break
