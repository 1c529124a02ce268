"""The TOML file that defines an outside method."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, create_model, model_validator

from cubesplat.cameras.rig import CUBE
from cubesplat.errors import CubeSplatError
from cubesplat.settings import Settings

MAX_BYTES = 2**20
_PLACEHOLDERS = ("input", "output", "held_out", "here", "python", "threads", "seed", "frames", "width", "height")
_PINHOLE_PLACEHOLDERS = ("fx", "fy", "cx", "cy")
_BRACED = re.compile(r"\{\{(\w+)\}\}|\{(\w+)\}")


def _inside(path: str) -> str:
    """People write the output folder's placeholder here too, and it means the same without."""
    path = path.removeprefix("{output}/")
    if not Path(path).parts or Path(path).is_absolute() or ".." in Path(path).parts:
        raise ValueError("it must be a relative path with no '..'")
    if any("**" in part and part != "**" for part in Path(path).parts):
        raise ValueError("'**' must stand alone between slashes")
    return path


Inside = Annotated[str, AfterValidator(_inside)]


class Definition(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    name: str = Field(pattern=r"^\w[\w.+ -]{0,63}$")
    label: str | None = None
    command: list[str] = Field(min_length=1)
    directory: str = "."
    environment: dict[str, str] = {}
    timeout: float = Field(default=6 * 3600, gt=0)
    watch: list[Inside] = []
    settings: dict[str, bool | int | float | str] = {}

    input: Literal["equirect", "pinhole"] = "equirect"
    frame_rate: float | None = Field(default=None, ge=0.001, le=1000)
    dummy_truth: bool = False
    files: dict[Inside, str] = {}

    trajectory: Inside = "trajectory.txt"
    keyframes: Inside | None = None
    keyframes_only: bool | None = None
    map: Inside | None = None
    faces: list[str] | None = Field(default=None, min_length=1)

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if not set(self.faces or ()) <= set(CUBE):
            raise ValueError(f"faces must be among {', '.join(CUBE)}")
        for key in self.settings:
            if key in (*_PLACEHOLDERS, *_PINHOLE_PLACEHOLDERS, "face_size", "depth") or hasattr(Settings, key):
                raise ValueError(f"the setting '{key}' has a name that is taken: rename it")
            if not re.fullmatch(r"[A-Za-z]\w*", key):
                raise ValueError(f"the setting '{key}' must be named with letters, digits and '_'")
        known = (*_PLACEHOLDERS, *(_PINHOLE_PLACEHOLDERS if self.input == "pinhole" else ()), *self.settings)
        for text in (*self.command, self.directory, *self.environment.values(), *self.files.values()):
            if "\0" in text:
                raise ValueError("it has a NUL character: remove that")
            for _, name in _BRACED.findall(text):
                if name and name not in known:
                    raise ValueError(
                        f"{{{name}}} is none of {', '.join(known)}: write {{{{{name}}}}} to keep it as text"
                    )
        return self

    def defaults(self) -> Settings:
        fields: dict[str, Any] = {key: (type(value), value) for key, value in self.settings.items()}
        return create_model("OutsideSettings", __base__=Settings, **fields)()


def fill(text: str, values: Mapping[str, object]) -> str:
    """In one pass, so that a value is never read for placeholders. Those with no value stay."""

    def replace(found: re.Match[str]) -> str:
        value = f"{{{found[1]}}}" if found[1] else values.get(found[2], found[0])
        return str(value).lower() if isinstance(value, bool) else str(value)

    return _BRACED.sub(replace, text)


def read_definition(path: Path) -> Definition:
    if not path.is_file():
        raise CubeSplatError(f"there is no method file {path}: check the path")
    if path.stat().st_size > MAX_BYTES:
        raise CubeSplatError(
            f"{path} is over the limit of {MAX_BYTES >> 20} MiB for a method file: give the right file"
        )
    try:
        return Definition.model_validate({"name": path.stem} | tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise CubeSplatError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise CubeSplatError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise CubeSplatError(f"{path}: {_explain(problem)}") from None


def _explain(problem: Mapping[str, Any]) -> str:
    message = problem["msg"].removeprefix("Value error, ")
    if not problem["loc"]:
        return message
    key = problem["loc"][0]
    if problem["type"] == "extra_forbidden":
        return f"unknown key '{key}': use one of {', '.join(Definition.model_fields)}"
    if key == "command":
        return 'command must be a list of arguments, such as ["./slam", "{input}", "{output}"]; no shell is used'
    if key == "name":
        return "name must be 1 to 64 letters, digits, spaces and . + - _"
    return f"bad {key}: {message[0].lower()}{message[1:]}"
