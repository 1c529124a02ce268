"""Values on the six faces, [6, S, S, ...], by direction."""

import cv2
import numpy as np

from cubesplat.cameras.rig import CUBE, Rig
from cubesplat.depth.prior import Depth


def cube_rig(size: int) -> Rig:
    return Rig.of(tuple(CUBE), size)


def lookup_table(rays: np.ndarray, size: int) -> np.ndarray:
    """Where rays [..., W, 3] fall, as OpenCV's points [rows, W, 2] in the faces stacked one over another."""
    faces, points = cube_rig(size).locate(rays.reshape(-1, 3))
    points = (points - 0.5).clip(0, size - 1)
    points[:, 1] += faces * size
    return points.reshape(np.prod(rays.shape[:-2]), rays.shape[-2], 2).astype(np.float32)


def read(faces: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Interpolate at a `lookup_table`'s points."""
    stacked = faces.reshape(-1, *faces.shape[2:])
    return cv2.remap(stacked, table[..., 0], table[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def depth_along(depth: Depth, rays: np.ndarray) -> Depth:
    """The nearest pixel's values [N] for rays [N, 3]. Faces that the depth lacks are NaN and not measured."""
    count, size, _ = depth.measured.shape
    columns, rows = lookup_table(rays[None], size)[0].round().astype(int).T
    held, pixels = rows < count * size, (rows * size + columns) % depth.measured.size
    return Depth(np.where(held, depth.inverse_range.ravel()[pixels], np.nan), held & depth.measured.ravel()[pixels])
