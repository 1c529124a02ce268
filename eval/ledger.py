"""The manifests of a results folder, kept true while jobs end: new cells join the earlier ones, and never mix with
other data under one name or with other hardware."""

from pathlib import Path
from typing import Literal

from cubesplat.errors import CubeSplatError
from eval.experiment import Experiment
from eval.manifest import Cell, Manifest, identity, read_manifests, write_manifest
from eval.matrix import Matrix, defines

UNFINISHED = "not finished: run the same command again"
OUTDATED = "its sequence's frames have changed: run its experiment again"

OnConflict = Literal["refuse", "replace", "drop"]


class Ledger:
    def __init__(
        self, out: Path, experiments: list[Experiment], matrix: Matrix, hardware: str, on_conflict: OnConflict
    ) -> None:
        """Nothing is written until `record`."""
        self._out, self._hardware = out, hardware
        self._fresh = {cell.sequence: cell for cells in matrix.cells.values() for cell in cells if cell.sequence_hash}
        self.manifests = {manifest.name: manifest for manifest in read_manifests(out)}
        self._written = {name: manifest.model_dump() for name, manifest in self.manifests.items()}
        if on_conflict != "drop":
            self._refuse_conflicts(on_conflict == "replace")
        for experiment in experiments:  # first, so that a replaced cell keeps its place in its table
            self._join(experiment, matrix.cells[experiment.name])
        for manifest in self.manifests.values():
            if on_conflict == "drop":
                manifest.cells = [c for c in manifest.cells if c.hardware == hardware and not self._has_changed(c)]
            for cell in filter(self._has_changed, manifest.cells):
                fresh = self._fresh[cell.sequence]
                cell.sequence_hash, cell.image_size, cell.failure = fresh.sequence_hash, fresh.image_size, OUTDATED

    def record(self, failures: dict[str, str | None]) -> None:
        """Store how these runs stand, in every table that shows them."""
        for name, manifest in self.manifests.items():
            for cell in manifest.cells:
                cell.failure = failures.get(cell.run, cell.failure)
            if (content := manifest.model_dump()) != self._written.get(name):
                write_manifest(self._out, manifest)
                self._written[name] = content

    def outdated(self) -> list[str]:
        """The experiments that have cells of replaced frames."""
        return [name for name, stored in self.manifests.items() if any(c.failure == OUTDATED for c in stored.cells)]

    def _has_changed(self, cell: Cell) -> bool:
        return self._fresh.get(cell.sequence, cell).sequence_hash != cell.sequence_hash

    def _refuse_conflicts(self, may_replace: bool) -> None:
        cells = [cell for manifest in self.manifests.values() for cell in manifest.cells]
        if other := next((cell.hardware for cell in cells if cell.hardware != self._hardware), None):
            raise CubeSplatError(
                f"{self._out} holds runs that were timed on {other}, not {self._hardware}: "
                "choose another --out, or drop them all with --overwrite"
            )
        if not may_replace and (changed := dict.fromkeys(cell.sequence for cell in cells if self._has_changed(cell))):
            raise CubeSplatError(
                f"{self._out} holds runs on other frames under the name {', '.join(map(repr, changed))}: "
                "choose another --out, or add --replace to do those again"
            )

    def _join(self, experiment: Experiment, cells: list[Cell]) -> None:
        earlier = self.manifests[experiment.name].cells if experiment.name in self.manifests else []
        merged = {identity(cell): cell for cell in earlier if defines(experiment, cell)}
        merged |= {identity(cell): cell.model_copy(update={"hardware": self._hardware}) for cell in cells}
        self.manifests[experiment.name] = Manifest(
            name=experiment.name,
            title=experiment.title or experiment.name,
            description=experiment.description,
            table=experiment.table,
            lpips=experiment.lpips,
            cells=list(merged.values()),
        )
