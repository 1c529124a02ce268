"""Which columns a table shows. There are too many for one sheet, so they come in panels over the same rows."""

from typing import NamedTuple

from eval.columns import COLUMNS
from eval.report.paper import FIGURES, published
from eval.sheets import Sheet, Table, Text, make_sheet

PUBLISHED = "Published "  # before the titles of the paper's columns
_HEADLINE = ["ate_m", "keyframe_ate_m", "psnr_db", "ssim", "lpips", "fps"]
_TRACKER = ["iterations_per_frame", "renders_per_frame", "ms_per_iteration", "tracking_seconds_per_frame"]
_MORE = {
    "The same pixels for every method: the front face, the ring of four faces, and the sphere": [
        *(f"{views}_{figure}" for views in ("front", "ring") for figure in ("psnr_db", "ssim", "lpips")),
        "ws_psnr_db",
    ],
    "Trajectory and geometry": [
        *("rpe_m", "rotation_error_deg", "coverage", "range_error_m", "range_coverage"),
        *("accuracy_m", "completeness_m", "f_score_5cm", "f_score_25cm"),
    ],
}
_USUAL = {"Accuracy, quality on the faces that each method maps, and speed": _HEADLINE, **_MORE}
_BY_TABLE = {
    3: {"Accuracy, and the tracker's work for one frame": ["ate_m", "keyframe_ate_m", *_TRACKER]},
    4: {
        "Speed, and the tracker's work for one frame": ["fps", *_TRACKER, "seconds_per_frame", "ate_m"],
        "The rest of the cost": [
            *("mapping_seconds_per_frame", "depth_seconds_per_frame", "keyframes", "gaussians", "peak_memory_mb"),
            "psnr_db",
        ],
    },
}


class Panel(NamedTuple):
    title: str
    sheet: Sheet
    published: int  # how many of the last columns hold the paper's figures


def make_panels(table: Table) -> list[Panel]:
    """A column that no row has is left out, except in the first panel, whose footnotes say why it is empty."""
    panels: list[Panel] = []
    for title, keys in _BY_TABLE.get(table.number or 0, _USUAL).items():
        keys = [key for key in keys if table.lpips or key != "lpips"]
        if not panels:
            panels.append(_beside_published(table, title, make_sheet(table.rows, keys)))
        elif keys := [key for key in keys if any(key in row.means for row in table.rows)]:
            panels.append(Panel(title, make_sheet(table.rows, keys, ranked=False), 0))
    return panels


def _beside_published(table: Table, title: str, sheet: Sheet) -> Panel:
    theirs = [published(table.number, row) for row in table.rows]
    keys = list(FIGURES[table.number]) if table.number and any(theirs) else []
    header = [*sheet.header, *(PUBLISHED + COLUMNS[key].title for key in keys)]
    lines = [[*line, *(Text(row.get(key, "")) for key in keys)] for line, row in zip(sheet.lines, theirs, strict=True)]
    return Panel(title, Sheet(header, sheet.names, lines), len(keys))
