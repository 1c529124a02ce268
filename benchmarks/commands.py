"""What the command line and the Python API add to the work that they do."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.subject import Subject
from benchmarks.table import Row
from benchmarks.timing import cubesplat, once, timed
from cubesplat import Slam
from cubesplat.exports.formats import export_run
from cubesplat.runs.record import Record, read_record
from cubesplat.sequences.sequence import Sequence
from eval.protocol import evaluate
from eval.scores import HOLD_OUT


def _from_python(sequence: Sequence, out: Path) -> Record:
    slam = Slam(sequence.camera, device="cpu")
    for index in range(len(sequence)):
        slam.process(sequence.read(index))
    slam.finish()
    return slam.save(out, sequence)


def commands(subject: Subject) -> Iterator[Row]:
    sequence, stored, notes = subject.first(subject.few), subject.stored, f"the first {subject.few} frames"
    with TemporaryDirectory() as name:
        folder, own = Path(name), "the method's own time"
        options = "--stop", subject.few, "--hold-out", HOLD_OUT, "--device", "cpu"
        seconds = once(cubesplat, "run", sequence.source, *options, "--out", folder / "run")
        yield Row("`cubesplat run`", seconds, own, read_record(folder / "run").seconds, notes)
        seconds, record = timed(lambda: _from_python(sequence, folder / "python"))
        yield Row("`Slam`: read, `process`, `finish`, `save`", seconds, own, record.seconds, notes)

        same, scored = "the same call, once loaded", (stored.folder, subject.sequence)
        yield Row(
            "`cubesplat eval`", once(cubesplat, "eval", stored.folder, sequence.source), same, once(evaluate, *scored)
        )
        video = "--format", "flythrough", "--seconds", 0.2, "--device", "cpu"
        seconds = once(cubesplat, "export", stored.folder, *video, "--out", folder / "first")
        loaded = once(export_run, stored.folder, folder / "second", "flythrough", seconds=0.2)
        yield Row("`cubesplat export`", seconds, same, loaded, "a fly-through of 0.2 s")
