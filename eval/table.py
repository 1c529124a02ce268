"""The benchmark's tables for the terminal."""

from pathlib import Path

from rich.box import SIMPLE_HEAD
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from eval.manifest import read_manifests
from eval.means import Row, gather, make_rows
from eval.sheets import footnotes, make_sheet, make_tables

_USUAL = ["ate_m", "psnr_db", "ssim", "lpips", "fps"]
_BY_TABLE = {
    3: ["ate_m", "iterations_per_frame", "renders_per_frame", "tracking_seconds_per_frame"],
    4: ["fps", "ms_per_iteration", "iterations_per_frame", "seconds_per_frame"],
}


def terminal_tables(results: Path, names: list[str]) -> list[RichTable]:
    """Of the stored experiments with these names. Table 1 comes by sequence too."""
    shown = []
    for table in make_tables(results, [manifest for manifest in read_manifests(results) if manifest.name in names]):
        keys, views = _BY_TABLE.get(table.number or 0, _USUAL), [table.rows]
        if table.number == 1:
            apart = make_rows(table.entries, by_sequence=True)
            views = [apart, table.rows] if len(apart) > len(table.rows) else [apart]
        shown += [_rich(table.title, rows, keys, rows is views[-1]) for rows in views]
    return shown


def _rich(title: str, rows: list[Row], keys: list[str], with_notes: bool) -> RichTable:
    keys = [key for key in keys if key != "lpips" or any(key in row.means for row in rows)]
    sheet = make_sheet(rows, keys, ranked=False)
    columns = []
    for number, name in enumerate(sheet.header[1:], 1):  # the data head each section, which leaves room for names
        if number < sheet.names:
            columns.append(Column(Text(name), overflow="fold"))
        else:  # a narrow terminal wraps the titles and the names, and never cuts a figure
            words = [word for text in (name, *(line[number].text for line in sheet.lines)) for word in text.split()]
            columns.append(Column(Text(name), justify="right", min_width=max(map(len, words))))
    notes = Text("\n".join(footnotes(rows))) if with_notes else None
    table = RichTable(
        *columns, title=Text(title), caption=notes, caption_justify="left", box=SIMPLE_HEAD, padding=(0, 0, 0, 1)
    )
    for group, lines in gather(sheet.lines, lambda line: line[0].text).items():
        table.add_row(Text(group, style="underline"))
        for _, *line in lines:
            table.add_row(*(Text(text, style="bold" if best else "") for text, best in line))
        table.add_section()
    return table
