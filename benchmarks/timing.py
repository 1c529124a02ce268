"""Timing a call or a command, and working in a new process."""

import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from unittest.mock import patch

from cubesplat.errors import CubeSplatError

Result = TypeVar("Result")

CALLS, ENOUGH_SECONDS = (2, 20), 0.25


def timed(call: Callable[[], Result]) -> tuple[float, Result]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def once(call: Callable[..., object], *args: Any, **options: Any) -> float:
    return timed(partial(call, *args, **options))[0]


def best(call: Callable[..., object], *args: Any, **options: Any) -> float:
    """The quickest of several calls. The first pays for whatever loads or compiles, so there are two at least."""
    seconds: list[float] = []
    while len(seconds) < CALLS[0] or (len(seconds) < CALLS[1] and sum(seconds[1:]) < ENOUGH_SECONDS):
        seconds.append(once(call, *args, **options))
    return min(seconds)


def _run(*command: object, **environment: str) -> str:
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=os.environ | environment)
    if result.returncode:
        last_line = result.stderr.strip().rpartition("\n")[2]
        raise CubeSplatError(f"a timed command ended with status {result.returncode}: {last_line}")
    return result.stdout


python = partial(_run, sys.executable, "-c")
cubesplat = partial(_run, Path(sys.executable).with_name("cubesplat"))


def in_new_process(environment: Mapping[str, str], call: Callable[..., Result], *args: Any) -> Result:
    """Libraries read their thread counts and instruction sets when they load, so the process starts with them."""
    with patch.dict(os.environ, environment), ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(call, *args).result()
