"""What a method made of a sequence, and the verdict on it."""

from dataclasses import dataclass, field

import numpy as np

from cubesplat.runs.record import MIN_COVERAGE, Status
from cubesplat.splatting.ply import SplatMap

MIN_SPAN = 0.75  # of the sequence, between the first and last poses of a method that reports keyframes alone


@dataclass
class Outcome:
    done: int = 0  # frames that it was given
    seconds: float = 0.0
    poses: dict[int, np.ndarray] = field(default_factory=dict)  # world_from_rig by frame index
    keyframes: list[int] = field(default_factory=list)
    faces: tuple[str, ...] = ()
    map: SplatMap | None = None
    stage_seconds: dict[str, float] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    peak_memory_bytes: int = 0
    stopped_by: str | None = None
    keyframes_only: bool = False
    unverified: list[str] = field(default_factory=list)

    def verdict(self) -> tuple[Status, str | None]:
        tracked, frames = len(self.poses), self.done
        if self.stopped_by:
            return "partial" if tracked else "failed", self.stopped_by
        if not tracked:
            return "failed", "no frame was tracked: check that the frames are not blank, and that the camera travels"
        cure = "look for cuts, blank frames or wide steps"
        if self.keyframes_only:
            span = max(self.poses) - min(self.poses) + 1
            if tracked < 3 or span < MIN_SPAN * frames:
                return "failed", f"its {tracked} keyframes span only {span} of {frames} frames: {cure}"
        elif tracked < MIN_COVERAGE * frames:
            return "failed", f"only {tracked} of {frames} frames were tracked: {cure}"
        if self.map is not None and not len(self.map.gaussians):
            return (
                "failed",
                "the camera never moves, so there is no parallax to map from: use footage in which it travels",
            )
        return "ok", None
