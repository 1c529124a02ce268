"""The sequence that is timed, and the runs on it that the parts share."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from baselines import METHODS
from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import Rig
from cubesplat.errors import CubeSplatError
from cubesplat.exports.stored import StoredRun, read_run
from cubesplat.geometry import invert
from cubesplat.methods import DEFAULT
from cubesplat.runs.record import Record
from cubesplat.runs.runner import Job, run
from cubesplat.sequences.sequence import Sequence, open_sequence
from cubesplat.slam.frame import Frame
from eval.fingerprint import is_scored
from eval.protocol import evaluate
from eval.scores import HOLD_OUT, Metrics, read_metrics

FEW = {128: 60, 256: 24}  # frames for the slow methods, by the largest face size that gets so many
FEWEST = 16


class Scored(NamedTuple):
    folder: Path
    record: Record
    metrics: Metrics

    @property
    def seconds(self) -> float | None:
        return self.record.seconds if self.metrics.status == "ok" else None

    @property
    def quality(self) -> str:
        metrics, figures = self.metrics, [f"{self.record.fps:.2f} FPS"]
        if metrics.status != "ok":
            return f"{metrics.status}: {metrics.reason}"
        if metrics.ate_rmse is not None:
            figures.append(f"ATE {1000 * metrics.ate_rmse:.2f} mm")
        if metrics.psnr is not None:
            figures.append(f"PSNR {metrics.psnr:.2f} dB")
        return ", ".join(figures)


@dataclass
class Subject:
    sequence: Sequence
    folder: Path  # holds its runs and its parts' rows
    device: str = "cpu"
    few: int = 0  # frames for the slow methods; 0 chooses by the face size

    def __post_init__(self) -> None:
        self.size = self.sequence.camera.face_size
        self.cube = Rig.cube(self.size)
        by_size = max((frames for size, frames in FEW.items() if self.size <= size), default=FEWEST)
        self.few = min(self.few or by_size, len(self.sequence))

    def __str__(self) -> str:
        sequence, camera = self.sequence, self.sequence.camera
        return f"`{sequence.name}`: {len(sequence)} frames of {camera.width}×{camera.height}, {self.size}² faces"

    def first(self, frames: int) -> Sequence:
        return open_sequence(self.sequence.source, stop=frames) if frames < len(self.sequence) else self.sequence

    def run(self, method: str = DEFAULT.name, frames: int | None = None, **settings: Any) -> Scored:
        """Made once and kept, so that every part sees the same run."""
        sequence = self.first(frames or len(self.sequence))
        changes = (f"{key}={value}" for key, value in settings.items())
        folder = self.folder / "-".join([method, str(len(sequence)), *changes])
        record = run(Job(sequence, METHODS[method], settings, HOLD_OUT, self.device), folder, resume=False)
        if record.status == "partial":
            raise CubeSplatError(f"{method} stopped early: {record.reason}")
        metrics = read_metrics(folder) if is_scored(folder, sequence) else evaluate(folder, sequence)
        return Scored(folder, record, metrics)

    @cached_property
    def stored(self) -> StoredRun:
        """The default method's run, whose map and poses stand for real ones."""
        scored = self.run()
        if scored.seconds is None:
            raise CubeSplatError(f"{DEFAULT.name} made no map to time ({scored.quality}): choose other --data")
        return read_run(scored.folder)

    @cached_property
    def keyframes(self) -> list[Frame]:
        resample, poses = Resampler(self.sequence.camera, self.cube), self.stored.poses
        return [
            Frame(index, resample(self.sequence.read(index)), camera_from_world=invert(poses[index]))
            for index in self.stored.record.keyframes
            if index in poses
        ]
