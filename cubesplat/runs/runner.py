"""The runner: it reads frames, feeds a method, keeps the clock and writes the run folder."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cubesplat.errors import CubeSplatError
from cubesplat.files import sole_writer, write_json
from cubesplat.progress import OnFrame
from cubesplat.runs import provenance
from cubesplat.runs.method import Method, System
from cubesplat.runs.record import (
    MAP,
    MIN_COVERAGE,
    RECORD,
    RUN_FILES,
    TRAJECTORY,
    Record,
    Status,
    Work,
    is_held_out,
    read_record,
)
from cubesplat.runs.warmup import warm_up
from cubesplat.sequences.sequence import Sequence
from cubesplat.sequences.trajectory import Trajectory, write_trajectory
from cubesplat.splatting.ply import write_ply


@dataclass(frozen=True)
class Job:
    sequence: Sequence
    method: Method
    settings: Mapping[str, Any]
    hold_out: int = 0
    device: str = "cpu"

    def work(self) -> Work:
        if self.hold_out < 0 or self.hold_out == 1:
            raise CubeSplatError(f"cannot hold out one frame in {self.hold_out}: use 2 or more, or 0 for none")
        config = self.method.defaults.updated(self.settings)
        return Work(
            method=self.method.name,
            config=config.model_dump() | {"face_size": config.face_size_on(self.sequence.camera)},
            hold_out=self.hold_out,
            sequence_hash=self.sequence.content_hash,
            code_hash=provenance.code_hash(),
            device=self.device,
        )


def run(job: Job, out: Path, overwrite: bool = False, on_frame: OnFrame = lambda done, total: None) -> Record:
    """Run `job` into the folder `out`, unless it is done there already. A run that stops early keeps its work."""
    work = job.work()
    if out.resolve() == job.sequence.folder.resolve():
        raise CubeSplatError(f"{out} is the sequence's own folder: choose another --out")
    with sole_writer(out):
        if not overwrite and (earlier := _earlier_run(out, work)) and earlier.status == "ok":
            return earlier
        config = job.method.defaults.updated(work.config)
        warm_up(job.method, config, job.device)
        system = job.method.create(job.sequence.camera, config, job.device)
        start = time.perf_counter()
        done, stopped_by = _feed(job, system, on_frame)
        return _save(job, work, system, out, done, stopped_by, time.perf_counter() - start)


def _earlier_run(out: Path, work: Work) -> Record | None:
    """The same work, if `out` holds it. Any other work there is an error."""
    if not any((out / name).exists() for name in RUN_FILES):
        return None
    with suppress(CubeSplatError):
        if (record := read_record(out)).did(work):
            return record
    raise CubeSplatError(f"{out} holds a different run: choose another --out, or replace it with --overwrite")


def _feed(job: Job, system: System, on_frame: OnFrame) -> tuple[int, str | None]:
    """How many frames were processed, and what stopped the run early."""
    done, stopped_by = 0, None
    try:
        for index in range(len(job.sequence)):
            try:
                with system.stopwatch("decoding"):
                    image = job.sequence.read(index)
            except CubeSplatError as error:
                stopped_by = str(error)
                break
            system.process(image, is_held_out(index, job.hold_out))
            done += 1
            on_frame(done, len(job.sequence))
        system.finish()
    except KeyboardInterrupt:
        stopped_by = f"interrupted after {done} frames: run the command again to start over"
    return done, stopped_by


def _verdict(frames: int, tracked: int, mapped: bool, stopped_by: str | None) -> tuple[Status, str | None]:
    if stopped_by:
        return "partial" if tracked else "failed", stopped_by
    if not tracked:
        return "failed", "no frame has enough texture to track: check that the frames are not blank"
    if not mapped and tracked >= MIN_COVERAGE * frames:
        return "failed", "the camera never moves, so there is no parallax to map from: use footage in which it travels"
    if tracked < MIN_COVERAGE * frames:
        return "failed", f"only {tracked} of {frames} frames were tracked: look for cuts, blank frames or wide steps"
    return "ok", None


def _save(job: Job, work: Work, system: System, out: Path, done: int, stopped_by: str | None, seconds: float) -> Record:
    poses, gaussians, keyframes = system.poses(), system.gaussians(), system.keyframe_indices()
    status, reason = _verdict(done, len(poses), bool(keyframes), stopped_by)
    record = Record(
        **dict(work),
        status=status,
        reason=reason,
        source=job.sequence.folder.resolve().name,
        frames=len(job.sequence),
        keyframes=keyframes,
        lost=[index for index in range(len(job.sequence)) if index not in poses],
        faces=list(system.faces),
        gaussians=len(gaussians),
        seconds=seconds,
        fps=done / seconds,
        stage_seconds=system.stopwatch.seconds,
        counts=system.counts,
        peak_memory_bytes=provenance.peak_memory_bytes(),
        hardware=provenance.hardware(job.device),
        versions=provenance.versions(),
    )
    # The map is the write most likely to fail, and until it succeeds an earlier run is untouched.
    write_ply(out / MAP, gaussians)
    for name in RUN_FILES:
        if name != MAP:
            (out / name).unlink(missing_ok=True)
    timestamps = np.array([job.sequence.timestamps[index] for index in poses])
    write_trajectory(out / TRAJECTORY, Trajectory(timestamps, np.array(list(poses.values()))))
    write_json(out / RECORD, record.model_dump())
    return record
