"""Which plots a table gets, and their PNG and PDF files."""

from pathlib import Path

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from cubesplat.files import atomic
from eval.report.comparisons import accuracy_against_speed, curves, side_by_side, time_by_stage
from eval.report.paths import path_plots
from eval.report.renders import render_plot
from eval.report.style import RC
from eval.sheets import Table, grid_keys

DPI = 200


def write_plots(results: Path, table: Table) -> tuple[dict[str, str], list[str]]:
    """Returns the captions by PNG file, and every file that was written."""
    with matplotlib.style.context(["default", RC]):  # not the user's matplotlibrc: the bytes must not depend on it
        plots, files = [curves(table) if grid_keys(table.rows) else side_by_side(table)], []
        if table.number == 1:
            renders, files = render_plot(results, table)
            plots += [accuracy_against_speed(table), *path_plots(results, table), renders]
        elif table.number == 4:
            plots.append(time_by_stage(table))
        captions = {}
        for name, figure, caption in filter(None, plots):
            png, pdf = (f"plots/{table.name}-{name}.{suffix}" for suffix in ("png", "pdf"))
            _save(figure, results / png, results / pdf)
            captions[png] = caption
            files += [png, pdf]
    return captions, files


def _save(figure: Figure, png: Path, pdf: Path) -> None:
    figure.set_dpi(DPI)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    with atomic(png) as draft:
        Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").save(draft, dpi=(DPI, DPI))
    figure.set_layout_engine(None)  # laying out is most of the cost, and it is done
    with atomic(pdf) as draft:
        figure.savefig(draft, metadata={"CreationDate": None, "Creator": None, "Producer": None})
