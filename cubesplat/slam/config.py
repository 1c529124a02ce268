"""Cube-Splat's settings. Lengths are fractions of the scene's distance, so one set serves a room and a city."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from cubesplat.cameras.rig import RING
from cubesplat.settings import Settings


class Config(Settings):
    tracker: Literal["gauss-newton", "adam"] = "gauss-newton"
    tracking_faces: int = Field(default=4, ge=1, le=4)  # the first of front, right, back and left
    adjoint: bool = True  # false: each face is solved alone, and their poses are averaged
    tracking_iterations: int = Field(default=100, ge=1)  # at most, for a frame
    keyframe_parallax: float = Field(default=0.045, gt=0)  # baseline from the last keyframe
    keyframe_loss: float = Field(default=1.5, gt=1)  # tracking loss, over that just after the last keyframe
    refine_keyframes: int = Field(default=3, ge=0, le=32)  # how many of the newest poses are refined
    depth: Literal["stereo", "depth-anywhere", "ground-truth", "none"] = "stereo"
    depth_weights: Path | None = None  # the checkpoint of Depth Anywhere
    mapping_iterations: int = Field(default=8, ge=1)  # a keyframe; each takes one step on every face
    closing_iterations: int = Field(default=6, ge=0)  # a keyframe, after the last frame
    densify_every: int = Field(default=4, ge=1)  # keyframes
    reset_opacity_every: int = Field(default=10, ge=1)  # keyframes

    @property
    def faces(self) -> tuple[str, ...]:
        """Those that are mapped."""
        return RING

    @property
    def poses_from_map(self) -> bool:
        """Whether tracking against the map has the last word on the frames between keyframes."""
        return True

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if (self.depth == "depth-anywhere") != (self.depth_weights is not None):
            raise ValueError("--depth depth-anywhere and --depth-weights FILE go together")
        return self
