"""Ctrl-C and SIGTERM as requests to stop, so that they never land in the middle of a step or a save."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

ECHO_SECONDS = 1.0  # one Ctrl-C can arrive twice, from the terminal and from a parent process


class Stop:
    def __init__(self) -> None:
        self._asked_at: float | None = None
        self._breakable = self._at_once = False

    @property
    def asked(self) -> bool:
        return self._asked_at is not None

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Python delivers signals to the main thread alone, so on another this does nothing."""
        numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        previous = {number: signal.signal(number, self._handle) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    @contextmanager
    def breakable(self, at_once: bool = False) -> Iterator[None]:
        """Here a second signal raises KeyboardInterrupt, for whoever will not wait; with `at_once`, the first does."""
        self._breakable, self._at_once = True, at_once
        try:
            yield
        finally:
            self._breakable = False

    def _handle(self, *_: object) -> None:
        now = time.monotonic()
        self._asked_at = self._asked_at or now
        if self._breakable and (self._at_once or now - self._asked_at > ECHO_SECONDS):
            self._breakable = False
            raise KeyboardInterrupt
