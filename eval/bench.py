"""The benchmark: render what is missing, do the jobs that are missing or stale, and rebuild the report."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from cubesplat.errors import CubeSplatError
from cubesplat.files import sole_writer
from cubesplat.runs.job import Job
from eval.cores import own_cores
from eval.datasets import Dataset, Wanted, gather
from eval.experiment import Experiment
from eval.forecast import forecast
from eval.fork_server import Request
from eval.job import Need, Task, assess, lacks_map
from eval.ledger import UNFINISHED, Ledger, OnConflict
from eval.lpips import add_lpips, lacks_lpips
from eval.matrix import Matrix, Row, Run, check_size, rows_of
from eval.pictures import lacking_pictures
from eval.report import build_report
from eval.scores import HOLD_OUT
from eval.sheets import make_tables
from eval.workers import Machine, OnNote, Progress, Workers


@dataclass(frozen=True)
class Options:
    out: Path
    methods: list[str]
    seeds: int = 1
    device: str = "auto"
    timeout: float | None = None  # seconds for a job. None: a minute a frame, and at least ten minutes
    lpips: bool = True
    retry: bool = False
    replace: bool = False
    overwrite: bool = False


class Result(NamedTuple):
    names: list[str]  # of the experiments that had something to run
    failures: dict[str, str | None]  # by the folder of each of this command's runs
    page: Path


class Bench:
    def __init__(self, experiments: list[Experiment], wanted: Wanted, options: Options, on_note: OnNote) -> None:
        """Checks the experiments and finds their sequences. It writes nothing."""
        self._options, self._on_note = options, on_note
        self._tables: list[tuple[Experiment, list[Row], list[Dataset]]] = []
        for experiment in experiments:
            if rows := rows_of(experiment, options.methods):
                datasets = gather(experiment, wanted, on_note)
                check_size(rows, datasets, options.seeds)
                self._tables.append((experiment, rows, datasets))
        if not self._tables:
            raise CubeSplatError("no variant of the experiment uses any of these methods: change or drop --methods")
        renders = {each.path: each.render for *_, datasets in self._tables for each in datasets if each.render}
        self._renders = [render for render in renders.values() if not render.is_finished()]

    def dry_run(self, workers: Workers) -> str:
        machine, matrix = self._machine(workers), self._matrix()
        needs: dict[str, Need] = dict.fromkeys(matrix.runs, "run")
        needs |= {task.name: task.need for task, _ in self._plan(matrix, machine, self._ledger(matrix, machine))}
        return forecast(self._options.out, self._renders, matrix, needs)

    def run(self, workers: Workers, progress: Progress) -> Result:
        out, machine = self._options.out, self._machine(workers)
        if self._renders:
            self._ledger(self._matrix(), machine)  # what would be refused is refused before the long wait
            self._render(workers)
        matrix = self._matrix()
        with sole_writer(out):
            ledger = self._ledger(matrix, machine)
            failures = self._do_jobs(matrix, machine, ledger, workers)
            with own_cores(self._on_note):
                self._add_lpips(matrix, failures, progress)
                page = build_report(out)
        if outdated := ledger.outdated():
            self._on_note(f"Run {', '.join(outdated)} again: until then, the cells of replaced frames count as failed.")
        return Result(list(matrix.cells), failures, page)

    def _machine(self, workers: Workers) -> Machine:
        machine = workers.machine(self._options.device)
        if machine.why_cpu:
            self._on_note(f"Using the CPU: {machine.why_cpu}.")
        return machine

    def _render(self, workers: Workers) -> None:
        try:
            workers.render(self._renders)
        except CubeSplatError as error:  # the options that it names are that command's, not the benchmark's
            raise CubeSplatError(f"'cubesplat synpano render' fails: {error}") from error

    def _matrix(self) -> Matrix:
        matrix = Matrix()
        for table in self._tables:
            matrix.add(*table, self._options.seeds)
        return matrix

    def _ledger(self, matrix: Matrix, machine: Machine) -> Ledger:
        options, experiments = self._options, [experiment for experiment, *_ in self._tables]
        on_conflict: OnConflict = "drop" if options.overwrite else "replace" if options.replace else "refuse"
        return Ledger(options.out, experiments, matrix, machine.hardware, on_conflict)

    def _wanting_lpips(self, matrix: Matrix) -> set[str]:
        names = [experiment.name for experiment, *_ in self._tables if experiment.lpips and self._options.lpips]
        return {cell.run for name in names for cell in matrix.cells[name]}

    def _plan(self, matrix: Matrix, machine: Machine, ledger: Ledger) -> list[tuple[Task, str | None]]:
        """A task for each run whose sequence is there. A stored run is made again if its map is needed and gone."""
        out, wanting_lpips, planned = self._options.out, self._wanting_lpips(matrix), []
        tables = make_tables(out, [manifest for manifest in ledger.manifests.values() if manifest.table == 1])
        unpictured = {folder for table in tables for folder in lacking_pictures(out, table)}

        def missing(task: Task, failure: str | None) -> str | None:
            if task.need == "run" or failure or not lacks_map(out / task.name):
                return None
            if task.need == "score":
                return "current scores"
            if task.name in wanting_lpips and lacks_lpips(out / task.name):
                return "LPIPS"
            return "its picture" if task.name in unpictured else None

        for folder, run in matrix.runs.items():
            if run.column.sequence:
                task, failure = self._task(folder, run, machine)
                if what := missing(task, failure):
                    self._on_note(f"{folder} lacks {what} and its map was not kept, so it must run again.")
                planned.append((task._replace(need="run") if what else task, failure))
        return planned

    def _task(self, folder: str, run: Run, machine: Machine) -> tuple[Task, str | None]:
        """With the stored failure of one that needs nothing."""
        options, sequence = self._options, run.column.sequence
        assert sequence
        request = Request(
            folder=options.out.absolute() / folder,
            working_folder=Path.cwd(),
            source=sequence.source.absolute(),
            options=sequence.options,
            method=run.row.method.address,
            settings=run.changes,
            device=machine.device,
            timeout=options.timeout or 60 * max(len(sequence), 10),
            work=Job(sequence, run.row.method, run.changes, HOLD_OUT, machine.device).work().model_dump(),
        )
        task = Task(folder, request, machine.hardware, "run")
        need, failure = (task.need, None) if options.overwrite else assess(task, sequence, options.retry)
        return task._replace(need=need), failure

    def _do_jobs(self, matrix: Matrix, machine: Machine, ledger: Ledger, workers: Workers) -> dict[str, str | None]:
        planned = self._plan(matrix, machine, ledger)
        failures = {task.name: failure if task.need == "nothing" else UNFINISHED for task, failure in planned}
        ledger.record(failures)
        tasks, numbers = [task for task, _ in planned if task.need != "nothing"], count(1)

        def on_done(task: Task, failure: str | None) -> None:
            failures[task.name] = failure
            ledger.record(failures)
            self._on_note(f"{next(numbers)}/{len(tasks)} {task.name}: {'failed' if failure else 'ok'}")

        workers.perform(sorted(tasks, key=lambda task: task.request.method), on_done)  # each method loads once
        return failures

    def _add_lpips(self, matrix: Matrix, failures: dict[str, str | None], progress: Progress) -> None:
        wanting = self._wanting_lpips(matrix)
        scored = [
            (self._options.out / folder, run.column.sequence)
            for folder, run in matrix.runs.items()
            if run.column.sequence and folder in wanting and not failures[folder]
        ]
        if why_not := add_lpips(scored, progress("LPIPS")):
            self._on_note(f"No LPIPS: {why_not}")
