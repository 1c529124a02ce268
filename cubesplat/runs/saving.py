"""Writing a run's folder."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cubesplat.cameras.camera import Camera
from cubesplat.files import atomic, write_json
from cubesplat.runs import provenance
from cubesplat.runs.outcome import Outcome
from cubesplat.runs.record import MAP, RECORD, RUN_FILES, TRAJECTORY, Record, Work
from cubesplat.sequences.sequence import Sequence
from cubesplat.sequences.trajectory import Trajectory, write_trajectory
from cubesplat.splatting.ply import write_map


class Origin(NamedTuple):
    """Where the frames came from, as the record says it."""

    source: str
    source_path: str | None
    source_options: dict[str, Any]

    @classmethod
    def of(cls, sequence: Sequence, out: Path) -> "Origin":
        source = sequence.source.resolve()
        return cls(source.name, os.path.relpath(source, out.resolve()), sequence.options)


def holds_a_run(folder: Path) -> bool:
    return any((folder / name).exists() for name in RUN_FILES)


def save_run(
    out: Path, label: str, work: Work, outcome: Outcome, camera: Camera, timestamps: tuple[float, ...], origin: Origin
) -> Record:
    status, reason = outcome.verdict()
    record = Record(
        **dict(work),
        **origin._asdict(),
        label=label,
        status=status,
        reason=reason,
        frames=len(timestamps),
        keyframes=outcome.keyframes,
        lost=[index for index in range(len(timestamps)) if index not in outcome.poses],
        keyframes_only=outcome.keyframes_only,
        unverified=outcome.unverified,
        faces=list(outcome.faces),
        rig_from_camera=camera.rig_from_camera.tolist(),
        gaussians=len(outcome.map.gaussians) if outcome.map else 0,
        seconds=outcome.seconds,
        fps=outcome.done / outcome.seconds if outcome.seconds else 0.0,
        stage_seconds=outcome.stage_seconds,
        counts=outcome.counts,
        peak_memory_bytes=outcome.peak_memory_bytes,
        hardware=provenance.hardware(work.device),
        versions=provenance.versions(),
    )
    world_from_rig = np.array([outcome.poses[index] for index in record.tracked]).reshape(-1, 4, 4)
    trajectory = Trajectory(np.array(timestamps)[record.tracked], world_from_rig @ camera.rig_from_camera)

    # An earlier run is untouched until every new file is on the disk. The record leaves first and arrives last.
    with ExitStack() as drafts:
        write_json(drafts.enter_context(atomic(out / RECORD)), record.model_dump())
        write_trajectory(drafts.enter_context(atomic(out / TRAJECTORY)), trajectory)
        if outcome.map:
            write_map(drafts.enter_context(atomic(out / MAP)), outcome.map)
        for name in RUN_FILES:
            (out / name).unlink(missing_ok=True)
    return record
