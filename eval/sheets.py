"""Tables as text, before any format: the terminal, Markdown, LaTeX and the page all print these."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from eval.columns import COLUMNS
from eval.manifest import Manifest
from eval.means import (
    KEYFRAMES_ONLY,
    REIMPLEMENTED,
    RGBD,
    UNVERIFIED,
    Entry,
    Row,
    gather,
    main_hardware,
    make_rows,
    read_entry,
)

DAGGER = "† A re-implementation, not the authors' code."
_RESERVED = ("runs", "report", "table1", "table2", "table3", "table4")
_MARKS = {
    RGBD: "the method is given true depth, so it is not ranked.",
    KEYFRAMES_ONLY: "the ATE covers keyframes alone and coverage is unknown, so it is not ranked.",
    UNVERIFIED: "an outside program made the run, and its notes in runs.csv say what could not be checked.",
}


@dataclass
class Table:
    """One of the paper's tables, from every experiment that feeds it, or one experiment of a user's."""

    name: str  # of its files
    number: int | None
    title: str
    description: str
    lpips: bool
    entries: list[Entry]
    rows: list[Row]


class Text(NamedTuple):
    text: str
    best: bool = False


class Sheet(NamedTuple):
    header: list[str]
    names: int  # how many of the first columns name a row
    lines: list[list[Text]]  # one for each row


def make_tables(results: Path, manifests: list[Manifest]) -> list[Table]:
    tables = []
    ordered = sorted(manifests, key=lambda m: (m.table is None, m.table, m.name != f"table{m.table}"))
    for name, feeding in gather((manifest for manifest in ordered if manifest.cells), _file_name).items():
        first, lpips = feeding[0], any(manifest.lpips for manifest in feeding)
        cells = {(c.variant, repr(c.grid), c.run, *c.groups): c for manifest in feeding for c in manifest.cells}
        entries = [read_entry(results, cell, lpips) for cell in cells.values()]
        rows = make_rows(entries, by_sequence=first.table in (3, 4))
        title = f"Table {first.table}. {first.title}" if first.table else first.title
        tables.append(Table(name, first.table, title, first.description, lpips, entries, rows))
    return tables


def _file_name(manifest: Manifest) -> str:
    if manifest.table:
        return f"table{manifest.table}"
    return f"experiment-{manifest.name}" if manifest.name.lower() in _RESERVED else manifest.name


def grid_keys(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row.grid))


def grid_value(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def marked_name(row: Row) -> str:
    marks = [mark for mark in row.marks if mark not in row.variant]
    return " ".join([row.variant, *("†" if mark == REIMPLEMENTED else f"[{mark}]" for mark in marks)])


def row_name(row: Row, without: str = "") -> str:
    """With its grid values, but for the key `without`."""
    values = (f"{key}={grid_value(value)}" for key, value in row.grid.items() if key != without)
    return ", ".join([marked_name(row), *values])


def make_sheet(rows: list[Row], keys: list[str], ranked: bool = True) -> Sheet:
    """With the columns `keys`."""
    grid, ranked = grid_keys(rows), ranked and any(row.rank for row in rows)
    lines = []
    for row in rows:
        texts = [row.group, marked_name(row), *(grid_value(row.grid.get(key, "")) for key in grid)]
        texts += [f"{len(row.successes)}/{len(row.entries)}", *([str(row.rank or "")] if ranked else [])]
        lines.append([*map(Text, texts), *(_figure(row, key) for key in keys)])
    header = ["Data", "Method", *(key.replace("_", " ") for key in grid), "OK", *(["Rank"] if ranked else [])]
    return Sheet([*header, *(COLUMNS[key].title for key in keys)], 2, lines)


def _figure(row: Row, key: str) -> Text:
    column, mean = COLUMNS[key], row.means.get(key)
    if not row.successes:
        return Text("failed")
    if mean is None:
        return Text("‡" if column.timed and row.elsewhere else "")
    text = column.format(mean.value)
    if mean.spread is not None:
        text += f" ± {mean.spread:.{len(text.partition('.')[2])}f}"
    return Text(text + (f" ({mean.runs})" if mean.runs < len(row.successes) else ""), key in row.best)


def footnotes(rows: list[Row]) -> list[str]:
    """What the marks in these rows mean, and why cells are empty."""
    entries = [entry for row in rows for entry in row.successes]
    notes = [DAGGER] * any("†" in marked_name(row) for row in rows)
    notes += [f"[{mark}]: {meaning}" for mark, meaning in _MARKS.items() if any(mark in row.marks for row in rows)]
    if any(row.elsewhere for row in rows):
        notes.append("‡ Timed on other hardware than most of the table: see runs.csv.")
    if any(mean.spread is not None for row in rows for mean in row.means.values()):
        notes.append("± is the standard deviation between seeds, pooled over sequences.")
    if any(mean.runs < len(row.successes) for row in rows for mean in row.means.values()):
        notes.append("A number in brackets counts the runs that have the figure, where some do not.")
    reasons = gather(((note, entry) for entry in entries for note in entry.notes), lambda pair: pair[0])
    for note, pairs in reasons.items():
        variants = dict.fromkeys(entry.cell.variant for _, entry in pairs)
        whose = f"{', '.join(variants)}: " if len(variants) == 1 and len(pairs) < len(entries) else ""
        notes.append(f"{whose}{note}." if whose else f"{note[0].upper()}{note[1:]}.")
    return notes


def table_notes(table: Table) -> list[str]:
    """How to read the table, then its footnotes."""
    notes = ["OK counts the runs that succeeded, and means cover those alone."]
    if any(row.rank for row in table.rows):
        notes.append("Rank goes by successes, then by ATE. Bold is the best among the rows with the most successes.")
    if hardware := main_hardware(table.entries):
        notes.append(f"Timed on {hardware}.")
    if any("lpips" in row.means for row in table.rows):
        notes.append("LPIPS is VGG16.")
    return [*notes, *footnotes(table.rows)]
