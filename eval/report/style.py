"""The look that all plots share."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

WIDTH = 7.2  # inches: both columns of a paper
RC: dict[Any, Any] = {
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "xtick.labelsize": 6.5,
    "ytick.labelsize": 6.5,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "text.parse_math": False,  # a user's names are text
}
# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ too, for print in grey.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^vP<>"


class Plot(NamedTuple):
    name: str
    figure: Figure
    caption: str
    photographic: bool = False


def panels(count: int, columns: int, height: float, **options: Any) -> tuple[Figure, list[Axes]]:
    """`count` axes, `height` inches a row."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure(figsize=(WIDTH, height * rows + 0.6), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each name."""
    return {
        name: {"color": COLOURS[number % len(COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}
        for number, name in enumerate(dict.fromkeys(names))
    }


def legend(figure: Figure, looks: dict[str, dict[str, Any]]) -> None:
    handles: list[Artist] = [Line2D([], [], **look) for look in looks.values()]
    columns = max(1, min(len(looks), 115 // (max(map(len, looks)) + 8)))
    figure.legend(handles, list(looks), loc="outside lower center", ncols=columns, columnspacing=1.4)


def label_logarithmic(axis: Axis) -> None:
    """Plain numbers on a logarithmic axis that holds its data already."""
    low, high = sorted(axis.get_view_interval())
    steps = (1,) if high > 100 * low else (1, 3) if high > 15 * low else (1, 2, 5)
    if high < 4 * low:
        axis.set_major_locator(MaxNLocator(4 if high < 2 * low else 3))  # even steps crowd at the high end
    else:
        axis.set_major_locator(LogLocator(subs=steps, numticks=12))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())
