"""From an experiment to its cells, and to the runs behind them. Cells that ask for the same work share a run."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from baselines import METHODS, find_method
from blender_scenes import SCENES
from cubesplat.errors import CubeSplatError
from cubesplat.files import remembered_sha256
from cubesplat.runs.method import Method
from cubesplat.sequences.folders import RECORD
from cubesplat.sequences.sequence import Sequence, open_sequence
from cubesplat.sequences.truth import open_truth
from cubesplat.settings import Settings
from eval.datasets import Dataset
from eval.experiment import MAX_JOBS, Experiment, Variant
from eval.manifest import Cell, identity
from synpano.options import resolve
from synpano.record import read_record

RUNS = "runs"


class Row(NamedTuple):
    """A variant with one method, at one point of its grid."""

    title: str
    method: Method
    settings: dict[str, Any]  # as written
    config: Settings
    grid: dict[str, Any]


@dataclass(frozen=True)
class Column:
    """A sequence of the table. In a dry run it may be still to render, and then `sequence` is None."""

    dataset: Dataset
    sequence: Sequence | None

    @cached_property
    def name(self) -> str:
        return self.dataset.name(self.sequence.name if self.sequence else self.dataset.path.name)

    @cached_property
    def extent(self) -> tuple[int, int]:
        """Its frames, and the side of the faces that suit it."""
        if self.sequence:
            return len(self.sequence), self.sequence.camera.face_size
        assert self.dataset.render
        settings, options = resolve(**self.dataset.render.options), self.dataset.options
        chosen = range(settings.frames)[options.get("start") : options.get("stop") : options.get("stride")]
        return len(chosen), min(settings.width // 4, 512)

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Its part of a cell."""
        source, dataset, indoor, scene = self.dataset.source, None, None, None
        if self.sequence:
            truth, record = open_truth(self.sequence), read_record(self.sequence.source / RECORD)
            dataset, indoor = truth.dataset, truth.indoor
            scene = record["scene"] if record and record["scene"] in SCENES else None
        dataset, indoor = source.dataset or dataset, indoor if source.indoor is None else source.indoor
        place = {None: "", True: " indoors", False: " outdoors"}[indoor]
        return {
            "sequence": self.name,
            "sequence_hash": self.sequence.content_hash if self.sequence else "",
            "image_size": f"{self.sequence.camera.width}×{self.sequence.camera.height}" if self.sequence else "",
            "scene": scene,
            "dataset": dataset,
            "indoor": indoor,
            "groups": source.groups or [f"{dataset or 'Other'}{place}"],
        }


class Run(NamedTuple):
    row: Row
    column: Column
    changes: dict[str, Any]  # from the method's defaults


class Matrix:
    def __init__(self) -> None:
        self.runs: dict[str, Run] = {}  # by folder
        self.cells: dict[str, list[Cell]] = {}  # by experiment
        self._columns: dict[str, Column] = {}
        self._opened: dict[str, Sequence] = {}

    def add(self, experiment: Experiment, rows: list[Row], datasets: list[Dataset], seeds: int) -> None:
        cells: dict[tuple, Cell] = {}
        for column in map(self._column, datasets):
            for row in rows:
                for offset in range(seeds):
                    cell = self._cell(row, column, offset)
                    other = cells.setdefault(identity(cell), cell)
                    if other.run != cell.run:
                        raise CubeSplatError(f"two variants are called '{cell.variant}': give each its own name")
                    other.groups = list(dict.fromkeys(other.groups + cell.groups))
        self.cells[experiment.name] = list(cells.values())

    def _column(self, dataset: Dataset) -> Column:
        key = repr((dataset.path.resolve(), sorted(dataset.options.items())))
        if key not in self._opened and (not dataset.render or dataset.render.is_finished()):
            self._opened[key] = open_sequence(dataset.path, **dataset.options)
        column = Column(dataset, self._opened.get(key))
        other = self._columns.setdefault(column.name, column)
        if other.facts["sequence_hash"] != column.facts["sequence_hash"]:
            raise CubeSplatError(
                f"{other.dataset.path} and {dataset.path} would share one name in the table, '{column.name}': "
                "rename one, or name it in an experiment file"
            )
        return column

    def _cell(self, row: Row, column: Column, offset: int) -> Cell:
        defaults, config = row.method.defaults, row.config
        changes = config.model_dump() | {"seed": config.seed + offset}
        if defaults.face_size is None and config.face_size == column.extent[1]:
            del changes["face_size"]
        changes = {key: value for key, value in sorted(changes.items()) if value != getattr(defaults, key)}
        shown = {key: remembered_sha256(value)[:12] for key, value in changes.items() if isinstance(value, Path)}
        name = ",".join([row.method.name, *(f"{key}={value}" for key, value in (changes | shown).items())])
        folder = f"{RUNS}/{_folder_name(column.name)}/{_folder_name(name)}"
        if self.runs.setdefault(folder, Run(row, column, changes)).row.method.address != row.method.address:
            raise CubeSplatError(f"two methods are called '{row.method.name}': give each its own name")
        return Cell(
            variant=row.title,
            method=row.method.name,
            label=row.method.label,
            settings=row.settings,
            grid=row.grid | column.dataset.grid,
            seed=config.seed + offset,
            run=folder,
            **column.facts,
        )


def rows_of(experiment: Experiment, methods: list[str]) -> list[Row]:
    """`methods` stand in for a variant's "all", and leave out the variants of any other method."""
    chosen = [find_method(each) for name in methods for each in (METHODS if name == "all" else [name])]
    rows = []
    for variant in experiment.variants:
        own = _own_method(experiment, variant)
        if own and "all" not in methods and own.name not in [method.name for method in chosen]:
            continue
        for method, point in product([own] if own else chosen, variant.points()):
            config = method.defaults.updated(settings := variant.settings | point)
            files = {key: experiment.file.absolute().parent / path for key, path in config if isinstance(path, Path)}
            rows.append(Row(variant.title(method.label), method, settings, config.updated(files), point))
    return rows


def check_size(rows: list[Row], datasets: list[Dataset], seeds: int) -> None:
    if (cells := len(rows) * len(datasets) * seeds) > MAX_JOBS:
        raise CubeSplatError(f"the table would have {cells:,} cells: keep to {MAX_JOBS:,} a command")


def defines(experiment: Experiment, cell: Cell) -> bool:
    """Whether the file, as it is now, still has the variant of this stored cell."""
    for variant in experiment.variants:
        settings = [variant.settings | point for point in variant.points()]
        if variant.title(cell.label) == cell.variant and cell.settings in settings:
            own = _own_method(experiment, variant)
            return own is None or own.name == cell.method
    return False


def _own_method(experiment: Experiment, variant: Variant) -> Method | None:
    if variant.method.lower().endswith(".toml"):
        return find_method(experiment.file.parent / variant.method)
    return None if variant.method == "all" else find_method(variant.method)


def _folder_name(name: str) -> str:
    """The name itself where any file system takes it."""
    safe = re.sub(r"^\.|[^\w.,=+ -]", "_", name).encode(errors="replace")[:120].decode(errors="ignore")
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"
