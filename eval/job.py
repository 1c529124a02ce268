"""One run in a process of its own, so that its peak memory is its own and a crash ends nothing else."""

import json
import signal
import subprocess
import sys
from pathlib import Path

from baselines import find_method
from cubesplat.errors import CubeSplatError
from cubesplat.progress import OnFrame
from cubesplat.runs.runner import Job, run
from cubesplat.sequences.sequence import open_sequence

LOG = "job.log"


def run_apart(job: Job, out: Path, on_frame: OnFrame) -> None:
    """Run `job` into `out`, replacing the run there."""
    request = [str(job.sequence.folder), job.method.name, dict(job.settings), job.hold_out, job.device, str(out)]
    command = [sys.executable, "-P", "-m", __name__, json.dumps(request)]
    out.mkdir(parents=True, exist_ok=True)
    with (out / LOG).open("w") as log, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as child:
        assert child.stdout
        try:
            for line in child.stdout:
                if line.strip().isdigit():
                    on_frame(int(line), len(job.sequence))
        except KeyboardInterrupt:
            child.send_signal(signal.SIGINT)
            child.communicate()
            raise
    if child.returncode:
        last_words = (out / LOG).read_text(errors="replace").strip().rpartition("\n")[2]
        raise CubeSplatError(f"the run exited with status {child.returncode} ({last_words}): see {out / LOG}")


def _interrupt_once(*_: object) -> None:
    """Ctrl-C arrives from the terminal and from the parent, and the second must not stop the saving."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


if __name__ == "__main__":
    signal.signal(signal.SIGINT, _interrupt_once)
    source, method, settings, hold_out, device, folder = json.loads(sys.argv[1])
    run(
        Job(open_sequence(Path(source)), find_method(method), settings, hold_out, device),
        Path(folder),
        overwrite=True,
        on_frame=lambda done, _: print(done, flush=True),
    )
