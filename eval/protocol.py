"""The protocol: how a stored run is scored against its sequence."""

from pathlib import Path

import numpy as np

from cubesplat.errors import CubeSplatError
from cubesplat.files import sole_writer, write_json
from cubesplat.runs.record import ALIGNED, MAP, METRICS, MIN_COVERAGE, RING_PICTURE, Record, is_held_out, read_record
from cubesplat.sequences.sequence import Sequence
from cubesplat.sequences.trajectory import Trajectory
from cubesplat.sequences.truth import Truth, open_truth
from eval.aligned import write_aligned
from eval.fingerprint import fingerprint, map_hash
from eval.geometry_error import score_geometry
from eval.image_quality import score_images
from eval.scores import HOLD_OUT, Metrics
from eval.trajectory_error import Comparison, compare
from eval.views import Views, middle_frame, read_poses

PICTURE_FACE_SIZE = 256  # at most


def evaluate(run: Path, sequence: Sequence) -> Metrics:
    """Score the run folder into `metrics.json`, beside the two small files that plots are made from."""
    record = read_record(run)
    if record.sequence_hash != sequence.content_hash:
        raise CubeSplatError(f"{run} was not made from the frames in {sequence.source}: give '{record.source}' instead")
    if record.gaussians and not (run / MAP).exists():
        raise CubeSplatError(f"{run} has no {MAP}, so it cannot be scored again: run it again")
    with sole_writer(run):
        poses, truth = read_poses(run, sequence), open_truth(sequence)
        coverage = len(poses) / len(sequence)
        metrics = Metrics(status=record.status, reason=record.reason, coverage=coverage, fps=record.fps)
        if record.keyframes_only:
            metrics.notes.append("the method gives keyframe poses only, so its ATE is a keyframe ATE")
        elif coverage < MIN_COVERAGE:
            metrics.status, metrics.reason = "failed", record.reason or f"only {coverage:.0%} of the frames have a pose"
        for name in (METRICS, ALIGNED, RING_PICTURE):
            (run / name).unlink(missing_ok=True)
        if poses:
            comparison = _score_trajectory(metrics, poses, record.keyframes, sequence, truth)
            if comparison:
                seconds = comparison.timestamps - sequence.timestamps[0]
                write_aligned(run / ALIGNED, seconds, comparison.estimate, comparison.reference)
            if record.gaussians:
                _score_map(metrics, run, record, Views(run, record, sequence), truth, comparison)
            else:
                metrics.notes.append("no image metrics: the run has no map")
        metrics.fingerprint, metrics.map_hash = fingerprint(run, sequence), map_hash(run)
        write_json(run / METRICS, metrics.model_dump())
    return metrics


def _score_trajectory(
    metrics: Metrics, poses: dict[int, np.ndarray], keyframes: list[int], sequence: Sequence, truth: Truth
) -> Comparison | None:
    if truth.trajectory is None:
        metrics.notes.append("no ATE: the sequence has no true poses")
        return None

    def estimate(indices: list[int]) -> Trajectory:
        return Trajectory(np.array([sequence.timestamps[i] for i in indices]), np.array([poses[i] for i in indices]))

    whole = estimate(list(poses))
    reference = truth.trajectory.at(whole.timestamps)
    if not len(reference):
        metrics.notes.append("no ATE: the true poses are from other times than the tracked frames, so check the clocks")
        return None
    comparison = compare(whole, reference)
    metrics.trajectory, metrics.ate_rmse = comparison.error, comparison.error.ate_rmse
    if comparison.error.matched_poses < len(poses):
        metrics.notes.append(f"only {comparison.error.matched_poses} of {len(poses)} poses have ground truth")
    if metrics.ate_rmse is None:
        metrics.notes.append(f"no ATE, as the alignment is {comparison.error.alignment}")
        return None
    if matched := [index for index in keyframes if sequence.timestamps[index] in comparison.timestamps]:
        metrics.keyframe_ate_rmse = compare(estimate(matched), reference).error.ate_rmse
    return comparison


def _score_map(
    metrics: Metrics, run: Path, record: Record, views: Views, truth: Truth, comparison: Comparison | None
) -> None:
    tracked = list(views.world_from_rig)
    held_out = [index for index in tracked if is_held_out(index, record.hold_out)]
    if held_out:
        metrics.images = score_images(views, held_out)
        if own := metrics.images.own:
            metrics.psnr, metrics.ssim = own.psnr, own.ssim
        if (share := record.counts.get("mount_permille")) and not views.clean:
            metrics.notes.append(
                f"the method kept a mount ({share / 10}% of the view) out of its map, but the frames show it, "
                "which lowers the image figures: run with --mask to leave it out of them"
            )
        views.write_ring(run / RING_PICTURE, middle_frame(held_out, record.frames), PICTURE_FACE_SIZE)
    elif record.hold_out:
        metrics.notes.append("no image metrics: no held-out frame has a pose")
    else:
        metrics.notes.append(f"no image metrics: no frame was held out, so run with --hold-out {HOLD_OUT}")
    if truth.ranges and comparison and comparison.error.scale:
        metrics.geometry = score_geometry(views, held_out or tracked, truth, comparison)
