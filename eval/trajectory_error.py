"""Trajectory errors after Sim(3) alignment, computed by evo."""

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from cubesplat.errors import CubeSplatError
from cubesplat.geometry import nearest_rotation, rigid
from cubesplat.sequences.trajectory import Trajectory
from eval.scores import TrajectoryError

with redirect_stdout(sys.stderr):  # evo announces its settings file on its first import
    from evo.core import lie_algebra, metrics, sync
    from evo.core.trajectory import PoseTrajectory3D

MAX_TIME_DIFFERENCE = 0.01
STRAIGHT = 1e-4  # a path narrower than this share of its length fixes no rotation about itself
MIN_TURN, MAX_REST = 5.0, 0.25  # a constant rotation worth a word: degrees, and the share of the error that it leaves


@dataclass(frozen=True)
class Comparison:
    error: TrajectoryError
    timestamps: np.ndarray  # [M]
    estimate: np.ndarray  # [M, 3], aligned
    reference: np.ndarray  # [M, 3]
    reference_from_estimate: np.ndarray  # [4, 4] with the scale in it, for the map: see `_place`


def compare(estimate: Trajectory, reference: Trajectory) -> Comparison:
    ours, theirs = _associate(estimate, reference)
    error = TrajectoryError(
        alignment="Sim(3)",
        matched_poses=ours.num_poses,
        estimate_poses=len(estimate),
        reference_poses=len(reference),
        repeated_timestamps=sum(len(t) - len(np.unique(t.timestamps)) for t in (estimate, reference)),
    )
    unaligned = np.array(ours.poses_se3)
    extents = [_extents(path.positions_xyz) for path in (theirs, ours)] if ours.num_poses > 2 else None
    if extents is None:
        error.alignment = "none: any two poses fit exactly"
    elif extents[0][0] < 1e-9:
        error.alignment = "none: the reference does not move"
    else:
        if all(width > STRAIGHT * length + 1e-7 for length, width, _ in extents):
            error.scale = ours.align(theirs, correct_scale=True)[2]
            error.constant_rotation_degrees = _constant_rotation(ours, theirs)
            error.rotation_rmse_degrees = _rmse(metrics.APE(metrics.PoseRelation.rotation_angle_deg), theirs, ours)
            error.rpe_rmse = _rmse(metrics.RPE(metrics.PoseRelation.translation_part), theirs, ours)
        else:
            error.alignment, error.scale = "Sim(3) of positions alone: a path is straight or still", _fit(ours, theirs)
        error.ate_rmse = _rmse(metrics.APE(metrics.PoseRelation.translation_part), theirs, ours)
    placement = _place(unaligned, np.array(theirs.poses_se3), error.scale or 1)
    return Comparison(error, ours.timestamps, ours.positions_xyz, theirs.positions_xyz, placement)


def _associate(estimate: Trajectory, reference: Trajectory) -> tuple[PoseTrajectory3D, PoseTrajectory3D]:
    """Copies, which alignment may change."""
    if not len(estimate) or not len(reference):
        raise CubeSplatError(
            f"the {'reference' if len(estimate) else 'estimate'} holds no poses: give a TUM, KITTI or EuRoC file"
        )
    theirs, ours = (
        PoseTrajectory3D(poses_se3=list(path.world_from_camera), timestamps=path.timestamps)
        for path in (reference, estimate)
    )
    try:
        theirs, ours = sync.associate_trajectories(theirs, ours, max_diff=MAX_TIME_DIFFERENCE)
    except sync.SyncException:
        raise CubeSplatError(
            f"no timestamps of the estimate and the reference are within {MAX_TIME_DIFFERENCE} s: check their clocks"
        ) from None
    return ours, theirs


def _constant_rotation(ours: PoseTrajectory3D, theirs: PoseTrajectory3D) -> float | None:
    """The angle between the two cameras' axes, if it is the same all along. Position errors cannot show it."""
    our_axes, their_axes = (Rotation.from_matrix(np.array(path.poses_se3)[:, :3, :3]) for path in (ours, theirs))
    turns = our_axes.inv() * their_axes
    constant = turns.mean()
    angle, rest = np.degrees(constant.magnitude()), np.degrees((constant.inv() * turns).magnitude())
    # Errors that are large beside a path's width let the alignment roll about the path, which looks the same.
    miss = np.linalg.norm(ours.positions_xyz - theirs.positions_xyz, axis=1).mean()
    slack = np.degrees(miss / _extents(theirs.positions_xyz)[1])
    return float(angle) if angle > MIN_TURN + slack and np.sqrt(np.mean(rest**2)) < MAX_REST * angle else None


def _place(ours: np.ndarray, theirs: np.ndarray, scale: float) -> np.ndarray:
    """Turned by the poses' orientations, as a short path's positions fix the rotation too poorly for far surfaces."""
    linear = scale * nearest_rotation(np.einsum("nij,nkj->ik", theirs[:, :3, :3], ours[:, :3, :3]))
    return rigid(linear, theirs[:, :3, 3].mean(axis=0) - linear @ ours[:, :3, 3].mean(axis=0))


def _extents(positions: np.ndarray) -> np.ndarray:
    return np.linalg.svd(positions - positions.mean(axis=0), compute_uv=False) / np.sqrt(len(positions))


def _fit(ours: PoseTrajectory3D, theirs: PoseTrajectory3D) -> float:
    """Align where evo refuses to: many rotations are then equally good, and all give one position error."""
    source, target = (path.positions_xyz - path.positions_xyz.mean(axis=0) for path in (ours, theirs))
    rotation = nearest_rotation(target.T @ source)
    scale = float((source @ rotation.T * target).sum() / max((source**2).sum(), 1e-30))
    ours.scale(scale)
    ours.transform(
        lie_algebra.se3(rotation, theirs.positions_xyz.mean(axis=0) - rotation @ ours.positions_xyz.mean(axis=0))
    )
    return scale


def _rmse(metric: metrics.PE, theirs: PoseTrajectory3D, ours: PoseTrajectory3D) -> float:
    metric.process_data((theirs, ours))
    return metric.get_statistic(metrics.StatisticsType.rmse)
