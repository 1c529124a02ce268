"""Blender in a child process. bpy is large, prints freely and can crash, so it never enters the caller's."""

import pickle
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, cast

import numpy as np

from cubesplat.errors import CubeSplatError
from synpano.frame import Frame
from synpano.paths.survey import Survey
from synpano.settings import Settings

WORKER = ("-m", "synpano.blender")
_LIBRARIES = "libx11-6 libxrender1 libxfixes3 libxi6 libxkbcommon0 libsm6 libgl1"


def blender_version() -> str:
    try:
        return metadata.version("bpy")
    except metadata.PackageNotFoundError:
        raise CubeSplatError(
            'rendering needs Blender\'s bpy module: run pip install "bpy>=5,<6" with Python 3.11 or 3.13'
        ) from None


class Session:
    """Requests and replies are pickles on the child's standard input and output. Call `build`, then `render`."""

    device: str  # what Cycles renders on, once built: "CPU", "OPTIX", "CUDA", "HIP", "METAL" or "ONEAPI"

    def __init__(self, child: subprocess.Popen[bytes], log: Path) -> None:
        self._child, self._log = child, log
        self._requests, self._replies = cast(IO[bytes], child.stdin), cast(IO[bytes], child.stdout)

    def build(self, settings: Settings) -> Survey:
        self._send(settings)
        survey, self.device = self._receive()
        return survey

    def render(self, poses: np.ndarray, indices: Sequence[int]) -> Iterator[tuple[int, Frame]]:
        """The frames at `indices` of the whole path `poses`, which is [N, 4, 4] world-from-camera.

        Blender works on the next frame while the caller handles this one.
        """
        self._send((poses, indices))
        for index in indices:
            yield index, self._receive()

    def _send(self, request: Any) -> None:
        with suppress(BrokenPipeError):  # the missing reply says why
            self._requests.write(pickle.dumps(request))
            self._requests.flush()

    def _receive(self) -> Any:
        try:
            reply = pickle.load(self._replies)
        except (EOFError, pickle.UnpicklingError):
            raise _failure(self._child.wait(), self._log.read_text(errors="replace")) from None
        if isinstance(reply, CubeSplatError):
            raise reply
        return reply


@contextmanager
def blender_session() -> Iterator[Session]:
    with TemporaryDirectory(prefix="synpano-") as scratch:
        log = Path(scratch, "blender.log")
        with log.open("wb") as chatter:
            command = [sys.executable, "-P", *WORKER, scratch]
            child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=chatter)
        try:
            yield Session(child, log)
        finally:
            child.kill()
            child.communicate()


def _failure(status: int, log: str) -> CubeSplatError:
    if library := re.search(r"(\S+): cannot open shared object file", log):
        return CubeSplatError(f"Blender needs the system library {library[1]}: run sudo apt install {_LIBRARIES}")
    if status < 0:
        cause = f"was stopped by signal {-status}, perhaps for lack of memory"
    else:
        cause = f"failed with status {status} ({log.strip().rpartition(chr(10))[2]})"
    return CubeSplatError(f"Blender {cause}: finished frames are kept, so run the same command again to resume")
