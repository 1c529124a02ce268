"""Running a command under the guard, and saying how it ended."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from cubesplat.errors import CubeSplatError

_GUARD = Path(__file__).with_name("guard.py")


class Ending(NamedTuple):
    seconds: float
    peak_memory_bytes: int
    failure: str | None


def run_command(
    command: list[str], directory: Path, environment: dict[str, str], timeout: float, scratch: Path, log: Path
) -> Ending:
    """Its output goes to `log`. Should this process die first, the guard ends the command and deletes `scratch`."""
    inherited = {key: value for key, value in os.environ.items() if key not in ("PWD", "OLDPWD")}  # may be the data
    request = {
        "command": command,
        "directory": str(directory),
        "environment": inherited | environment,
        "timeout": timeout,
        "scratch": str(scratch),
    }
    pipe = subprocess.PIPE
    with log.open("wb") as chatter:
        # In a session of its own, the guard outlives whatever is sent to our process group.
        guard = subprocess.Popen(
            [sys.executable, "-P", _GUARD], stdin=pipe, stdout=pipe, stderr=chatter, text=True, start_new_session=True
        )
    assert guard.stdin and guard.stdout
    try:
        print(json.dumps(request), file=guard.stdin, flush=True)
        answer = guard.stdout.readline()
    finally:
        guard.communicate()
    if not answer:
        raise CubeSplatError(f"the process that watches the command was killed: see {log}, and run it again")
    report = json.loads(answer)
    if "error" in report:
        raise CubeSplatError(f"the command cannot start ({report['error']}): mend 'command' or 'directory'")

    failure = None
    if report["timed_out"]:
        failure = f"the command was stopped after {timeout:g} s: see {log.name}, or raise its 'timeout'"
    elif report["status"] < 0:
        failure = f"the command died ({signal.strsignal(-report['status'])}): see {log.name}"
    elif report["status"]:
        failure = f"the command exited with status {report['status']} ({_last_words(log)}): see {log.name}"
    return Ending(report["seconds"], report["peak_memory_bytes"], failure)


def _last_words(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - 2000, 0))
        text = re.sub(r"\x1b\[[\d;]*\w", "", file.read().decode(errors="replace"))  # terminal colours
    last = (text.strip().splitlines() or ["it printed nothing"])[-1]
    return "".join(filter(str.isprintable, last))[:200]
