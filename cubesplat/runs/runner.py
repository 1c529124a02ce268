"""The runner: the one way that any method runs on a sequence, into a run folder."""

from contextlib import suppress
from pathlib import Path

from cubesplat.errors import CubeSplatError
from cubesplat.files import find_drafts, sole_writer
from cubesplat.progress import OnFrame
from cubesplat.runs.checkpoint import Checkpoint
from cubesplat.runs.frames import Frames
from cubesplat.runs.job import Job
from cubesplat.runs.method import Observer, Program
from cubesplat.runs.online import Feeder, State
from cubesplat.runs.outcome import Outcome
from cubesplat.runs.record import CHECKPOINT, COMMAND_LOG, RUN_FILES, Record, Work, is_held_out, read_record
from cubesplat.runs.saving import Origin, holds_a_run, save_run
from cubesplat.runs.stopping import Stop
from cubesplat.runs.warmup import warm_up

__all__ = ["Job", "run"]


def run(
    job: Job,
    out: Path,
    overwrite: bool = False,
    on_frame: OnFrame = lambda done, total: None,
    observe: Observer | None = None,
    resume: bool = True,
) -> Record:
    """Run `job` into the folder `out`, unless it is done there already.

    A run that stops early keeps its work, and goes on from its checkpoint. Without `resume` it starts afresh, so that
    its time is of one sitting on one machine.
    """
    sequence, create = job.sequence, job.method.create
    work, config, frames = job.work(), job.config(), Frames(job)
    if out.resolve() == sequence.source.resolve():
        raise CubeSplatError(f"{out} is the sequence itself: choose another --out")

    def save(outcome: Outcome) -> Record:
        origin = Origin.of(sequence, out)
        return save_run(out, job.method.label, work, outcome, sequence.camera, sequence.timestamps, origin)

    with sole_writer(out):
        checkpoint, stop = Checkpoint(out, work), Stop()
        if not overwrite and (earlier := _earlier_run(out, work, checkpoint)) and earlier.status == "ok":
            return earlier
        for draft in find_drafts(out, (*RUN_FILES, CHECKPOINT)):
            draft.unlink()
        if not resume or checkpoint.is_of_other_work():
            checkpoint.remove()

        if isinstance(create, Program):
            held_out = [index for index in range(len(sequence)) if is_held_out(index, job.hold_out)]
            with stop.listening():
                with stop.breakable(at_once=True):  # a program has no work so far to keep
                    outcome = create.run(sequence, held_out, config, out / COMMAND_LOG, on_frame)
                return save(outcome)

        on_frame(0, len(sequence))  # the first warm-up on a machine compiles for minutes
        warm_up(job.method, config, job.device, sequence.camera)
        state = checkpoint.load() or State(create(sequence.camera, config, job.device))
        feeder = Feeder(job, frames, state, checkpoint, stop)
        with stop.listening():
            record = save(feeder.feed(on_frame, observe))
            if not feeder.interrupted:
                checkpoint.remove()
        return record


def _earlier_run(out: Path, work: Work, checkpoint: Checkpoint) -> Record | None:
    """The same work, if `out` holds it. Any other work there is an error."""
    if not checkpoint.is_of_other_work():
        if not holds_a_run(out):
            return None
        with suppress(CubeSplatError):
            if (record := read_record(out)).did(work):
                return record
    raise CubeSplatError(f"{out} holds a different run: choose another --out, or replace it with --overwrite")
