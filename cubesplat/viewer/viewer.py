"""The viewer's life: showing a stored run, or watching one grow."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from cubesplat.exports.stored import StoredRun
from cubesplat.runs.method import System
from cubesplat.viewer.page import Page
from cubesplat.viewer.server import LocalServer
from cubesplat.viewer.snapshot import Snapshot

_INTERVAL, _SHARE = 1.0, 0.05  # the least seconds between updates, and the most of a run's time that they take


class Viewer:
    """Serves the page at `url`, until its `with` block ends."""

    def __init__(self, run: Path, port: int = 8080) -> None:
        self.server = LocalServer(port)
        self.url = self.server.url
        self._page, self._due = Page(self.server, run.resolve().name), 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.server.stop()

    def show(self, run: StoredRun) -> None:
        self._page.show(Snapshot(run.poses, run.record.keyframes, run.map.gaussians))

    def observe(self, system: System, index: int) -> None:
        """For the runner to call after each frame. It does nothing while no page is open."""
        start = time.monotonic()
        if start >= self._due and self._watched and (poses := system.poses()):
            self._page.show(Snapshot(poses, system.keyframe_indices(), system.gaussians()))
            self._due = start + max(_INTERVAL, (time.monotonic() - start) / _SHARE)

    @property
    def _watched(self) -> bool:
        return bool(self.server.get_clients())

    def wait(self) -> None:
        """Until Ctrl-C."""
        with suppress(KeyboardInterrupt):
            self.server.sleep_forever()
