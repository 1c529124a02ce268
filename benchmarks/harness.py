"""What `cubesplat bench` adds to the methods' own time, a rerun with nothing to do, and the report.

python -m benchmarks.harness --methods cube-splat --scenes all --size small

The arguments are those of `cubesplat bench`. Render the scenes first, or rendering counts as overhead.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.subject import Subject
from benchmarks.table import Row, duration, markdown
from benchmarks.timing import best, cubesplat, once, python
from cubesplat.methods import METHODS
from cubesplat.runs.record import RECORD, read_record
from eval.job import read_outcome

_EMPTY_PLOTS = """
import io, sys
from matplotlib.figure import Figure
for format in sys.argv[1:]:
    Figure().subplots().figure.savefig(io.BytesIO(), format=format)
"""


def overhead(*arguments: object) -> Iterator[Row]:
    with TemporaryDirectory() as out:
        command = ("bench", *arguments, "--no-lpips", "--out", out)
        whole, rerun, report = once(cubesplat, *command), once(cubesplat, *command), once(cubesplat, "report", out)
        runs = [path.parent for path in Path(out).glob(f"runs/*/*/{RECORD}")]
        own = sum(read_record(run).seconds for run in runs)
        processes = sum(outcome.seconds for outcome in map(read_outcome, runs) if outcome)
        plots = [path.suffix[1:] for path in Path(out).glob("plots/*") if path.suffix in (".png", ".pdf")]
    rest = {"forking and saving": processes - own, "loading and scoring": whole - processes - report, "report": report}
    notes = ", ".join(f"{name} {duration(seconds)}" for name, seconds in rest.items())
    yield Row(f"`cubesplat bench`, {len(runs)} runs", whole, "the methods' own time", own, notes)
    yield Row("The same with nothing to do", rerun, "a bare interpreter", best(python, ""))
    yield Row(
        "`cubesplat report`", report, f"Matplotlib saving {len(plots)} empty plots", once(python, _EMPTY_PLOTS, *plots)
    )


def harness(subject: Subject) -> Iterator[Row]:
    return overhead("--methods", ",".join(METHODS), "--data", subject.sequence.source, "--device", subject.device)


if __name__ == "__main__":
    print(markdown(list(overhead(*sys.argv[1:]))))
