"""Cube-Splat's settings. Lengths are fractions of the scene's distance, so one set serves a room and a city."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.rig import face_size_for
from cubesplat.errors import CubeSplatError


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    face_size: int | None = Field(default=None, ge=64, le=1024, multiple_of=16)  # None: from the panorama's width
    seed: int = Field(default=0, ge=0)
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

    def face_size_on(self, camera: Equirect) -> int:
        return self.face_size or face_size_for(camera.width)

    def updated(self, changes: Mapping[str, Any]) -> "Config":
        """A copy with `changes`, whose values may be text."""
        try:
            return Config.model_validate(self.model_dump() | dict(changes))
        except ValidationError as error:
            problem = error.errors()[0]
            key = problem["loc"][0]
            if problem["type"] == "extra_forbidden":
                raise CubeSplatError(f"unknown setting '{key}': use one of {', '.join(Config.model_fields)}") from None
            raise CubeSplatError(f"bad setting {key}={problem['input']}: {problem['msg'].lower()}") from None
