"""The protocol: how a stored run is scored against its sequence."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from cubesplat.errors import CubeSplatError
from cubesplat.files import sole_writer, write_json
from cubesplat.runs import record as files
from cubesplat.runs.record import MIN_COVERAGE, Record, Status, is_held_out, read_record
from cubesplat.sequences.sequence import Sequence, find_file
from cubesplat.sequences.trajectory import Trajectory, read_trajectory
from cubesplat.splatting.ply import read_ply
from eval.plots import plot_comparison, plot_trajectory
from eval.trajectory_error import Comparison, TrajectoryError, compare
from eval.views import ImageScores, Views

HOLD_OUT = 5


class Metrics(BaseModel):
    """`metrics.json`. What cannot be measured is None, with the cause in `notes`."""

    format_version: int = 1
    status: Status
    reason: str | None
    coverage: float
    fps: float
    ate_rmse: float | None = None
    keyframe_ate_rmse: float | None = None
    psnr: float | None = None
    ssim: float | None = None
    trajectory: TrajectoryError | None = None
    images: ImageScores | None = None
    notes: list[str] = []


def evaluate(run: Path, sequence: Sequence) -> Metrics:
    """Score the run folder, and write `metrics.json` and two pictures into it."""
    record = read_record(run)
    if record.sequence_hash != sequence.content_hash:
        raise CubeSplatError(f"{run} was not made from the frames in {sequence.folder}: give '{record.source}' instead")
    with sole_writer(run):
        estimate = read_trajectory(run / files.TRAJECTORY)
        indices = _frame_indices(run, estimate, sequence)
        coverage = len(set(indices)) / len(sequence)
        metrics = Metrics(status=record.status, reason=record.reason, coverage=coverage, fps=record.fps)
        if coverage < MIN_COVERAGE:
            metrics.status, metrics.reason = "failed", record.reason or f"only {coverage:.0%} of the frames have a pose"
        if indices:
            comparison = _score_trajectory(metrics, estimate, np.isin(indices, record.keyframes), sequence)
            plot_trajectory(run / files.TRAJECTORY_PLOT, estimate.world_from_camera[:, :3, 3], comparison)
            _score_images(metrics, run, record, sequence, dict(zip(indices, estimate.world_from_camera, strict=True)))
        write_json(run / files.METRICS, metrics.model_dump())
    return metrics


def _frame_indices(run: Path, estimate: Trajectory, sequence: Sequence) -> list[int]:
    index_at = {f"{time:.9f}": index for index, time in enumerate(sequence.timestamps)}
    try:
        return [index_at[f"{time:.9f}"] for time in estimate.timestamps]
    except KeyError as time:
        raise CubeSplatError(
            f"{run / files.TRAJECTORY} has a pose at {time}, where the sequence has no frame"
        ) from None


def _score_trajectory(
    metrics: Metrics, estimate: Trajectory, is_keyframe: np.ndarray, sequence: Sequence
) -> Comparison | None:
    truth = find_file(sequence.folder, "groundtruth.txt")
    if truth is None:
        metrics.notes.append("no ATE: the sequence has no groundtruth.txt")
        return None
    reference = read_trajectory(truth)
    comparison = compare(estimate, reference)
    metrics.trajectory, metrics.ate_rmse = comparison.error, comparison.error.ate_rmse
    if comparison.error.matched_poses < len(estimate):
        metrics.notes.append(f"only {comparison.error.matched_poses} of {len(estimate)} poses have ground truth")
    if metrics.ate_rmse is None:
        metrics.notes.append(f"no ATE, as the alignment is {comparison.error.alignment}")
        return None
    with suppress(CubeSplatError):  # no keyframe has ground truth
        keyframes = Trajectory(estimate.timestamps[is_keyframe], estimate.world_from_camera[is_keyframe])
        metrics.keyframe_ate_rmse = compare(keyframes, reference).error.ate_rmse
    return comparison


def _score_images(
    metrics: Metrics, run: Path, record: Record, sequence: Sequence, poses: dict[int, np.ndarray]
) -> None:
    gaussians = read_ply(run / files.MAP)
    if not len(gaussians):
        metrics.notes.append("no image metrics: the run has no map")
        return
    views, frames = Views(gaussians, sequence, poses), [i for i in poses if is_held_out(i, record.hold_out)]
    if frames:
        metrics.images = views.score(frames, record.faces)
        metrics.psnr, metrics.ssim = metrics.images.own.psnr, metrics.images.own.ssim
    else:
        metrics.notes.append(f"no image metrics: no tracked frame was held out, so run with --hold-out {HOLD_OUT}")
    shown = frames or list(poses)
    middle = shown[len(shown) // 2]
    plot_comparison(run / files.COMPARISON, views.pair(middle), f"frame {middle}{', held out' if frames else ''}")
