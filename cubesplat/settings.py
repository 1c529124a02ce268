"""What the settings of every method have in common."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cubesplat.cameras.camera import Camera
from cubesplat.errors import CubeSplatError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    face_size: int | None = Field(default=None, ge=64, le=1024, multiple_of=16)  # None: from the camera's detail
    seed: int = Field(default=0, ge=0)

    def face_size_on(self, camera: Camera) -> int:
        return self.face_size or camera.face_size

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """A copy with `changes`, whose values may be text."""
        try:
            return self.model_validate(self.model_dump() | dict(changes))
        except ValidationError as error:
            problem = error.errors()[0]
            if not problem["loc"]:
                raise CubeSplatError(f"bad settings: {problem['ctx']['error']}") from None
            key, known = problem["loc"][0], ", ".join(type(self).model_fields)
            if problem["type"] == "extra_forbidden":
                raise CubeSplatError(f"unknown setting '{key}': use one of {known}") from None
            raise CubeSplatError(f"bad setting {key}={problem['input']}: {problem['msg'].lower()}") from None
