"""The pictures of one run."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from cubesplat.cameras.rig import RING
from cubesplat.files import atomic
from eval.trajectory_error import Comparison
from eval.views import Pair


def _save(figure: Figure, path: Path) -> None:
    with atomic(path) as draft:
        figure.savefig(draft, dpi=130)


def _flatten(positions: np.ndarray) -> np.ndarray:
    """The two axes along which `positions` spread most."""
    return np.sort(np.argsort(np.ptp(positions, axis=0))[1:])


def plot_trajectory(path: Path, positions: np.ndarray, comparison: Comparison | None) -> None:
    """The estimate's `positions` [N, 3] alone or, given a comparison, aligned to the reference with its error."""
    figure = Figure(figsize=(10 if comparison else 5.5, 4.5), layout="constrained")
    plan = figure.add_subplot(1, 2 if comparison else 1, 1)
    axes, unit = (_flatten(comparison.reference), "m") if comparison else (_flatten(positions), "no unit")
    if comparison:
        positions = comparison.estimate
        plan.plot(*comparison.reference[:, axes].T, color="0.75", linewidth=5, label="ground truth")
        errors = figure.add_subplot(1, 2, 2, xlabel="time (s)", ylabel="position error (mm)")
        seconds = comparison.timestamps - comparison.timestamps[0]
        errors.plot(seconds, 1000 * np.linalg.norm(positions - comparison.reference, axis=1))
        errors.set_ylim(bottom=0)
        errors.set_title(f"ATE {1000 * (comparison.error.ate_rmse or 0):.2f} mm")
    plan.plot(*positions[:, axes].T, linewidth=1.2, label="estimate")
    plan.plot(*positions[0, axes], "ko", label="start")
    plan.set(xlabel=f"{'xyz'[axes[0]]} ({unit})", ylabel=f"{'xyz'[axes[1]]} ({unit})")
    plan.set_aspect("equal", adjustable="datalim")
    plan.legend()
    _save(figure, path)


def plot_comparison(path: Path, pair: Pair, title: str) -> None:
    """The ring of faces as the camera saw it and as the map draws it."""
    figure = Figure(figsize=(12, 6.6), layout="constrained")
    for row, (faces, caption) in enumerate([(pair.real, title), (pair.drawn, "the map, at the estimated pose")], 1):
        strip = figure.add_subplot(2, 1, row, title=caption)
        strip.imshow(np.hstack([faces[RING.index(name)] for name in ("left", "front", "right", "back")]))
        strip.set_axis_off()
    _save(figure, path)
