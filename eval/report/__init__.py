"""`cubesplat report`: tables, plots and a page, from the manifests and the small files of stored runs alone."""

from pathlib import Path

from pydantic import BaseModel

from cubesplat.errors import CubeSplatError
from cubesplat.files import write_json
from eval.manifest import read_manifests
from eval.scores import code_hash, digest
from eval.sheets import make_tables

PAGE, LEDGER = "report.html", "report.json"
_SOURCES = (
    "eval/report/*.py",
    "eval/report/page.html",
    "eval/report/published/*.csv",
    "eval/aligned.py",
    "eval/columns.py",
    "eval/means.py",
    "eval/pictures.py",
    "eval/sheets.py",
)


class _Built(BaseModel):
    """What one table's files were made from."""

    inputs: str
    files: list[str]
    captions: dict[str, str]  # by the PNG file of each plot


class _Ledger(BaseModel):
    tables: dict[str, _Built] = {}


def build_report(results: Path, force: bool = False) -> Path:
    """Write the report into `results`, and return its page. Unless forced, only tables that changed are redone."""
    tables = make_tables(results, read_manifests(results))
    if not tables:
        raise CubeSplatError(
            f"{results} holds no experiment: give the --out of 'cubesplat bench' or 'cubesplat ablate'"
        )
    earlier = _read_ledger(results / LEDGER)
    inputs = {
        table.name: digest(code_hash(*_SOURCES), table.title, table.description, repr((table.lpips, table.entries)))
        for table in tables
    }
    kept = {
        name: built
        for name, built in earlier.items()
        if not force and built.inputs == inputs.get(name) and all((results / file).exists() for file in built.files)
    }
    if (
        kept == earlier
        and kept.keys() == inputs.keys()
        and (results / PAGE).exists()
        and (results / "runs.csv").exists()
    ):
        return results / PAGE

    from eval.report.page import write_page
    from eval.report.plots import write_plots
    from eval.report.spreadsheets import write_runs, write_table
    from eval.report.typesetting import write_documents

    now = {}
    for table in tables:
        if table.name in kept:
            now[table.name] = kept[table.name]
            continue
        captions, pictures = write_plots(results, table)
        files = [write_table(results, table), *write_documents(results, table, captions), *pictures]
        now[table.name] = _Built(inputs=inputs[table.name], files=files, captions=captions)
    write_runs(results / "runs.csv", tables)
    write_page(results / PAGE, tables, {name: built.captions for name, built in now.items()})
    _remove(results, _files(earlier) - _files(now))
    write_json(results / LEDGER, _Ledger(tables=now).model_dump())
    return results / PAGE


def _read_ledger(path: Path) -> dict[str, _Built]:
    try:
        return _Ledger.model_validate_json(path.read_bytes()).tables
    except (FileNotFoundError, ValueError):
        return {}


def _files(tables: dict[str, _Built]) -> set[str]:
    return {file for built in tables.values() for file in built.files}


def _remove(results: Path, files: set[str]) -> None:
    """What an earlier report made and this one does not, or it would pass for a current result."""
    for file in files:
        if (results / file).resolve().is_relative_to(results.resolve()):
            (results / file).unlink(missing_ok=True)
