"""From the cells of an experiment to the rows of its table: means, spreads, success counts and ranks."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from math import inf, sqrt
from pathlib import Path
from statistics import fmean, variance
from typing import Any, NamedTuple, TypeVar

from cubesplat.errors import CubeSplatError
from cubesplat.runs.record import read_record
from eval.columns import COLUMNS, measure
from eval.manifest import Cell
from eval.scores import read_lpips, read_metrics

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

REIMPLEMENTED, RGBD, KEYFRAMES_ONLY, UNVERIFIED = "re-implemented", "RGB-D", "keyframes only", "unverified"


@dataclass
class Entry:
    """A cell with what its run's files hold."""

    cell: Cell
    failure: str | None = None
    figures: dict[str, float] = field(default_factory=dict)  # none from a failed run
    marks: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    hardware: str = ""
    fingerprint: str = ""  # of its scores
    has_path: bool = False  # an aligned one
    pixels: str | None = None  # the digest of its scored views


class Mean(NamedTuple):
    value: float
    spread: float | None  # the standard deviation between seeds, pooled over sequences
    runs: int


@dataclass
class Row:
    group: str
    variant: str
    grid: dict[str, Any]
    entries: list[Entry]
    means: dict[str, Mean] = field(default_factory=dict)
    elsewhere: bool = False  # some run was timed on other hardware than the table's, so the row has no timings
    rank: int | None = None
    best: set[str] = field(default_factory=set)  # the columns in which it leads

    @property
    def successes(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.failure]

    @property
    def marks(self) -> list[str]:
        return list(dict.fromkeys(mark for entry in self.entries for mark in entry.marks))


def gather(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Group, in the order of first appearance."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def read_entry(results: Path, cell: Cell, with_lpips: bool) -> Entry:
    entry = Entry(cell, cell.failure, marks=[REIMPLEMENTED] * (REIMPLEMENTED in cell.label), hardware=cell.hardware)
    try:
        record, metrics = read_record(results / cell.run), read_metrics(results / cell.run)
    except CubeSplatError:
        entry.failure = cell.failure or "its run.json or metrics.json is missing or damaged: run the experiment again"
        return entry
    if record.sequence_hash != cell.sequence_hash:
        entry.failure = "a run on other frames has replaced it: run the experiment again"
        return entry
    entry.marks += [RGBD] * (record.config.get("depth") == "ground-truth")
    entry.marks += [KEYFRAMES_ONLY] * record.keyframes_only + [UNVERIFIED] * bool(record.unverified)
    entry.notes = [*metrics.notes, *(f"{UNVERIFIED}: {doubt}" for doubt in record.unverified)]
    entry.hardware, entry.fingerprint = record.hardware, metrics.fingerprint
    entry.has_path = metrics.ate_rmse is not None
    entry.pixels = metrics.images.digest if metrics.images else None
    if metrics.status != "ok":
        entry.failure = entry.failure or metrics.reason or metrics.status
    if not entry.failure:
        lpips = read_lpips(results / cell.run, metrics) if with_lpips else None
        entry.figures = measure(record, metrics, lpips)
        if with_lpips and metrics.images and not (lpips and lpips.distances):
            entry.notes.append((lpips and lpips.missing) or "no LPIPS, as that stage was not run")
        if metrics.trajectory and metrics.trajectory.constant_rotation_degrees:
            entry.notes.append("the rotation error is mostly one constant turn, so the camera axes probably differ")
        if metrics.images and metrics.images.against == "clean frames":
            entry.notes.append("images are scored against the clean frames, not the degraded ones that the method saw")
    return entry


def main_hardware(entries: list[Entry]) -> str | None:
    """The one whose timings a table shows: that of most of its successful runs."""
    counts = Counter(entry.hardware for entry in entries if not entry.failure)
    return counts.most_common(1)[0][0] if counts else None


def make_rows(entries: list[Entry], by_sequence: bool) -> list[Row]:
    """One for each group or sequence, variant and point of the grid. Each image size has groups of its own."""
    hardware, rows = main_hardware(entries), []
    mixed = len({entry.cell.image_size for entry in entries}) > 1

    def names(cell: Cell) -> list[str]:
        return [cell.sequence] if by_sequence else [group + f", {cell.image_size}" * mixed for group in cell.groups]

    members = [(name, entry) for entry in entries for name in names(entry.cell)]
    for group, pairs in gather(members, lambda pair: pair[0]).items():
        for same in gather((entry for _, entry in pairs), lambda e: (e.cell.variant, repr(e.cell.grid))).values():
            row = Row(group, same[0].cell.variant, same[0].cell.grid, same)
            row.elsewhere = any(entry.hardware != hardware for entry in row.successes)
            means = {key: _mean(same, key) for key, column in COLUMNS.items() if not (column.timed and row.elsewhere)}
            row.means = {key: mean for key, mean in means.items() if mean}
            rows.append(row)
    comparable = [row for row in rows if not {RGBD, KEYFRAMES_ONLY} & set(row.marks)]
    for rivals in gather(comparable, lambda row: (row.group, repr(row.grid))).values():
        if len(rivals) > 1:
            _rank(rivals)
    return rows


def _mean(entries: list[Entry], key: str) -> Mean | None:
    """Over seeds, then over sequences, so that each sequence counts once."""
    having = gather((entry for entry in entries if key in entry.figures), lambda entry: entry.cell.sequence)
    values = [[entry.figures[key] for entry in seeds] for seeds in having.values()]
    if not values:
        return None
    variances = [variance(seeds) for seeds in values if len(seeds) > 1]
    return Mean(fmean(map(fmean, values)), sqrt(fmean(variances)) if variances else None, sum(map(len, values)))


def _rank(rivals: list[Row]) -> None:
    """By successes first, so that failing on a hard sequence never pays; then by ATE."""
    sequences = {entry.cell.sequence for row in rivals for entry in row.entries}

    def success(row: Row) -> float:
        """A sequence that a rival ran and this row did not counts against it too."""
        runs = gather(row.entries, lambda entry: entry.cell.sequence).values()
        return round(sum(fmean(not entry.failure for entry in seeds) for seeds in runs) / len(sequences), 9)

    keys = [(-success(row), row.means["ate_m"].value if "ate_m" in row.means else inf) for row in rivals]
    for row, key in zip(rivals, keys, strict=True):
        row.rank = 1 + sum(other < key for other in keys) if row.successes else None
    leaders = [row for row, key in zip(rivals, keys, strict=True) if key[0] == min(keys)[0]]
    for name, column in COLUMNS.items():
        whole = [row for row in leaders if name in row.means and row.means[name].runs == len(row.successes)]
        if column.best and whole:
            best = (min if column.best == "low" else max)(row.means[name].value for row in whole)
            for row in whole:
                if column.format(row.means[name].value) == column.format(best):
                    row.best.add(name)
