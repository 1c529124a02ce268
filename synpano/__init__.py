"""SynPano: panoramic sequences with exact ground truth, rendered by Blender Cycles."""

from blender_scenes import SCENES
from synpano.checks import check
from synpano.exporting import FORMATS, export
from synpano.generate import degraded_copy, estimate, preview, render
from synpano.paths import KINDS as TRAJECTORIES
from synpano.sequence import load
from synpano.settings import SIZES, Size

__all__ = [
    "FORMATS", "SCENES", "SIZES", "TRAJECTORIES", "Size", "check", "degraded_copy", "estimate", "export", "load",
    "preview", "render",
]  # fmt: skip
