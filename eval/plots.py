"""The pictures of one run, for `cubesplat eval`."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubplotParams

from cubesplat.files import atomic, sole_writer
from cubesplat.runs.record import ALIGNED, COMPARISON, TRAJECTORY_PLOT, read_record
from cubesplat.sequences.sequence import Sequence
from eval.aligned import plan_axes, read_aligned
from eval.scores import Metrics
from eval.views import Views, middle_frame, read_poses


def draw_run(run: Path, sequence: Sequence, metrics: Metrics) -> None:
    """Write `trajectory.png` and, if there is a map, `comparison.png` into a scored run's folder."""
    record, poses = read_record(run), read_poses(run, sequence)
    if not poses:
        return
    with sole_writer(run):
        if metrics.ate_rmse is None:
            _save(_estimate_alone(np.array([pose[:3, 3] for pose in poses.values()])), run / TRAJECTORY_PLOT)
        else:
            _save(_against_truth(run / ALIGNED, metrics.ate_rmse), run / TRAJECTORY_PLOT)
        if record.gaussians:
            index = middle_frame(metrics.images.frames if metrics.images else list(poses), record.frames)
            Views(run, record, sequence).write_ring(run / COMPARISON, index, sequence.camera.face_size)


def _save(figure: Figure, path: Path) -> None:
    with atomic(path) as draft:
        figure.savefig(draft, dpi=130, pil_kwargs={"compress_level": 1})


def _draw_plan(plan: Axes, estimate: np.ndarray, axes: np.ndarray, unit: str) -> None:
    plan.plot(*estimate[:, axes].T, linewidth=1.2, label="estimate")
    plan.plot(*estimate[0, axes], "ko", label="start")
    plan.set(xlabel=f"{'xyz'[axes[0]]} ({unit})", ylabel=f"{'xyz'[axes[1]]} ({unit})")
    plan.set_aspect("equal", adjustable="datalim")
    plan.legend()


def _estimate_alone(positions: np.ndarray) -> Figure:
    figure = Figure(figsize=(5.5, 4.5), subplotpars=SubplotParams(left=0.15, right=0.96, top=0.96))
    _draw_plan(figure.add_subplot(), positions, plan_axes(positions), "no unit")
    return figure


def _against_truth(path: Path, ate: float) -> Figure:
    margins = SubplotParams(left=0.08, right=0.98, top=0.93)  # fixed, as a layout engine draws everything twice
    aligned, figure = read_aligned(path), Figure(figsize=(10, 4.5), subplotpars=margins)
    plan, axes = figure.add_subplot(1, 2, 1), plan_axes(aligned.reference)
    plan.plot(*aligned.reference[:, axes].T, color="0.75", linewidth=5, label="ground truth")
    _draw_plan(plan, aligned.estimate, axes, "m")
    errors = figure.add_subplot(1, 2, 2, xlabel="time (s)", ylabel="position error (mm)")
    errors.plot(aligned.seconds, 1000 * aligned.errors)
    errors.set(ylim=(0, None), title=f"ATE {1000 * ate:.2f} mm")
    return figure
