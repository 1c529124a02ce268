"""The CSV files. They hold measured figures alone, never published ones."""

import csv
import io
from pathlib import Path
from typing import Any

from cubesplat.files import write_text
from eval.columns import COLUMNS
from eval.means import main_hardware
from eval.sheets import Table, grid_keys, grid_value


def write_table(results: Path, table: Table) -> str:
    """A line for each of the table's rows. Returns the file's name."""
    grid, hardware = grid_keys(table.rows), main_hardware(table.entries)
    spread = any(mean.spread is not None for row in table.rows for mean in row.means.values())
    lines = []
    for row in table.rows:
        line: dict[str, Any] = {"group": row.group, "variant": row.variant, "method": row.entries[0].cell.method}
        line |= {"marks": "; ".join(row.marks), **_grid(grid, row.grid)}
        line |= {"successes": len(row.successes), "attempts": len(row.entries), "rank": row.rank}
        for key in COLUMNS:
            mean = row.means.get(key)
            line |= {key: mean and mean.value} | ({f"{key}_std": mean and mean.spread} if spread else {})
        partial = [key for key, mean in row.means.items() if mean.runs < len(row.successes)]
        notes = dict.fromkeys(
            note for entry in row.entries for note in ([entry.failure] if entry.failure else entry.notes)
        )
        line |= {"partial_means": "; ".join(partial), "hardware": "other" if row.elsewhere else hardware}
        lines.append(line | {"notes": "; ".join(notes), "runs": "; ".join(entry.cell.run for entry in row.entries)})
    _write(results / f"{table.name}.csv", lines)
    return f"{table.name}.csv"


def write_runs(path: Path, tables: list[Table]) -> None:
    """A line for each run of each table."""
    grid, lines = grid_keys([row for table in tables for row in table.rows]), []
    for table in tables:
        for entry in table.entries:
            cell = entry.cell
            line: dict[str, Any] = {"table": table.name, "groups": "; ".join(cell.groups), "sequence": cell.sequence}
            line |= {"image_size": cell.image_size}
            line |= {"variant": cell.variant, "method": cell.method, "marks": "; ".join(entry.marks)}
            line |= _grid(grid, cell.grid) | {"seed": cell.seed}
            line |= {"status": "failed" if entry.failure else "ok", "reason": entry.failure}
            line |= {key: entry.figures.get(key) for key in COLUMNS}
            line |= {"hardware": entry.hardware, "notes": "; ".join(entry.notes), "run": cell.run}
            lines.append(line)
    _write(path, lines)


def _grid(keys: list[str], values: dict[str, Any]) -> dict[str, Any]:
    """With a prefix, since a user's setting may share a name with a figure."""
    return {f"grid_{key}": values.get(key) for key in keys}


def _field(value: Any) -> str:
    if isinstance(value, str):  # a spreadsheet would run a name that starts like a formula
        return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else grid_value(value)


def _write(path: Path, lines: list[dict[str, Any]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([list(lines[0]), *(map(_field, line.values()) for line in lines)])
    write_text(path, text.getvalue())
