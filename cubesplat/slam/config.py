"""Cube-Splat's settings. Lengths are fractions of the scene's distance, so one set serves a room and a city."""

from typing import Literal

from pydantic import Field

from cubesplat.settings import Settings


class Config(Settings):
    tracker: Literal["gauss-newton", "adam"] = "gauss-newton"
    tracking_iterations: int = Field(default=100, ge=1)  # at most, for a frame
    keyframe_parallax: float = Field(default=0.035, gt=0)  # baseline from the last keyframe
    keyframe_loss: float = Field(default=1.5, gt=1)  # tracking loss, over that just after the last keyframe
    refine_keyframes: int = Field(default=3, ge=0, le=16)  # how many of the newest poses are refined
    depth: Literal["stereo"] = "stereo"
    mapping_iterations: int = Field(default=8, ge=1)  # a keyframe; each takes one step on every face
    closing_iterations: int = Field(default=3, ge=0)  # a keyframe, after the last frame
    densify_every: int = Field(default=4, ge=1)  # keyframes
    reset_opacity_every: int = Field(default=10, ge=1)  # keyframes
