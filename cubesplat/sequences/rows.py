"""Rows of the text tables that sequences are made of, as people and spreadsheets save them."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from cubesplat.errors import CubeSplatError
from cubesplat.sequences.images import SUFFIXES

MAX_BYTES = 256 * 2**20
_BETWEEN = r"\s*[,;|]\s*|\s+"
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_STARTS_WITH_NUMBER = re.compile(r"[-+−]?(\.?\d|(nan|inf)\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    text: str

    def error(self, problem: str) -> CubeSplatError:
        return CubeSplatError(f"{self.path}, line {self.line}: {problem}")

    def fields(self, at_most: int = 0) -> list[str]:
        """Split into fields; with `at_most`, the last field takes the rest of the row."""
        text = self.text
        if re.match(r"[^\s;]*\s*;", text):  # between semicolons a comma can only be a decimal mark
            text = re.sub(r"(?<=\d),(?=\d)", ".", text, count=max(at_most - 1, 0))
        return [field.strip("\"'") for field in re.split(_BETWEEN, text, maxsplit=max(at_most - 1, 0))]

    def number(self, field: str) -> float:
        try:
            value = float(field.replace("−", "-"))
        except ValueError:
            raise self.error(f"'{field}' is not a number: mend or delete the row") from None
        if not math.isfinite(value):
            raise self.error(f"'{field}' is not a finite number: mend or delete the row")
        return value

    def numbers(self, columns: str) -> list[float]:
        fields, expected = self.fields(), len(columns.split())
        if len(fields) != expected:
            raise self.error(f"found {len(fields)} values, not the {expected} of '{columns}' (write decimals as 1.5)")
        return [self.number(field) for field in fields]


def read_rows(path: Path, columns: str) -> list[Row]:
    """The data rows: no comments, blank rows, or title lines above the first number."""
    if path.stat().st_size > MAX_BYTES:
        raise CubeSplatError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB for a text file: split it")
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise CubeSplatError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    rows: list[Row] = []
    for number, line in enumerate(lines, 1):
        row = Row(path, number, line.strip().strip(",;|\t "))
        text = row.text.lstrip("\"'")
        is_comment = text.startswith("#") and not _SPREADSHEET_ERROR.match(text)
        if not rows and (is_comment or not _looks_like_data(text, len(columns.split()))):
            _check_header(row, columns.split())
        elif text and not is_comment:
            rows.append(row)
    return rows


def _looks_like_data(text: str, columns: int) -> bool:
    """A first row with a damaged timestamp must be reported, not skipped as a title."""
    numbers = [bool(_STARTS_WITH_NUMBER.match(field)) for field in re.split(_BETWEEN, text)]
    return numbers[0] or sum(numbers) >= max(columns - 1, 4) or text.strip("\"'").lower().endswith(SUFFIXES)


def _check_header(row: Row, columns: list[str]) -> None:
    """A header that names our columns in another order would otherwise be misread in silence."""
    words = re.findall(r"\w+", row.text.lower())
    named = [word for word in words if word in columns]
    if len(set(named)) == len(named) > 0.7 * len(words) and named != sorted(named, key=columns.index):
        raise row.error(f"the columns are in another order: they must be '{' '.join(columns)}'")
