"""The pictures of one run, for `cubesplat eval`."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cubesplat.files import atomic, sole_writer
from cubesplat.runs.record import ALIGNED, COMPARISON, TRAJECTORY_PLOT, read_record
from cubesplat.sequences.sequence import Sequence
from eval.aligned import plan_axes, read_aligned
from eval.scores import Metrics
from eval.views import Views, middle_frame, read_poses, strip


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
            title = f"frame {index}{', held out' if metrics.images else ''}"
            _save(_comparison(Views(run, record, sequence), index, title), run / COMPARISON)


def _save(figure: Figure, path: Path) -> None:
    with atomic(path) as draft:
        figure.savefig(draft, dpi=130)


def _draw_plan(plan: Axes, estimate: np.ndarray, axes: np.ndarray, unit: str) -> None:
    plan.plot(*estimate[:, axes].T, linewidth=1.2, label="estimate")
    plan.plot(*estimate[0, axes], "ko", label="start")
    plan.set(xlabel=f"{'xyz'[axes[0]]} ({unit})", ylabel=f"{'xyz'[axes[1]]} ({unit})")
    plan.set_aspect("equal", adjustable="datalim")
    plan.legend()


def _estimate_alone(positions: np.ndarray) -> Figure:
    figure = Figure(figsize=(5.5, 4.5), layout="constrained")
    _draw_plan(figure.add_subplot(), positions, plan_axes(positions), "no unit")
    return figure


def _against_truth(path: Path, ate: float) -> Figure:
    aligned, figure = read_aligned(path), Figure(figsize=(10, 4.5), layout="constrained")
    plan, axes = figure.add_subplot(1, 2, 1), plan_axes(aligned.reference)
    plan.plot(*aligned.reference[:, axes].T, color="0.75", linewidth=5, label="ground truth")
    _draw_plan(plan, aligned.estimate, axes, "m")
    errors = figure.add_subplot(1, 2, 2, xlabel="time (s)", ylabel="position error (mm)")
    errors.plot(aligned.seconds, 1000 * aligned.errors)
    errors.set(ylim=(0, None), title=f"ATE {1000 * ate:.2f} mm")
    return figure


def _comparison(views: Views, index: int, title: str) -> Figure:
    """The ring of faces as the camera saw it and as the map draws it."""
    figure = Figure(figsize=(12, 6.6), layout="constrained")
    rows = [(views.real(index), title), (views.drawn(index), "the map, at the estimated pose")]
    for row, (faces, caption) in enumerate(rows, 1):
        picture = figure.add_subplot(2, 1, row, title=caption)
        picture.imshow(strip(faces))
        picture.set_axis_off()
    return figure
