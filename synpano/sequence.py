"""Reading a generated sequence."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cubesplat.errors import CubeSplatError
from cubesplat.files import check_format_version
from cubesplat.sequences.folders import RECORD, SEQUENCE_VERSION, UNFINISHED
from cubesplat.sequences.trajectory import read_trajectory
from synpano.frame import Frame, read_frame
from synpano.layout import POSES, frame_layers
from synpano.record import Record, camera_of, read_record
from synpano.settings import Camera


@dataclass(frozen=True)
class GeneratedSequence:
    """Indexing it, or looping over it, reads frames with all that is stored of them."""

    folder: Path
    record: Record  # the content of sequence.json
    camera: Camera
    timestamps: np.ndarray  # [N] seconds
    world_from_camera: np.ndarray  # [N, 4, 4]

    def __len__(self) -> int:
        return len(self.timestamps)

    def __getitem__(self, index: int) -> Frame:
        index = range(len(self))[index]
        return read_frame(self.folder, index, frame_layers(self.record, index))


def load(folder: str | Path) -> GeneratedSequence:
    folder = Path(folder)
    record = finished_record(folder)
    if not (folder / POSES).is_file():
        raise CubeSplatError(f"{folder / POSES} is missing: run the render command again to restore it")
    trajectory, frames = read_trajectory(folder / POSES), record["settings"]["frames"]
    if len(trajectory) != frames:
        raise CubeSplatError(f"{folder / POSES} has {len(trajectory)} poses for {frames} frames: render it again")
    return GeneratedSequence(folder, record, camera_of(record), trajectory.timestamps, trajectory.world_from_camera)


def finished_record(folder: Path) -> Record:
    if read_record(folder / UNFINISHED):
        raise CubeSplatError(f"{folder} is unfinished: run the same render command again to resume it")
    record = read_record(folder / RECORD)
    if not record or not {"format_version", "checksums", "classes", "instance_classes", "frame_rate"} <= set(record):
        raise CubeSplatError(f"{folder} has no {RECORD} as SynPano writes it: give the folder of a generated sequence")
    check_format_version(folder / RECORD, record["format_version"], SEQUENCE_VERSION)
    return record
