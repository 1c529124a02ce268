"""The benchmark's table, for the terminal and as CSV."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
from rich.table import Column, Table
from rich.text import Text

from cubesplat.files import write_text


class Row(NamedTuple):
    sequence: str
    method: str
    status: str
    reason: str | None = None
    ate_m: float | None = None
    psnr_db: float | None = None
    ssim: float | None = None
    fps: float | None = None


def terminal_table(rows: list[Row]) -> Table:
    names = [Column(title, overflow="fold") for title in ("Sequence", "Method")]
    figures = [Column(title, justify="right", no_wrap=True) for title in ("ATE (m)", "PSNR (dB)", "SSIM", "FPS")]
    table = Table(*names, *figures)
    for row in rows:
        missing = "n/a" if row.status == "ok" else row.status
        values = zip((row.ate_m, row.psnr_db, row.ssim, row.fps), (4, 2, 4, 2), strict=True)
        cells = [missing if value is None else f"{value:.{places}f}" for value, places in values]
        table.add_row(Text(row.sequence), Text(row.method), *cells)
    return table


def write_csv(path: Path, rows: list[Row]) -> None:
    # A spreadsheet would run a name that starts like a formula.
    table = pd.DataFrame(rows, columns=Row._fields).replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
    write_text(path, table.to_csv(index=False, lineterminator="\n"))
