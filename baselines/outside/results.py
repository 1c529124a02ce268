"""Reading what an outside command wrote."""

import json
from pathlib import Path

import numpy as np
from natsort import natsorted

from cubesplat.errors import CubeSplatError
from cubesplat.geometry import orthonormalise
from cubesplat.sequences.trajectory import checked_pose, read_trajectory
from cubesplat.splatting.gaussians import COLOUR, Gaussians
from cubesplat.splatting.ply import SplatMap, read_map


def find(output: Path, pattern: str) -> Path:
    """Of several matches, the last: programs number their saves by iteration or date."""
    if matches := natsorted((path for path in output.glob(pattern) if path.is_file()), key=str):
        return matches[-1]
    written = sorted(str(path.relative_to(output)) for path in output.rglob("*") if path.is_file())
    instead = ", ".join(written[:8]) + (", …" if len(written) > 8 else "") or "nothing"
    raise CubeSplatError(f"the command wrote no {pattern} in {{output}}, which holds {instead}: mend the method's file")


def read_poses(path: Path, timestamps: np.ndarray) -> dict[int, np.ndarray]:
    """world_from_camera by frame index, from TUM rows or from MonoGS's JSON."""
    if path.suffix.lower() == ".json":
        return _read_monogs(path, len(timestamps))
    trajectory = read_trajectory(path)
    indices = np.searchsorted((timestamps[1:] + timestamps[:-1]) / 2, trajectory.timestamps)
    tolerance = np.diff(timestamps).min(initial=1) / 4
    if (stray := np.abs(timestamps[indices] - trajectory.timestamps) > tolerance).any():
        raise CubeSplatError(
            f"{path} has a pose at {trajectory.timestamps[stray][0]}, which is no frame's time: use those of rgb.txt"
        )
    return dict(zip(indices.tolist(), trajectory.world_from_camera, strict=True))


def _read_monogs(path: Path, frames: int) -> dict[int, np.ndarray]:
    try:
        content = json.loads(path.read_bytes())
        poses = dict(zip(content["trj_id"], np.array(content["trj_est"], float).reshape(-1, 4, 4), strict=True))
    except (ValueError, KeyError, TypeError):
        raise CubeSplatError(f"{path} must hold lists 'trj_id' and 'trj_est', with a 4×4 pose for each id") from None
    for index in poses:
        if type(index) is not int or not 0 <= index < frames:
            raise CubeSplatError(f"{path} has the id {index!r}: ids must count the frames, from 0 to {frames - 1}")
    return {index: orthonormalise(checked_pose(f"{path}, frame {index}", pose)) for index, pose in poses.items()}


def read_drawable_map(path: Path) -> SplatMap:
    """As a 3DGS renderer would draw it: without the Gaussians that diverged, and with no negative colour."""
    found = read_map(path)
    keep = np.isfinite(found.gaussians.rows).all(axis=1) & found.gaussians.quats_wxyz.any(axis=1)
    if found.harmonics is not None:
        keep &= np.isfinite(found.harmonics).all(axis=(1, 2))
    if not keep.any():
        raise CubeSplatError(f"{path} holds no Gaussians: leave 'map' out for a method that gives poses alone")
    rows = found.gaussians.rows[keep]
    if found.harmonics is not None and found.harmonics.any():
        return SplatMap(Gaussians(rows), found.harmonics[keep])
    rows[:, COLOUR] = np.maximum(rows[:, COLOUR], 0)
    return SplatMap(Gaussians(rows))
