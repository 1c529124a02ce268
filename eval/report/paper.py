"""The figures that the Cube-Splat paper publishes, and which of our rows each belongs beside."""

import csv
from functools import cache
from pathlib import Path

from eval.means import RGBD, Row

CAVEAT = (
    "Published figures are the Cube-Splat paper's: the authors' code on other scenes and hardware (an RTX 4070 Ti "
    "SUPER), with keyframe ATE, other test views and AlexNet LPIPS. They are context, and were not measured here."
)
# By our column's key, the paper's.
_QUALITY = {"ate_m": "ate_m", "psnr_db": "psnr_db", "ssim": "ssim", "lpips": "lpips"}
FIGURES = {
    1: _QUALITY,
    2: _QUALITY,
    3: {"ate_m": "ate_m"},
    4: {
        "fps": "fps",
        "ms_per_iteration": "ms_per_iteration",
        "iterations_per_frame": "tracking_iterations",
        "seconds_per_frame": "seconds_per_frame",
    },
}


@cache
def read_published(number: int) -> list[dict[str, str]]:
    with (Path(__file__).parent / "published" / f"table{number}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def published(number: int | None, row: Row) -> dict[str, str]:
    """The paper's figures for a row of our table `number`, as it prints them. Empty if it has no such row."""
    if number not in FIGURES or RGBD in row.marks:
        return {}
    assert number
    for line in read_published(number):
        if _matches(number, line, row):
            return {ours: line[theirs] or "failed" for ours, theirs in FIGURES[number].items()}
    return {}


def _matches(number: int, line: dict[str, str], row: Row) -> bool:
    cell = row.entries[0].cell
    if number == 1:
        dataset = "SynPano" if cell.scene else (cell.dataset or "").split(" (")[0]
        sides = {entry.cell.indoor for entry in row.entries}
        side = "indoor" if sides == {True} else "outdoor" if sides == {False} else "either"
        return (
            line["dataset"] in (dataset, f"{dataset} {side}") and line["method"].lower() == cell.method and not row.grid
        )
    if number == 3:
        iterations = {"tracking_iterations": int(line["iterations"])}
        return (
            line["scene"] == (cell.scene or cell.sequence) and line["method"] == row.variant and row.grid == iterations
        )
    if number == 2 and any(entry.cell.indoor is False for entry in row.entries):  # its last row is Table 1's indoor one
        return False
    return line["configuration"] == row.variant and not row.grid
