"""Each method's map drawn all round one held-out frame, which shows the voids that a pinhole's map leaves."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from eval.means import Row
from eval.pictures import keep_picture, pictured
from eval.report.style import WIDTH, Plot
from eval.sheets import Table, row_name

GROUPS = 2
_FACES = ("left", "front", "right", "back")


def render_plot(results: Path, table: Table) -> tuple[Plot | None, list[str]]:
    """Of the first groups that have pictures. Also returns the files it keeps."""
    kept = {
        name: [(row, file) for row in rows if (file := keep_picture(results, row.entries[0]))]
        for name, rows in pictured(table).items()
    }
    shown = [(name, pictures) for name, pictures in kept.items() if pictures][:GROUPS]
    if not shown:
        return None, []
    lines, width = 1 + max(len(pictures) for _, pictures in shown), WIDTH / max(len(shown), 1.3)
    figure = Figure(figsize=(width * len(shown), lines * (width / 4 + 0.15) + 0.15), layout="constrained")
    for column, (sequence, pictures) in enumerate(shown):
        rings = [np.split(np.asarray(Image.open(results / file)), 2) for _, file in pictures]
        real = next((ring for ring, (row, _) in zip(rings, pictures, strict=True) if row.successes), rings[0])[0]
        strips = [(f"{sequence}: the held-out frame", real)]
        strips += [(_title(row), drawn) for (row, _), (_, drawn) in zip(pictures, rings, strict=True)]
        for line, (title, strip) in enumerate(strips):
            panel = figure.add_subplot(lines, len(shown), line * len(shown) + column + 1, frame_on=False)
            panel.imshow(_in_256_colours(strip), interpolation="none", extent=(0, 4, 0, 1))
            panel.set_title(title, loc="left", pad=2, fontsize=7, fontweight="normal" if line else "bold")
            panel.set(xticks=[], yticks=[])
        panel.set_xticks(np.arange(4) + 0.5, _FACES)
        panel.tick_params(length=0)
    caption = "One held-out frame, and each map drawn at the pose estimated for it. Black is where a map holds nothing."
    files = [file for pictures in kept.values() for _, file in pictures]
    caption += " A run that lost this frame shows the nearest one that it has."
    return Plot("renders", figure, caption, photographic=True), files


def _in_256_colours(strip: np.ndarray) -> np.ndarray:
    """Which halves the PDF."""
    return np.asarray(Image.fromarray(strip).quantize(kmeans=1).convert("RGB"))


def _title(row: Row) -> str:
    entry = row.entries[0]
    if entry.failure:
        return f"{row_name(row)}: failed"
    ring = entry.figures.get("ring_psnr_db")
    return row_name(row) + (f": ring PSNR {ring:.1f} dB" if ring else "")
