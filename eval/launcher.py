"""The caller's side of the fork server."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection

from cubesplat.progress import OnFrame
from eval.fork_server import INTERRUPTED, Ending, Request, Stage, serve, sudden_end


class Launcher:
    """Keeps a server for the latest method only, so that no job's memory includes another method's."""

    def __init__(self, on_note: Callable[[str], None], cancelled: Callable[[], bool] = lambda: False) -> None:
        self._on_note, self._cancelled = on_note, cancelled
        self._method: str | None = None

    def call(self, stage: Stage, request: Request, on_frame: OnFrame) -> Ending:
        if request.method != self._method or self._server.poll() is not None:
            self._start(request.method)
        job = None
        try:
            self._connection.send((stage, request))
            while not self._cancelled():
                if self._connection.poll(1):
                    match self._connection.recv():
                        case Ending() as ending:
                            return ending
                        case (done, total):
                            on_frame(done, total)
                        case str(line):
                            self._on_note(line)
                        case process:
                            job = process
        except (EOFError, ConnectionError):
            if job:  # the server is dead, and cannot stop it
                with suppress(ProcessLookupError):
                    os.killpg(job, signal.SIGKILL)
            return sudden_end(self._server.wait())._replace(lasting=False)
        return INTERRUPTED

    def close(self) -> None:
        """The server stops its job at once. One that is still loading, and so has none, is killed."""
        if self._method:
            self._method = None
            self._connection.close()
            with suppress(subprocess.TimeoutExpired):
                self._server.wait(3)
            self._server.kill()
            self._server.wait()

    def _start(self, method: str) -> None:
        self.close()
        self._connection, theirs = Pipe()
        with theirs:
            handle = theirs.fileno()
            command = [sys.executable, "-P", "-u", "-X", "faulthandler", "-m", __name__, str(handle)]
            self._server: subprocess.Popen[bytes] = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[handle], start_new_session=True
            )
        self._method = method


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
    os._exit(0)  # unloading the compiler is slow, and the next job is waiting
