"""The disk space and time that a render will take."""

import os
from dataclasses import dataclass

from synpano.cloud import MAX_VIEWS
from synpano.settings import Settings

# Bytes and seconds for each pixel of a frame, as measured on the built-in scenes.
_BYTES = {"basic": 4.5, "normals": 0.7, "flow": 8.0, "degraded": 1.2, "noise": 0.5}
_SECONDS = {"basic": 0.3e-6, "traced": 1.3e-6, "flow": 1.3e-6, "degraded": 0.25e-6, "blur": 0.15e-6}
_SECONDS |= {"mount": 1e-6, "passers": 0.5e-6}
_CLOUD_BYTES = 4.0  # for each pixel of the frames that it is fused from


@dataclass(frozen=True)
class Estimate:
    frames: int
    bytes: int
    seconds: float

    def __str__(self) -> str:
        return f"{self.frames} frames to render: about {amount_of_disk(self.bytes)} and {_duration(self.seconds)}"


def estimate_for(settings: Settings, frames: int) -> Estimate:
    """For that many of the sequence's frames."""
    asked = vars(settings) | {"basic": True, "degraded": settings.degraded, "traced": settings.lens or settings.normals}
    pixels = settings.camera.width * settings.camera.height
    size, work = (pixels * sum(cost for name, cost in costs.items() if asked[name]) for costs in (_BYTES, _SECONDS))
    cloud = _CLOUD_BYTES * pixels * min(settings.frames, MAX_VIEWS)
    return Estimate(frames, round(frames * size + cloud), _render_seconds(settings, frames) + frames * work)


def amount_of_disk(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"


def _render_seconds(settings: Settings, frames: int) -> float:
    """A rough wall time for this many frames on this machine's CPU, from the classroom's cost for each megapixel."""
    per_megapixel = 6.5 if settings.renderer == "fast" else 3 + 2.7 * settings.samples
    return 5 + frames * per_megapixel * settings.width**2 / 2e6 / (os.cpu_count() or 1)


def _duration(seconds: float) -> str:
    if seconds >= 5400:
        return f"{seconds / 3600:.1f} hours"
    return f"{seconds / 60:.0f} minutes" if seconds >= 90 else f"{seconds:.0f} seconds"
