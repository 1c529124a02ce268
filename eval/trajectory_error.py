"""Trajectory errors after Sim(3) alignment, computed by evo."""

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from cubesplat.errors import CubeSplatError
from cubesplat.geometry import nearest_rotation
from cubesplat.sequences.trajectory import Trajectory

with redirect_stdout(sys.stderr):  # evo announces its settings file on its first import
    from evo.core import lie_algebra, metrics, sync
    from evo.core.trajectory import PoseTrajectory3D

MAX_TIME_DIFFERENCE = 0.01
STRAIGHT = 1e-4  # a path narrower than this share of its length fixes no rotation about itself


class TrajectoryError(BaseModel):
    """Lengths are in the reference's unit. A figure that the paths cannot decide is None, and `alignment` says why."""

    ate_rmse: float | None = None
    rpe_rmse: float | None = None  # translation, from one matched pose to the next
    rotation_rmse_degrees: float | None = None
    alignment: str
    scale: float | None = None
    matched_poses: int
    estimate_poses: int
    reference_poses: int
    repeated_timestamps: int


@dataclass(frozen=True)
class Comparison:
    error: TrajectoryError
    timestamps: np.ndarray  # [M]
    estimate: np.ndarray  # [M, 3], aligned
    reference: np.ndarray  # [M, 3]


def compare(estimate: Trajectory, reference: Trajectory) -> Comparison:
    ours, theirs = _associate(estimate, reference)
    error = TrajectoryError(
        alignment="Sim(3)",
        matched_poses=ours.num_poses,
        estimate_poses=len(estimate),
        reference_poses=len(reference),
        repeated_timestamps=sum(len(t) - len(np.unique(t.timestamps)) for t in (estimate, reference)),
    )
    extents = [_extents(path.positions_xyz) for path in (theirs, ours)] if ours.num_poses > 2 else None
    if extents is None:
        error.alignment = "none: any two poses fit exactly"
    elif extents[0][0] < 1e-9:
        error.alignment = "none: the reference does not move"
    else:
        if all(width > STRAIGHT * length + 1e-7 for length, width, _ in extents):
            error.scale = ours.align(theirs, correct_scale=True)[2]
            error.rotation_rmse_degrees = _rmse(metrics.APE(metrics.PoseRelation.rotation_angle_deg), theirs, ours)
            error.rpe_rmse = _rmse(metrics.RPE(metrics.PoseRelation.translation_part), theirs, ours)
        else:
            error.alignment, error.scale = "Sim(3) of positions alone: a path is straight or still", _fit(ours, theirs)
        error.ate_rmse = _rmse(metrics.APE(metrics.PoseRelation.translation_part), theirs, ours)
    return Comparison(error, ours.timestamps, ours.positions_xyz, theirs.positions_xyz)


def _associate(estimate: Trajectory, reference: Trajectory) -> tuple[PoseTrajectory3D, PoseTrajectory3D]:
    """Copies, which alignment may change."""
    if not len(estimate) or not len(reference):
        raise CubeSplatError(f"the {'reference' if len(estimate) else 'estimate'} holds no poses: give TUM rows")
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
