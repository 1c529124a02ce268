"""A timing beside its peer's or its floor's, and a Markdown table of them."""

from typing import NamedTuple


class Row(NamedTuple):
    what: str
    seconds: float | None  # None where the work failed, as a failure's time says nothing
    beside: str
    its_seconds: float | None
    notes: str = ""

    @property
    def ratio(self) -> str:
        if not self.seconds or not self.its_seconds:
            return ""
        ratio = self.seconds / self.its_seconds
        return f"{_figure(ratio)}× as long" if ratio >= 1 else f"{_figure(1 / ratio)}× as fast"


def _figure(value: float) -> str:
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "failed"
    return f"{_figure(seconds)} s" if seconds >= 1 else f"{_figure(1000 * seconds)} ms"


def markdown(rows: list[Row]) -> str:
    lines = [("What", "Time", "Peer or floor", "Its time", "Ratio", "Notes"), ("---",) * 6]
    for row in rows:
        lines.append((row.what, duration(row.seconds), row.beside, duration(row.its_seconds), row.ratio, row.notes))
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")
