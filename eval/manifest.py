"""The stored record of one experiment: which run, or which failure, stands behind each cell of its table."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from cubesplat.errors import CubeSplatError
from cubesplat.files import check_format_version, write_json

FORMAT_VERSION = 1
FOLDER = "manifests"


class Cell(BaseModel):
    """One variant, at one point of its grid, on one sequence, with one seed."""

    variant: str  # the row's name; the method's label unless the experiment gives one
    method: str
    label: str  # the method's
    settings: dict[str, Any] = {}  # what the experiment sets, the variant's grid values included
    grid: dict[str, Any] = {}  # this cell's values from the variant's grid and from the sequence's
    sequence: str  # within one results folder, a name stands for one content
    sequence_hash: str
    image_size: str  # such as "960×480". No mean covers two
    scene: str | None = None  # of a generated sequence
    dataset: str | None = None
    indoor: bool | None = None
    groups: list[str]  # the means that it counts in, such as "SynPano indoors"
    seed: int = 0
    run: str  # the run's folder, relative to the results folder. Several cells may share one
    failure: str | None = None  # when set, the folder may hold no run, and none of its figures count
    hardware: str = ""


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    name: str
    title: str
    description: str = ""
    table: int | None = None  # the paper's table that the cells belong to. Several experiments may feed one
    lpips: bool = True  # whether its table shows LPIPS
    cells: list[Cell] = []  # variants and sequences first appear in the order in which to show them


def identity(cell: Cell) -> tuple:
    """Its place in its table."""
    return cell.variant, tuple(sorted(cell.grid.items())), cell.sequence, cell.seed


def write_manifest(results: Path, manifest: Manifest) -> None:
    write_json(results / FOLDER / f"{manifest.name}.json", manifest.model_dump())


def read_manifests(results: Path) -> list[Manifest]:
    """Every experiment stored under `results`, in the order of their names."""
    return [_read(path) for path in sorted((results / FOLDER).glob("[!.]*.json"))]


def _read(path: Path) -> Manifest:
    try:
        manifest = Manifest.model_validate_json(path.read_bytes())
    except ValueError:
        raise CubeSplatError(f"{path} is damaged: delete it, and run its experiment again to reuse the runs") from None
    check_format_version(path, manifest.format_version, FORMAT_VERSION)
    return manifest
