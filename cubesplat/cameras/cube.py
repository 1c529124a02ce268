"""Values on the six faces, [6, S, S, ...], by direction."""

import cv2
import numpy as np

from cubesplat.cameras.rig import Rig


def pixel_numbers(rays: np.ndarray, size: int) -> np.ndarray:
    """The flat index into [6, size, size] of the pixel that each ray [N, 3] falls in."""
    faces, points = Rig.cube(size).locate(rays)
    columns, rows = points.astype(int).clip(0, size - 1).T
    return (faces * size + rows) * size + columns


def nearest(faces: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """The pixel that each ray [N, 3] falls in."""
    return faces.reshape(-1, *faces.shape[3:])[pixel_numbers(rays, faces.shape[1])]


def lookup_table(rays: np.ndarray, size: int) -> np.ndarray:
    """Where rays [..., W, 3] fall, as OpenCV's points [rows, W, 2] in the faces stacked one over another."""
    faces, points = Rig.cube(size).locate(rays.reshape(-1, 3))
    points = (points - 0.5).clip(0, size - 1)
    points[:, 1] += faces * size
    return points.reshape(np.prod(rays.shape[:-2]), rays.shape[-2], 2).astype(np.float32)


def read(faces: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Interpolate at a `lookup_table`'s points."""
    stacked = faces.reshape(-1, *faces.shape[2:])
    return cv2.remap(stacked, table[..., 0], table[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
