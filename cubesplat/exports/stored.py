"""A run's folder, read back."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from cubesplat.errors import CubeSplatError
from cubesplat.exports.survey import Survey
from cubesplat.geometry import invert
from cubesplat.runs.record import MAP, RECORD, TRAJECTORY, Record, read_record
from cubesplat.sequences.trajectory import Trajectory, read_trajectory
from cubesplat.splatting.gaussians import Gaussians
from cubesplat.splatting.ply import SplatMap, read_map


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    record: Record
    path: Trajectory  # of the rig, whose y points down even when the lens is a PAL
    map: SplatMap  # empty for a method that gives poses alone

    @cached_property
    def poses(self) -> dict[int, np.ndarray]:
        """world_from_rig by frame index."""
        return dict(zip(self.record.tracked, self.path.world_from_camera, strict=True))

    @cached_property
    def survey(self) -> Survey:
        return Survey(self.map.gaussians, self.path.world_from_camera)


def read_run(folder: Path) -> StoredRun:
    record = read_record(folder)
    if not record.tracked:
        raise CubeSplatError(f"the run in {folder} tracked no frames: {record.reason}")
    if missing := [name for name in [TRAJECTORY] + [MAP] * bool(record.gaussians) if not (folder / name).is_file()]:
        raise CubeSplatError(f"{folder} has lost its {missing[0]}: make the run again with --overwrite")
    lens = read_trajectory(folder / TRAJECTORY)
    if len(lens) != len(record.tracked):
        raise CubeSplatError(
            f"{folder / TRAJECTORY} has {len(lens)} poses, but {RECORD} says {len(record.tracked)}: "
            "make the run again with --overwrite"
        )
    path = Trajectory(lens.timestamps, lens.world_from_camera @ invert(np.array(record.rig_from_camera)))
    return StoredRun(folder, record, path, read_map(folder / MAP) if record.gaussians else SplatMap(Gaussians.empty()))
