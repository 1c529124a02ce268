"""What a run was made with."""

import platform
import resource
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from llvmlite.binding import get_host_cpu_name

from cubesplat.kernels.threads import THREADS

_PACKAGES = ("cubesplat", "numpy", "numba", "scipy", "torch", "gsplat")


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def hardware(device: str) -> str:
    processor = f"{platform.machine()} {get_host_cpu_name()}, {THREADS} threads"
    if device == "cpu":
        return processor
    import torch

    return f"{torch.cuda.get_device_name()}; {processor}"


def peak_memory_bytes() -> int:
    """The most that this process has held in RAM."""
    if sys.platform == "linux":  # where ru_maxrss would start at the parent's peak
        return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
