"""Rows of the text tables that sequences are made of, as people and spreadsheets save them."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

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

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}"

    def error(self, problem: str) -> CubeSplatError:
        return CubeSplatError(f"{self.place}: {problem}")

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

    def numbers(self, columns: str, words: tuple[str, ...] = ()) -> list[float]:
        """One for each of the `columns`, but for those that hold `words`."""
        fields, names = self.fields(), columns.split()
        if len(fields) != len(names):
            raise self.error(f"found {len(fields)} values, not the {len(names)} of '{columns}' (write decimals as 1.5)")
        return [self.number(field) for field, name in zip(fields, names, strict=True) if name not in words]


@dataclass(frozen=True)
class Table:
    path: Path
    titles: list[Row]  # the lines above the data
    rows: list[Row]

    @property
    def header(self) -> str:
        return " ".join(title.text for title in self.titles)

    def check_header(self, columns: str) -> None:
        """A header that names our columns in another order would otherwise be misread in silence."""
        names = columns.split()
        for title in self.titles:
            words = re.findall(r"\w+", re.sub(r"\[.*?\]", "", title.text.lower()))  # without its units
            named = [word for word in words if word in names]
            enough = len(set(named)) == len(named) > min(0.7 * len(words), 3)
            if enough and named != sorted(named, key=names.index):
                raise title.error(f"the columns are in another order: they must be '{columns}'")

    def numbers(self, columns: str, words: tuple[str, ...] = ()) -> np.ndarray:
        self.check_header(columns)
        return np.array([row.numbers(columns, words) for row in self.rows])


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise CubeSplatError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB for a text file: split it")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise CubeSplatError(f"{path} is not UTF-8 text: save it as UTF-8") from None


def read_rows(path: Path, columns: str) -> list[Row]:
    """The data rows: no comments, blank rows, or title lines above the first number."""
    table = read_table(path, columns)
    table.check_header(columns)
    return table.rows


def read_table(path: Path, columns: str) -> Table:
    """For a file whose form is not known yet. It has at least as many columns as `columns` names."""
    table = Table(path, [], [])
    for number, line in enumerate(read_text(path).splitlines(), 1):
        row = Row(path, number, line.strip().strip(",;|\t "))
        text = row.text.lstrip("\"'")
        is_comment = text.startswith("#") and not _SPREADSHEET_ERROR.match(text)
        if not table.rows and (is_comment or not _looks_like_data(text, len(columns.split()))):
            table.titles.append(row)
        elif text and not is_comment:
            table.rows.append(row)
    return table


def _looks_like_data(text: str, columns: int) -> bool:
    """A first row with a damaged timestamp must be reported, not skipped as a title."""
    numbers = [bool(_STARTS_WITH_NUMBER.match(field)) for field in re.split(_BETWEEN, text)]
    return numbers[0] or sum(numbers) >= max(columns - 1, 4) or text.strip("\"'").lower().endswith(SUFFIXES)
