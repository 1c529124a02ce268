"""Frames of a video file, decoded as they are asked for."""

import bisect
import hashlib
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np

from cubesplat.errors import CubeSplatError
from cubesplat.sequences.frames import Frames
from cubesplat.sequences.images import check_size
from cubesplat.sequences.scans import remembered

_MOST_MISSING = 10**5  # a damaged header may promise any length


class Video(Frames):
    """A file that is cut short keeps the length that its header promises, and reading fails where the data ends."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._container = av.open(str(path.resolve()), metadata_errors="replace")
            weakref.finalize(self, self._container.close)
            tracks = [stream for stream in self._container.streams.video if stream.codec_context]
            if not tracks:
                raise CubeSplatError(f"{path} has no video track that can be decoded: export it as H.264 or H.265")
            self._stream = max(tracks, key=lambda stream: stream.width * stream.height)
            check_size(path, self._stream.width, self._stream.height)
            scan = remembered([path], self._scan)
        except (av.FFmpegError, OSError) as error:
            raise CubeSplatError(
                f"cannot open {path} ({error.strerror}): if it is cut short, copy it again, or repair it"
            ) from None
        self._stream.thread_type = "AUTO"
        self._ticks, self._key_ticks, self._digest = scan["ticks"], scan["key_ticks"], scan["digest"]
        self.timestamps = tuple(scan["timestamps"])
        self._decoded: Iterator[av.VideoFrame] = iter(())
        self._last: av.VideoFrame | None = None

    def describe(self, index: int) -> str:
        return f"frame {index} of {self._path}"

    def digests(self, indices: Iterable[int]) -> list[str]:
        return [self._digest for _ in indices]

    def read(self, index: int) -> np.ndarray:
        frame = self._decode(self._ticks[index]) if index < len(self._ticks) else None
        if frame is None or frame.is_corrupt:
            self._last = None
            raise CubeSplatError(
                f"{self._path} is cut short or damaged at frame {index}: copy it again, or end with --stop {index}"
            )
        return np.ascontiguousarray(np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90)))

    def _decode(self, tick: int) -> av.VideoFrame | None:
        """Decoding goes on from the last frame, unless that is past `tick` or a key frame is a shorter way there."""
        key_tick = self._key_ticks[max(bisect.bisect_right(self._key_ticks, tick) - 1, 0)]
        last = self._last
        try:
            if last is None or last.pts is None or not self._tick_before(key_tick) <= last.pts <= tick:
                self._container.seek(key_tick, stream=self._stream)
                self._decoded, last = self._container.decode(self._stream), None
            if last is None or last.pts != tick:
                last = next((frame for frame in self._decoded if frame.pts is not None and frame.pts >= tick), None)
        except (av.FFmpegError, OSError):
            return None
        self._last = last
        return last if last is not None and last.pts == tick else None

    def _tick_before(self, tick: int) -> int:
        return self._ticks[max(bisect.bisect_left(self._ticks, tick) - 1, 0)]

    def _scan(self) -> dict[str, Any]:
        """Each frame's own time, as the rate may vary. Packets are read but not decoded."""
        shown, key_ticks, digest = set(), [], hashlib.sha256()
        ends = dict.fromkeys(self._container.streams, 0.0)
        for packet in self._container.demux():
            if packet.pts is None or packet.is_corrupt:
                continue
            end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
            ends[packet.stream] = max(ends[packet.stream], end)
            if packet.stream is self._stream:
                digest.update(packet)
                if packet.is_keyframe:
                    key_ticks.append(packet.pts)
                if not packet.is_discard:  # trimming without re-encoding leaves frames that are not shown
                    shown.add(packet.pts)
        ticks = sorted(tick for tick in shown if key_ticks and tick >= key_ticks[0])
        if not ticks or not self._stream.time_base:
            raise CubeSplatError(f"{self._path} holds no timed frames: export it again as MP4")
        times = [float((tick - ticks[0]) * self._stream.time_base) for tick in ticks]
        if self._stream.duration:
            promised = float(((self._stream.start_time or 0) + self._stream.duration) * self._stream.time_base)
            lacking = promised - ends[self._stream]
        else:  # Matroska states one length for all its tracks
            lacking = (self._container.duration or 0) / av.time_base - max(ends.values())
        times += _missing_times(times, lacking)
        return {"ticks": ticks, "key_ticks": sorted(key_ticks), "timestamps": times, "digest": digest.hexdigest()}


def _missing_times(times: list[float], seconds: float) -> list[float]:
    """Of the frames that would fill `seconds` more. Headers are often out by a frame or two, which is not a loss."""
    steps = np.diff(times)
    if not len(steps) or seconds <= 2 * np.median(steps):
        return []
    step = float(np.median(steps))
    return [times[-1] + step * count for count in range(1, min(round(seconds / step), _MOST_MISSING) + 1)]
