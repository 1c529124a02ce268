"""The fused point cloud of a sequence."""

from pathlib import Path

import numpy as np
from plyfile import PlyData, PlyElement

from cubesplat.files import atomic
from cubesplat.geometry import transform_points
from synpano.frame import BASIC_LAYERS, read_frame
from synpano.settings import Camera

VOXEL = 0.02  # metres
MAX_VIEWS = 24
_COLUMNS = [(axis, "<f4") for axis in "xyz"] + [(name, "u1") for name in ("red", "green", "blue", "class")]


def write_cloud(path: Path, folder: Path, camera: Camera, world_from_camera: np.ndarray, clean: bool = False) -> None:
    """Keep each voxel's closest sighting. A mean would leave the surface at edges, and has no class.

    `clean` says that the frames are degraded, and that the colours must come from their clean copies.
    """
    rays, layers = camera.rays(), [*BASIC_LAYERS, *(["clean"] if clean else [])]
    # These stay sorted by key. The last row is a sentinel, which every search falls short of.
    keys, ranges, vertices = np.array([np.iinfo(np.int64).max]), np.zeros(1, np.float32), np.zeros(1, _COLUMNS)
    for index in range(0, len(world_from_camera), -(-len(world_from_camera) // MAX_VIEWS)):
        frame = read_frame(folder, index, layers)
        hit = frame.range > 0
        seen = frame.range[hit]
        points = transform_points(world_from_camera[index], rays[hit] * seen[:, None]).astype(np.float32)
        rows = np.rec.fromarrays([*points.T, *frame.undegraded[hit].T, frame.semantic[hit]], dtype=_COLUMNS)

        by_range = np.argsort(seen, kind="stable")
        found, first = np.unique(voxel_keys(points)[by_range], return_index=True)
        seen, rows = seen[by_range[first]], rows[by_range[first]]
        slots = np.asarray(np.searchsorted(keys, found))
        new = keys[slots] != found
        closer = ~new & (seen < ranges[slots])
        ranges[slots[closer]], vertices[slots[closer]] = seen[closer], rows[closer]
        pairs = (keys, found), (ranges, seen), (vertices, rows)
        keys, ranges, vertices = (np.insert(kept, slots[new], added[new]) for kept, added in pairs)
    with atomic(path) as draft:
        PlyData([PlyElement.describe(vertices[:-1], "vertex")]).write(draft)


def voxel_keys(points: np.ndarray) -> np.ndarray:
    """One number for each voxel that float32 points [N, 3] lie in."""
    return np.floor(points / VOXEL).astype(np.int64) @ (1 << 42, 1 << 21, 1)
