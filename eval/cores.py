"""The lock that keeps a timed run's cores to itself, across commands and workers on one machine."""

import fcntl
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def own_cores(on_note: Callable[[str], None] = lambda line: None) -> Iterator[None]:
    """Wait for every core that this process may use. Processes pinned to other cores do not wait for each other."""
    folder = Path(tempfile.gettempdir(), f"cubesplat-cores-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else {0}  # macOS pins nothing
    with ExitStack() as held:
        for core in sorted(cores):  # one order for all, so that no two wait for each other
            lock = held.enter_context((folder / str(core)).open("a"))
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                on_note(f"Waiting for core {core}, which another benchmark is using.")
                fcntl.flock(lock, fcntl.LOCK_EX)
        yield
