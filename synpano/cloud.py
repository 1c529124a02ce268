"""The fused point cloud of a sequence."""

from pathlib import Path

import numpy as np
from plyfile import PlyData, PlyElement

from cubesplat.cameras.equirect import Equirect
from cubesplat.files import atomic
from cubesplat.geometry import transform_points
from synpano.frame import read_frame

VOXEL = 0.02  # metres
MAX_VIEWS = 24
_COLUMNS = [(axis, "<f4") for axis in "xyz"] + [(name, "u1") for name in ("red", "green", "blue", "class")]


def write_cloud(path: Path, folder: Path, camera: Equirect, world_from_camera: np.ndarray) -> None:
    """Keep each voxel's closest sighting. A mean would leave the surface at edges, and has no class."""
    rays = camera.rays()
    kept = np.empty((0, len(_COLUMNS) + 1), np.float32)  # the last column is the range
    for index in range(0, len(world_from_camera), -(-len(world_from_camera) // MAX_VIEWS)):
        frame = read_frame(folder, index)
        points = transform_points(world_from_camera[index], rays * frame.range[..., None]).astype(np.float32)
        seen = np.dstack([points, frame.colour, frame.semantic, frame.range])[frame.range > 0]
        kept = _closest_in_each_voxel(np.concatenate([kept, seen]))
    with atomic(path) as draft:
        PlyData([PlyElement.describe(np.rec.fromarrays(list(kept.T[:-1]), dtype=_COLUMNS), "vertex")]).write(draft)


def _closest_in_each_voxel(rows: np.ndarray) -> np.ndarray:
    voxels = np.floor(rows[:, :3] / VOXEL).astype(np.int64) @ (1 << 42, 1 << 21, 1)
    by_range = np.argsort(rows[:, -1], kind="stable")
    return rows[by_range[np.unique(voxels[by_range], return_index=True)[1]]]
