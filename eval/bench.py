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
from eval.job import Need, Task, assess
from eval.ledger import UNFINISHED, Ledger
from eval.lpips import add_lpips
from eval.matrix import Matrix, Row, Run, check_size, rows_of
from eval.report import build_report
from eval.scores import HOLD_OUT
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
        self._ledger(matrix, machine)
        needs: dict[str, Need] = {
            folder: self._task(folder, run, machine)[0].need if run.column.sequence else "run"
            for folder, run in matrix.runs.items()
        }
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
                if self._options.lpips:
                    self._add_lpips(matrix, failures, progress)
                page = build_report(out)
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
        experiments = [experiment for experiment, *_ in self._tables]
        return Ledger(self._options.out, experiments, matrix, machine.hardware, self._options.overwrite)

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
        planned = [self._task(folder, run, machine) for folder, run in matrix.runs.items()]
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
        scored = [
            (self._options.out / folder, run.column.sequence)
            for folder, run in matrix.runs.items()
            if run.column.sequence and not failures[folder]
        ]
        if why_not := add_lpips(scored, progress("LPIPS")):
            self._on_note(f"No LPIPS: {why_not}")
