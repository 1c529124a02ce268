"""The manifests of a results folder, kept true while jobs end: new cells join the earlier ones, and never mix with
other data under one name or with other hardware."""

from pathlib import Path

from cubesplat.errors import CubeSplatError
from eval.experiment import Experiment
from eval.manifest import Cell, Manifest, read_manifests, write_manifest
from eval.matrix import Matrix, defines, identity

UNFINISHED = "not finished: run the same command again"


class Ledger:
    def __init__(
        self, out: Path, experiments: list[Experiment], matrix: Matrix, hardware: str, overwrite: bool
    ) -> None:
        """Nothing is written until `record`."""
        self._out, self._hardware = out, hardware
        self._hashes = {cell.sequence: cell.sequence_hash for cells in matrix.cells.values() for cell in cells}
        self.manifests = {manifest.name: manifest for manifest in read_manifests(out)}
        self._written = {name: manifest.model_dump() for name, manifest in self.manifests.items()}
        for manifest in self.manifests.values():
            if not overwrite and (conflict := next(filter(None, map(self._conflict, manifest.cells)), None)):
                raise CubeSplatError(f"{out} holds {conflict}: choose another --out, or drop them with --overwrite")
            manifest.cells = [cell for cell in manifest.cells if not self._conflict(cell)]
        for experiment in experiments:
            self._join(experiment, matrix.cells[experiment.name])

    def record(self, failures: dict[str, str | None]) -> None:
        """Store how these runs stand, in every table that shows them."""
        for name, manifest in self.manifests.items():
            for cell in manifest.cells:
                cell.failure = failures.get(cell.run, cell.failure)
            if (content := manifest.model_dump()) != self._written.get(name):
                write_manifest(self._out, manifest)
                self._written[name] = content

    def _conflict(self, cell: Cell) -> str | None:
        if self._hashes.get(cell.sequence) not in (None, "", cell.sequence_hash):
            return f"runs on other frames under the name '{cell.sequence}'"
        if cell.hardware != self._hardware:
            return f"runs that were timed on {cell.hardware}, not {self._hardware}"
        return None

    def _join(self, experiment: Experiment, cells: list[Cell]) -> None:
        earlier = self.manifests[experiment.name].cells if experiment.name in self.manifests else []
        merged = {identity(cell): cell for cell in earlier if defines(experiment, cell)}
        merged |= {identity(cell): cell.model_copy(update={"hardware": self._hardware}) for cell in cells}
        self.manifests[experiment.name] = Manifest(
            name=experiment.name,
            title=experiment.title or experiment.name,
            description=experiment.description,
            table=experiment.table,
            cells=list(merged.values()),
        )
