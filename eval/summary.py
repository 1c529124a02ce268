"""Scores as a few lines of text."""

from eval.protocol import Metrics
from eval.trajectory_error import TrajectoryError


def _lines(figures: list[tuple[str, object, str]]) -> str:
    return "\n".join(f"{name:16}{form.format(value)}" for name, value, form in figures if value is not None)


def of_trajectory(error: TrajectoryError) -> str:
    poses = f"{error.matched_poses} of {error.estimate_poses}, to {error.reference_poses} in the reference"
    return _lines(
        [
            ("ATE", error.ate_rmse, "{:.6f} m"),
            ("RPE", error.rpe_rmse, "{:.6f} m"),
            ("rotation error", error.rotation_rmse_degrees, "{:.3f}°"),
            ("alignment", error.alignment, "{}"),
            ("matched poses", poses, "{}"),
            ("repeated times", error.repeated_timestamps or None, "{}"),
        ]
    )


def of_run(metrics: Metrics) -> str:
    head = _lines([("status", metrics.status, "{}"), ("reason", metrics.reason, "{}")])
    tail = _lines(
        [
            ("keyframe ATE", metrics.keyframe_ate_rmse, "{:.6f} m"),
            ("coverage", metrics.coverage, "{:.1%}"),
            ("PSNR", metrics.psnr, "{:.2f} dB"),
            ("SSIM", metrics.ssim, "{:.4f}"),
            ("FPS", metrics.fps, "{:.2f}"),
            *(("note", note, "{}") for note in metrics.notes),
        ]
    )
    return "\n".join([head, *([of_trajectory(metrics.trajectory)] if metrics.trajectory else []), tail])
