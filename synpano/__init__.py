"""SynPano: panoramic sequences with exact ground truth, rendered by Blender Cycles."""

from blender_scenes import SCENES
from synpano.generate import render
from synpano.settings import SIZES, Size

__all__ = ["SCENES", "SIZES", "Size", "render"]
