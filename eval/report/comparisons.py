"""Plots of a table's means: variants side by side, curves over a grid, accuracy against speed, and time by stage."""

from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from eval.columns import COLUMNS, TIMED_STAGES
from eval.means import Row, gather
from eval.report.style import COLOURS, Plot, label_logarithmic, legend, panels, styles
from eval.sheets import Table, grid_keys, grid_value, marked_name, row_name

_LOGARITHMIC = ("ate_m", "fps", "tracking_seconds_per_frame", "ms_per_iteration")
_HOLLOW = "A hollow marker is a mean that leaves out failed runs."
_FAILED: dict[str, Any] = {"marker": "x", "linestyle": "", "color": "0.3"}
MAX_PANEL_ROWS = 12


def _present(rows: list[Row], keys: list[str]) -> list[str]:
    return [key for key in keys if any(key in row.means for row in rows)]


def _look(row: Row, look: dict[str, Any]) -> dict[str, Any]:
    return look | ({"markerfacecolor": "white"} if len(row.successes) < len(row.entries) else {})


def _counted(row: Row) -> str:
    return f"{row_name(row)} ({len(row.successes)}/{len(row.entries)})"


def _is_logarithmic(rows: list[Row], key: str) -> bool:
    return key in _LOGARITHMIC and all(e.figures.get(key, 1) > 0 for row in rows for e in row.entries)


def side_by_side(table: Table) -> Plot | None:
    wanted = ["fps", "ms_per_iteration", "ate_m"] if table.number == 4 else ["ate_m", "psnr_db", "ring_psnr_db"]
    if not (keys := _present(table.rows, [*wanted, "fps"] if table.number in (2, None) else wanted)):
        return None
    groups = list(gather(table.rows, lambda row: row.group).items())[:MAX_PANEL_ROWS]
    looks, tallest = styles(map(marked_name, table.rows)), max(len(rows) for _, rows in groups)
    figure, axes = panels(len(groups) * len(keys), len(keys), 0.3 + 0.2 * tallest, sharey="row")
    for number, panel in enumerate(axes):
        (group, rows), key = groups[number // len(keys)], keys[number % len(keys)]
        for height, row in enumerate(rows):
            if key in row.means:
                runs, look = [e.figures[key] for e in row.entries if key in e.figures], looks[marked_name(row)]
                panel.plot(runs, [height] * len(runs), "|", color=look["color"], alpha=0.6, markersize=7)
                panel.plot(row.means[key].value, height, **_look(row, look), markersize=5)
            elif not row.successes:
                panel.text(0.5, height, "failed", transform=panel.get_yaxis_transform(), ha="center", va="center")
        panel.set_yticks(range(len(rows)), list(map(_counted, rows)))
        panel.set(ylim=(len(rows) - 0.5, -0.5), xlabel=COLUMNS[key].title, xmargin=0.1)
        panel.grid(axis="both")
        if not _present(rows, [key]):
            panel.set_xticks([])
        elif _is_logarithmic(rows, key):
            panel.set_xscale("log")
            label_logarithmic(panel.xaxis)
        if key == keys[0]:
            panel.set_title(group, loc="left", fontweight="bold")
    caption = "Each variant's mean, with a tick for each run and the count of successes beside its name."
    return Plot("variants", figure, f"{caption} {_HOLLOW}")


def curves(table: Table) -> Plot | None:
    """A row of panels for each group and each key of the grid."""
    second = "tracking_seconds_per_frame" if table.number == 3 else "psnr_db"
    if not (keys := _present(table.rows, ["ate_m", second])):
        return None
    groups = gather(table.rows, lambda row: row.group)
    sweeps = [(group, rows, knob) for group, rows in groups.items() for knob in grid_keys(rows)][:MAX_PANEL_ROWS]
    lines = [gather((r for r in rows if knob in r.grid), partial(row_name, without=knob)) for _, rows, knob in sweeps]
    looks = styles([*(name for named in lines for name in named), *(marked_name(r) for r in table.rows if not r.grid)])
    figure, axes = panels(len(sweeps) * len(keys), len(keys), 1.9)
    for number, panel in enumerate(axes):
        (group, rows, knob), key = sweeps[number // len(keys)], keys[number % len(keys)]
        place = _lay_out(panel, [row.grid[knob] for row in rows if knob in row.grid])
        failed_at: list[float] = []
        for name, members in lines[number // len(keys)].items():
            members = sorted(members, key=lambda row: place[grid_value(row.grid[knob])])
            xs = [place[grid_value(row.grid[knob])] for row in members]
            ys = [row.means[key].value if key in row.means else float("nan") for row in members]
            panel.plot(xs, ys, color=looks[name]["color"])
            for x, y, row in zip(xs, ys, members, strict=True):
                if key in row.means:
                    panel.errorbar(x, y, row.means[key].spread, **_look(row, looks[name]), elinewidth=0.6)
                elif not row.successes:
                    above = offset_copy(panel.get_xaxis_transform(), figure, 5 * failed_at.count(x), 4, "points")
                    panel.add_artist(
                        Line2D([x], [1], **_FAILED | {"color": looks[name]["color"]}, transform=above, clip_on=False)
                    )
                    panel.update_datalim([(x, 1)], updatey=False)
                    failed_at.append(x)
        for row in rows:
            if not row.grid and key in row.means:
                panel.axhline(row.means[key].value, color=looks[marked_name(row)]["color"], linestyle=":")
        panel.set(xlabel=knob.replace("_", " "), ylabel=COLUMNS[key].title, ymargin=0.1)
        panel.set_title(group, pad=9)
        panel.grid()
        if _present(rows, [key]) and _is_logarithmic(rows, key):
            panel.set_yscale("log")
            label_logarithmic(panel.yaxis)
    legend(figure, looks | ({} if all(row.successes for row in table.rows) else {"every run failed": _FAILED}))
    caption = f"Means over the grid. {_HOLLOW}"
    dotted = " A dotted line is a variant with nothing varied." * any(not row.grid for row in table.rows)
    return Plot("curves", figure, caption + dotted)


def _lay_out(panel: Axes, values: list[Any]) -> dict[str, float]:
    """Where each grid value sits along x: by its size if all are numbers, and otherwise in order."""
    names = {grid_value(value): value for value in values}
    if all(type(value) in (int, float) for value in values):
        places = names
        if 0 < 10 * min(values) <= max(values):
            panel.set_xscale("log")
    else:
        places = {name: number for number, name in enumerate(names)}
    panel.set_xticks(list(places.values()), list(places))
    panel.set_xticks([], minor=True)
    return places


def accuracy_against_speed(table: Table) -> Plot | None:
    rows = [row for row in table.rows if all(key in row.means and row.means[key].value > 0 for key in ("ate_m", "fps"))]
    if not rows:
        return None
    groups, looks = gather(rows, lambda row: row.group), styles(map(row_name, table.rows))
    figure, axes = panels(min(len(groups), MAX_PANEL_ROWS), 2, 2.3)
    for panel, (group, members) in zip(axes, groups.items(), strict=False):
        for row in members:
            point = row.means["fps"].value, row.means["ate_m"].value
            panel.plot(*point, **_look(row, looks[row_name(row)]), markersize=6)
            if len(row.successes) < len(row.entries):
                count = f"{len(row.successes)}/{len(row.entries)}"
                panel.annotate(count, point, (5, -2), textcoords="offset points", fontsize=6)
        panel.set(title=group, xlabel="FPS", ylabel="ATE (m)", xmargin=0.12, ymargin=0.12, xscale="log", yscale="log")
        panel.grid()
        label_logarithmic(panel.xaxis)
        label_logarithmic(panel.yaxis)
    legend(figure, {row_name(row): looks[row_name(row)] | {"linestyle": ""} for row in rows})
    return Plot("speed", figure, f"Accuracy against speed: lower right is better. {_HOLLOW} It shows its successes.")


def time_by_stage(table: Table) -> Plot | None:
    if not (rows := [row for row in table.rows if "seconds_per_frame" in row.means]):
        return None
    figure, (panel,) = panels(1, 1, 0.3 + 0.25 * len(rows))
    colours = dict(zip([*TIMED_STAGES, "the rest"], [*COLOURS[: len(TIMED_STAGES)], "0.75"], strict=True))
    for height, row in enumerate(rows):
        total, start = row.means["seconds_per_frame"].value, 0.0
        for stage, colour in colours.items():
            mean = row.means.get(f"{stage}_seconds_per_frame")
            seconds = mean.value if mean else 0 if stage in TIMED_STAGES else total - start
            panel.barh(height, seconds, 0.65, start, color=colour)
            start += seconds
        panel.annotate(f"{total:.3f} s", (total, height), (3, 0), textcoords="offset points", va="center")
    several = len({row.group for row in rows}) > 1
    panel.set_yticks(range(len(rows)), [f"{row.group}: " * several + _counted(row) for row in rows])
    longest = max(row.means["seconds_per_frame"].value for row in rows)
    panel.set(xlabel="seconds a frame", xlim=(0, 1.1 * longest), ylim=(len(rows) - 0.5, -0.5))
    legend(figure, {stage: {"color": colour, "linewidth": 6} for stage, colour in colours.items()})
    return Plot(
        "stages", figure, "Where a frame's time goes. The rest holds decoding, start-up, seeding and adjustment."
    )
