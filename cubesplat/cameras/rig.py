"""A rig: square 90° pinhole faces with fixed rotations about one centre."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cubesplat.geometry import normalise, rigid

# Each face's right, down and forward axes in the camera's frame: the rows of R⁽ᵏ⁾.
CUBE = {
    "front": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "right": ((0, 0, -1), (0, 1, 0), (1, 0, 0)),
    "back": ((-1, 0, 0), (0, 1, 0), (0, 0, -1)),
    "left": ((0, 0, 1), (0, 1, 0), (-1, 0, 0)),
    "up": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "down": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
}
RING = ("front", "right", "back", "left")


def face_size_for(width: int) -> int:
    """The face size that keeps a panorama's detail, up to the paper's 512."""
    return min(-(-width // 256) * 64, 512)


@dataclass(frozen=True, eq=False)
class Rig:
    face_from_camera: np.ndarray  # [K, 4, 4]: M⁽ᵏ⁾ = [R⁽ᵏ⁾ | 0]
    size: int

    @classmethod
    def of(cls, faces: tuple[str, ...], size: int) -> "Rig":
        return cls(rigid(np.array([CUBE[face] for face in faces], float)), size)

    @classmethod
    def cube(cls, size: int) -> "Rig":
        return cls.of(tuple(CUBE), size)

    def __len__(self) -> int:
        return len(self.face_from_camera)

    @property
    def whole(self) -> bool:
        """Whether it covers the sphere. Its pixels then weigh by solid angle, so that no direction counts for more."""
        return len(self) == len(CUBE)

    def resized(self, size: int) -> "Rig":
        return Rig(self.face_from_camera, size)

    def face_poses(self, camera_from_world: np.ndarray) -> np.ndarray:
        """T⁽ᵏ⁾ = M⁽ᵏ⁾ · T, [K, 4, 4]."""
        return self.face_from_camera @ camera_from_world

    def unproject(self, points: np.ndarray) -> np.ndarray:
        """Image points [..., 2] on a face, with pixel centres at +0.5, to that face's plane z = 1."""
        return np.concatenate([points / (self.size / 2) - 1, np.ones_like(points[..., :1])], axis=-1)

    def bearings(self, faces: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Image points [N, 2] on `faces` [N] to unit rays in the camera's frame."""
        return np.einsum("nij,ni->nj", self.face_from_camera[faces, :3, :3], normalise(self.unproject(points)))

    def project(self, faces: np.ndarray, rays: np.ndarray) -> np.ndarray:
        """The inverse of `bearings`. A ray may fall outside its face; one behind it falls far outside."""
        local = np.einsum("nij,nj->ni", self.face_from_camera[faces, :3, :3], rays)
        return (local[:, :2] / np.maximum(local[:, 2:], 1e-3) + 1) * (self.size / 2)

    def locate(self, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The face [N] that looks most nearly along each ray [N, 3], and the image point [N, 2] on it."""
        faces = (rays @ self.face_from_camera[:, 2, :3].T).argmax(axis=1)
        return faces, self.project(faces, rays)

    @property
    def face_rays(self) -> np.ndarray:
        """The unit ray through each pixel centre in a face's own frame, [S, S, 3]."""
        return _face_rays(self.size)

    def rays(self) -> np.ndarray:
        """The same in the camera's frame, [K, S, S, 3]."""
        return self.face_rays @ self.face_from_camera[:, None, :3, :3]


@lru_cache(8)
def _face_rays(size: int) -> np.ndarray:
    centres = np.arange(size) + 0.5
    rays = normalise(Rig.cube(size).unproject(np.stack(np.meshgrid(centres, centres), axis=-1)))
    rays.flags.writeable = False  # every rig of this size shares them
    return rays
