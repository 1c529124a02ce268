"""Feeding a system frame by frame, on the clock."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache

from threadpoolctl import ThreadpoolController

from cubesplat.errors import CubeSplatError
from cubesplat.progress import OnFrame
from cubesplat.runs import provenance
from cubesplat.runs.checkpoint import Checkpoint
from cubesplat.runs.frames import Frames
from cubesplat.runs.job import Job
from cubesplat.runs.method import Observer, System
from cubesplat.runs.outcome import Outcome
from cubesplat.runs.stopping import Stop
from cubesplat.splatting.ply import SplatMap

_thread_pools = cache(ThreadpoolController)  # it looks through the loaded libraries once


@dataclass
class State:
    """A system, and how far it has come. A checkpoint holds one."""

    system: System
    done: int = 0
    seconds: float = 0.0
    peak_memory_bytes: int = 0

    @contextmanager
    def clock(self) -> Iterator[None]:
        start = time.perf_counter()
        try:
            # The kernels use every core, and BLAS's own idle threads would spin against them.
            with _thread_pools().limit(limits=1, user_api="blas"):
                yield
        finally:
            self.seconds += time.perf_counter() - start

    def note_memory(self) -> None:
        self.peak_memory_bytes = max(self.peak_memory_bytes, provenance.peak_memory_bytes())

    def outcome(self, stopped_by: str | None = None) -> Outcome:
        system = self.system
        self.note_memory()
        return Outcome(
            done=self.done,
            seconds=self.seconds,
            poses=system.poses(),
            keyframes=system.keyframe_indices(),
            faces=system.faces,
            map=SplatMap(system.gaussians()),
            stage_seconds=dict(system.stopwatch.seconds),
            counts=dict(system.counts),
            peak_memory_bytes=self.peak_memory_bytes,
            stopped_by=stopped_by,
        )


class Feeder:
    def __init__(self, job: Job, frames: Frames, state: State, checkpoint: Checkpoint, stop: Stop) -> None:
        self._job, self._frames, self._state, self._checkpoint, self._stop = job, frames, state, checkpoint, stop
        self.interrupted = False

    def feed(self, on_frame: OnFrame, observe: Observer | None) -> Outcome:
        """Watching and checkpoints are off the clock."""
        state, resumable = self._state, False
        try:
            with self._stop.breakable():
                stopped_by = self._feed_frames(on_frame, observe)
                if not self._stop.asked:
                    with state.clock():
                        state.system.finish()
                    return state.outcome(stopped_by)
            resumable = self._save_checkpoint()
        except KeyboardInterrupt:  # the system may be halfway through a step, so an older checkpoint must serve
            resumable = self._checkpoint.exists()
        self.interrupted = True
        then = "resume" if resumable else "start over"
        return state.outcome(f"interrupted after {state.done} frames: run the same command to {then}")

    def _feed_frames(self, on_frame: OnFrame, observe: Observer | None) -> str | None:
        """Returns why a frame could not be read, if one could not."""
        state, total = self._state, len(self._job.sequence)
        with closing(self._frames.starting_at(state.done)) as frames:
            while state.done < total and not self._stop.asked:
                with state.clock():
                    try:
                        with state.system.stopwatch("decoding"):
                            given = next(frames)
                    except CubeSplatError as error:
                        return str(error)
                    state.system.process(*given)
                state.done += 1
                if self._checkpoint.is_due():
                    self._save_checkpoint()
                if observe:
                    observe(state.system, state.done - 1)
                on_frame(state.done, total)
        return None

    def _save_checkpoint(self) -> bool:
        if not self._job.method.resumable:
            return False
        self._state.note_memory()
        return self._checkpoint.save(self._state)
