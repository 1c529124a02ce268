"""A script that runs one command, measures it, and leaves none of its processes behind.

It reads a line of JSON and answers with one. Its standard input closes when its parent ends, however that happens,
and then it ends the command. It is small because on Linux a child's peak memory starts at its parent's.
"""

import ctypes
import json
import os
import resource
import select
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import psutil

SAMPLE_SECONDS = 0.2
_PR_SET_CHILD_SUBREAPER = 36


def _descendants() -> list[psutil.Process]:
    return psutil.Process().children(recursive=True)


def _resident_bytes() -> int:
    total = 0
    for process in _descendants():
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def _kill_group(child: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)


def _watch(child: subprocess.Popen[bytes], deadline: float, report: dict[str, Any], ended: threading.Event) -> None:
    while not ended.is_set():
        report["abandoned"] = bool(select.select([sys.stdin], [], [], SAMPLE_SECONDS)[0])
        report["timed_out"] = time.perf_counter() > deadline
        if report["abandoned"] or report["timed_out"]:
            return _kill_group(child)
        report["peak_memory_bytes"] = max(report["peak_memory_bytes"], _resident_bytes())
    return None


def supervise(command: list[str], directory: str, environment: dict[str, str], timeout: float) -> dict[str, Any]:
    if sys.platform == "linux":  # daemons that the command starts then stay our descendants
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    report: dict[str, Any] = {"peak_memory_bytes": 0, "timed_out": False, "abandoned": False}
    start, ended = time.perf_counter(), threading.Event()
    try:
        child = subprocess.Popen(
            command, cwd=directory, env=environment, stdin=subprocess.DEVNULL, stdout=sys.stderr, start_new_session=True
        )
    except (OSError, ValueError) as error:
        return report | {"error": str(error)}
    threading.Thread(target=_watch, args=(child, start + timeout, report, ended), daemon=True).start()
    status = child.wait()
    ended.set()
    report = report | {"status": status, "seconds": time.perf_counter() - start}
    _kill_group(child)
    while left := _descendants():
        for process in left:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(left, timeout=1)
    # Samples add up the processes, but miss short peaks; the kernel knows the largest single one.
    largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1024 if sys.platform == "linux" else 1)
    return report | {"peak_memory_bytes": max(report["peak_memory_bytes"], largest)}


if __name__ == "__main__":
    request = json.loads(sys.stdin.readline())
    scratch = request.pop("scratch")
    answer = supervise(**request)
    if answer.pop("abandoned"):
        shutil.rmtree(scratch, ignore_errors=True)
    else:
        print(json.dumps(answer))
