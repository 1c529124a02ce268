"""From a rig's faces to any rays, through one sparse matrix."""

import numpy as np
from scipy import sparse

from cubesplat.cameras.rig import Rig


class Stitcher:
    """It interpolates across the edges where faces meet, too."""

    def __init__(self, rig: Rig, rays: np.ndarray) -> None:
        self._shape = rays.shape[:-1]
        rays = rays.reshape(-1, 3).astype(np.float32)
        blocks = [_lookup(rays @ face[:3, :3].T.astype(np.float32), rig.size) for face in rig.face_from_camera]
        matrix = sparse.hstack(blocks, format="csr")
        matrix.data /= np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
        self._matrix = matrix

    def __call__(self, faces: np.ndarray) -> np.ndarray:
        """[K, S, S, C] to float32 [..., C]."""
        pixels = faces.reshape(-1, faces.shape[-1]).astype(np.float32)
        return (self._matrix @ pixels).reshape(*self._shape, -1)


def _lookup(rays: np.ndarray, size: int) -> sparse.csr_array:
    """The weight of each of one face's pixels for each ray [N, 3] in its frame."""
    seen = np.flatnonzero(np.maximum(abs(rays[:, 0]), abs(rays[:, 1])) * size < rays[:, 2] * (size + 1))
    offsets = rays[seen, :2] / rays[seen, 2:] * (size / 2)
    fade = ((size + 1) / 2 - abs(offsets)).clip(0, 1).prod(axis=1)
    points = (offsets + (size - 1) / 2).clip(0, size - 1)
    corners = points.astype(np.int32).clip(max=size - 2)
    (x, y), first = (points - corners).T, corners[:, 1] * size + corners[:, 0]
    weights = fade * np.array([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y], np.float32)
    pixels = first + np.array([[0], [1], [size], [size + 1]], np.int32)
    where = np.tile(seen.astype(np.int32), 4), pixels.ravel()
    return sparse.csr_array((weights.ravel(), where), shape=(len(rays), size * size))
