"""Which plots a table gets, and their PNG and PDF files."""

from pathlib import Path

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from cubesplat.files import atomic
from eval.report.comparisons import accuracy_against_speed, curves, side_by_side, time_by_stage
from eval.report.paths import path_plots
from eval.report.renders import render_plot
from eval.report.style import RC, Plot
from eval.sheets import DAGGER, Table, footnotes, grid_keys

CHART_DPI, PHOTO_DPI = 220, 150


def write_plots(results: Path, table: Table) -> tuple[dict[str, str], list[str]]:
    """Returns the captions by PNG file, and every file that was written."""
    with matplotlib.style.context(["default", RC]):  # not the user's matplotlibrc: the bytes must not depend on it
        plots = [curves(table) if grid_keys(table.rows) else side_by_side(table)]
        files: list[str] = []
        if table.number == 1:
            renders, files = render_plot(results, table)
            plots += [accuracy_against_speed(table), *path_plots(results, table), renders]
        elif table.number == 4:
            plots.append(time_by_stage(table))
        captions, dagger = {}, f" {DAGGER}" * (DAGGER in footnotes(table.rows))
        for plot in filter(None, plots):
            png, pdf = (f"plots/{table.name}-{plot.name}.{suffix}" for suffix in ("png", "pdf"))
            _save(plot, results / png, results / pdf)
            captions[png] = plot.caption + dagger
            files += [png, pdf]
    return captions, files


def _save(plot: Plot, png: Path, pdf: Path) -> None:
    figure, dpi = plot.figure, PHOTO_DPI if plot.photographic else CHART_DPI
    figure.set_dpi(dpi)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    rgba = np.asarray(canvas.buffer_rgba())
    with atomic(png) as draft:
        (Image.fromarray(rgba).convert("RGB") if plot.photographic else _with_palette(rgba)).save(draft, dpi=(dpi, dpi))
    figure.set_layout_engine(None)  # laying out is most of the cost, and it is done
    with atomic(pdf) as draft:
        figure.savefig(draft, metadata={"CreationDate": None, "Creator": None, "Producer": None})


def _with_palette(rgba: np.ndarray) -> Image.Image:
    """A third of the bytes. The commonest colours stay exact, where Pillow's quantisers would tint lines."""
    packed = rgba.view(np.uint32).ravel()
    starts = np.flatnonzero(np.r_[True, packed[1:] != packed[:-1]])  # of runs of one colour, far fewer than pixels
    lengths = np.diff(starts, append=len(packed))
    distinct, which = np.unique(packed[starts], return_inverse=True)
    colours = distinct.view(np.uint8).reshape(-1, 4)[:, :3]
    palette = colours[np.argsort(-np.bincount(which, lengths), kind="stable")[:256]]
    chosen = palette.T.astype(np.float32)  # in which these whole numbers are exact
    nearest = (np.square(chosen).sum(axis=0) - colours @ (2 * chosen)).argmin(axis=1).astype(np.uint8)
    picture = Image.fromarray(nearest[which].repeat(lengths).reshape(rgba.shape[:2]))
    picture.putpalette(palette.tobytes())
    return picture
