"""What the benchmark adds to the methods' own time, and how long a rerun with nothing to do takes.

python -m benchmarks.harness --methods cube-splat --scenes all --size small

The arguments are those of `cubesplat bench`. Render the scenes first, or rendering counts as overhead.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from cubesplat.runs.record import RECORD, read_record
from eval.job import read_outcome


def seconds_of(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name("cubesplat"), *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    with TemporaryDirectory() as out:
        command = ("bench", *sys.argv[1:], "--no-lpips", "--out", out)
        whole, rerun, report = seconds_of(*command), seconds_of(*command), seconds_of("report", out)
        runs = [path.parent for path in Path(out).glob(f"runs/*/*/{RECORD}")]
        own = sum(read_record(run).seconds for run in runs)
        processes = sum(outcome.seconds for outcome in map(read_outcome, runs) if outcome)
    print(f"{len(runs)} runs: {own:.1f} s in the methods, {whole:.1f} s in all, {whole / own - 1:.1%} on top")
    print(f"  forking and saving {processes - own:.1f} s, the report {report:.1f} s")
    print(f"  start-up and scoring {whole - processes - report:.1f} s")
    print(f"a rerun with nothing to do: {rerun:.2f} s")


if __name__ == "__main__":
    main()
