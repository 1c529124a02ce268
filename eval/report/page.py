"""The page: every table, plot and run in one HTML file that needs nothing beside it."""

import base64
import io
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from cubesplat.files import write_text
from eval.columns import COLUMNS
from eval.report.panels import PUBLISHED, make_panels
from eval.report.paper import CAVEAT, FIGURES, read_published
from eval.sheets import Table, row_name, table_notes


def write_page(path: Path, tables: list[Table], captions: dict[str, dict[str, str]]) -> None:
    """`captions` has each table's plots, by their files beside `path`."""
    loader = FileSystemLoader(Path(__file__).parent)
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    sections = [_section(path.parent, table, captions[table.name]) for table in tables]
    page = jinja.get_template("page.html").render(
        sections=sections, columns=COLUMNS, caveat=CAVEAT, prefix=PUBLISHED, row_name=row_name
    )
    write_text(path, page + "\n")


def _section(results: Path, table: Table, captions: dict[str, str]) -> dict[str, Any]:
    return {
        "table": table,
        "panels": make_panels(table),
        "notes": table_notes(table),
        "plots": [(_embedded(results / file), caption) for file, caption in captions.items()],
        "figures": [key for key in COLUMNS if any(key in entry.figures for entry in table.entries)],
        "paper": read_published(table.number) if table.number and table.number in FIGURES else [],
    }


def _embedded(png: Path) -> str:
    encoded = io.BytesIO()
    with Image.open(png) as picture:
        picture.save(encoded, "WEBP", lossless=picture.mode == "P", quality=85, method=2)
    return "data:image/webp;base64," + base64.b64encode(encoded.getvalue()).decode()
