"""Plots of each sequence's trajectories and of their error over time."""

from pathlib import Path
from typing import Any

import numpy as np

from cubesplat.runs.record import ALIGNED
from eval.aligned import Aligned, plan_axes, read_aligned
from eval.means import Row, gather, make_rows
from eval.report.style import Plot, label_logarithmic, legend, panels, styles
from eval.sheets import Table, row_name

MAX_SEQUENCES = 30
SMALLEST_ERROR = 1e-6  # metres, for the logarithmic axis
_TRUTH: dict[str, Any] = {"color": "0.8", "linewidth": 4.0}


def path_plots(results: Path, table: Table) -> list[Plot]:
    """Of each row's first seed. A failed run is drawn too, dashed, as far as it got."""
    rows = make_rows(table.entries, by_sequence=True)
    looks = {name: {"color": look["color"]} for name, look in styles(map(row_name, table.rows)).items()}
    sequences = gather((row for row in rows if row.entries[0].has_path), lambda row: row.group)
    if not sequences:
        return []
    count = min(len(sequences), MAX_SEQUENCES)
    columns = 5 if count > 6 else 3
    height = 1.45 if count > 6 else 2.0 if count > 1 else 3.0
    (plans, plan_panels), (errors, error_panels) = (
        panels(count, columns, height),
        panels(count, columns, height, sharey=True),
    )
    for plan, error, (name, members) in zip(plan_panels, error_panels, sequences.items(), strict=False):
        paths: list[tuple[Row, Aligned]] = [
            (row, read_aligned(results / row.entries[0].cell.run / ALIGNED)) for row in members
        ]
        truth = max((path.reference for _, path in paths), key=len)
        axes = plan_axes(truth)
        plan.plot(*truth[:, axes].T, **_TRUTH)
        for row, path in paths:
            look: dict[str, Any] = looks[row_name(row)] | {
                "linewidth": 0.8,
                "linestyle": "--" if row.entries[0].failure else "-",
            }
            plan.plot(*path.estimate[:, axes].T, **look)
            error.plot(path.seconds, np.maximum(path.errors, SMALLEST_ERROR), **look)
        plan.plot(*truth[0, axes], "ko", markersize=3)
        # The true path sets the view, so that one wild estimate does not shrink the rest to a dot.
        centre, reach = (truth.max(axis=0) + truth.min(axis=0))[axes] / 2, 0.6 * np.ptp(truth, axis=0).max() + 1e-3
        plan.set(title=name, xlim=(centre[0] - reach, centre[0] + reach), ylim=(centre[1] - reach, centre[1] + reach))
        plan.title.set_fontsize(7)  # five long names fit across the page
        plan.set_aspect("equal")
        for axis in (plan.xaxis, plan.yaxis):
            axis.set_major_formatter("{x:g} m")
        error.set(title=name, xlabel="time (s)")
        error.grid()
    error_panels[0].set_yscale("log")
    label_logarithmic(error_panels[0].yaxis)
    for error in error_panels[::columns]:
        error.set_ylabel("position error (m)")
    drawn = {row_name(row): looks[row_name(row)] for members in sequences.values() for row in members}
    legend(plans, {"ground truth": _TRUTH} | drawn)
    legend(errors, drawn)
    which = "The first seed; a dashed run failed." + f" Only the first {count} sequences." * (count < len(sequences))
    return [
        Plot(
            "trajectories",
            plans,
            f"Aligned trajectories from the dot on, along the two world axes that they span most. {which}",
        ),
        Plot("errors", errors, f"Position error over time. {which}"),
    ]
