"""Which runs Table 1 pictures. Their pictures are copied to `renders/`, as those in run folders are not committed."""

from pathlib import Path

from cubesplat.files import atomic
from cubesplat.runs.record import RING_PICTURE
from eval.means import Entry, Row, gather, make_rows
from eval.scores import digest
from eval.sheets import Table

FOLDER = "renders"


def pictured(table: Table) -> dict[str, list[Row]]:
    """The rows with a map on the first sequence of each group, so that nobody picks the scene."""
    by_sequence = gather(make_rows(table.entries, by_sequence=True), lambda row: row.group)
    firsts = [rows[0].entries[0].cell.sequence for rows in gather(table.rows, lambda row: row.group).values()]
    return {name: [row for row in by_sequence[name] if row.entries[0].pixels] for name in firsts}


def lacking_pictures(results: Path, table: Table) -> set[str]:
    """The folders of the pictured runs whose picture is in neither place."""
    entries = (row.entries[0] for rows in pictured(table).values() for row in rows)
    return {entry.cell.run for entry in entries if not any((results / file).exists() for file in _files(entry))}


def keep_picture(results: Path, entry: Entry) -> str | None:
    """The copy's path in `results`, if there is one."""
    original, copy = _files(entry)
    if (results / original).exists():
        with atomic(results / copy) as draft:
            draft.write_bytes((results / original).read_bytes())
    return copy if (results / copy).exists() else None


def _files(entry: Entry) -> tuple[str, str]:
    return f"{entry.cell.run}/{RING_PICTURE}", f"{FOLDER}/{digest(str(entry.pixels))}.jpg"
