"""The run folder: `run.json`, and the names of the files beside it."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, field_validator

from cubesplat.errors import CubeSplatError
from cubesplat.files import check_format_version

FORMAT_VERSION = 1
RECORD, TRAJECTORY, MAP = "run.json", "trajectory.txt", "map.ply"
METRICS, TRAJECTORY_PLOT, COMPARISON = "metrics.json", "trajectory.png", "comparison.png"  # the evaluator's
ALIGNED, RING_PICTURE = "aligned.csv", "ring.jpg"  # the evaluator's too
RUN_FILES = (RECORD, TRAJECTORY, MAP, METRICS, TRAJECTORY_PLOT, COMPARISON, ALIGNED, RING_PICTURE)
CHECKPOINT, COMMAND_LOG = "checkpoint.bin", "command.log"
MIN_COVERAGE = 0.9

Status = Literal["ok", "partial", "failed"]
_FOUR = Field(min_length=4, max_length=4)
Matrix = Annotated[list[Annotated[list[float], _FOUR]], _FOUR]


class _SourceOptions(BaseModel, extra="forbid", strict=True):
    calibration: str = ""
    mask: str = ""
    field: Annotated[list[float], Field(min_length=2, max_length=2)] = []
    start: int = 0
    stop: int = 0
    stride: int = 1


class Work(BaseModel):
    """Everything that decides a run's result."""

    method: str
    config: dict[str, Any]
    hold_out: int
    sequence_hash: str
    code_hash: str
    device: str


class Record(Work):
    format_version: int = FORMAT_VERSION
    status: Status
    reason: str | None
    label: str = ""  # the method's, for tables
    source: str  # the name of its file or folder
    source_path: str | None = None  # from the run's folder; None for frames that came through the Python API
    source_options: dict[str, Any] = {}  # `open_sequence(source, **source_options)` gives the same frames and camera
    frames: int
    keyframes: list[int]
    lost: list[int]
    keyframes_only: bool = False  # the method reports no other poses, so its `lost` frames may have been tracked
    unverified: list[str] = []  # what we cannot vouch for in an outside method's results
    faces: list[str]  # those that it maps; none for a method that gives poses alone, and so no map file
    rig_from_camera: Matrix = [[float(row == column) for column in range(4)] for row in range(4)]
    gaussians: int
    seconds: float
    fps: float
    stage_seconds: dict[str, float]
    counts: dict[str, int]
    peak_memory_bytes: int
    hardware: str
    versions: dict[str, str]

    @field_validator("source_options")
    @classmethod
    def _check_options(cls, options: dict[str, Any]) -> dict[str, Any]:
        _SourceOptions.model_validate(options)
        return options

    @property
    def tracked(self) -> list[int]:
        """The frame index of each row of the trajectory."""
        return sorted(set(range(self.frames)) - set(self.lost))

    def summary(self) -> str:
        poses = "keyframe poses" if self.keyframes_only else f"of {self.frames} frames tracked"
        mapped = [f"{len(self.keyframes)} keyframes", f"{self.gaussians:,} Gaussians"] if self.faces else []
        return ", ".join([self.status, f"{len(self.tracked)} {poses}", *mapped, f"{self.fps:.2f} FPS"])

    def did(self, work: Work) -> bool:
        return all(getattr(self, name) == value for name, value in work)


def check_hold_out(hold_out: int) -> None:
    if hold_out < 0 or hold_out == 1:
        raise CubeSplatError(f"cannot hold out one frame in {hold_out}: use 2 or more, or 0 for none")


def is_held_out(index: int, hold_out: int) -> bool:
    """With `hold_out` 5, frames 4, 9, 14, …; with 0, none."""
    return hold_out > 0 and index % hold_out == hold_out - 1


def read_record(folder: Path) -> Record:
    path = folder / RECORD
    if not path.is_file():
        raise CubeSplatError(f"{folder} holds no {RECORD}: give a folder that 'cubesplat run' wrote")
    try:
        content = json.loads(path.read_bytes())
        check_format_version(path, content["format_version"], FORMAT_VERSION)
        return Record.model_validate(content)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise CubeSplatError(f"{path} is damaged or is not a CubeSplat run: run again with --overwrite") from None
