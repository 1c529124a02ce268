"""Experiment files: variants of methods, grids of their settings, and the sequences to run them on."""

import math
import tomllib
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, ValidationError, model_validator

from cubesplat.errors import CubeSplatError

SHIPPED = Path(__file__).with_name("experiments")
MAX_BYTES, MAX_JOBS = 2**20, 10_000

Scalar = StrictBool | int | Annotated[float, Field(allow_inf_nan=False)] | str
Values = dict[str, Scalar | list[Scalar]]
Texts = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class _Block(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    name: str | None = None
    grid: dict[str, Annotated[list[Scalar], Field(min_length=1)]] = {}

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if math.prod(map(len, self.grid.values())) > MAX_JOBS:
            raise ValueError(f"its grid has over {MAX_JOBS:,} points")
        return self

    def points(self) -> list[dict[str, Any]]:
        """Every combination of the grid's values."""
        return [dict(zip(self.grid, values, strict=True)) for values in product(*self.grid.values())]


class Variant(_Block):
    method: str  # a name, a method's TOML file, or "all"
    settings: Values = {}

    def title(self, label: str) -> str:
        """Its name in the table, where its method has this label."""
        if self.name and self.method != "all":
            return self.name
        return ", ".join([label, *([self.name] if self.name else (f"{k}={v}" for k, v in self.settings.items()))])


class Source(_Block):
    """Generated scenes or paths. Any other key is an option of the generator or of the reader."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: Values = Field(init=False)

    scene: Texts = []
    path: Texts = []
    dataset: str | None = None
    indoor: bool | None = None
    groups: Texts = []

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.scene) == bool(self.path):
            raise ValueError("give either 'scene' or 'path'")
        return self

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class _Content(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    title: str | None = None
    description: str = ""
    table: int | None = Field(default=None, ge=1, le=4)
    ablation: str | None = None  # its name for `cubesplat ablate`
    lpips: bool = True
    variants: list[Variant] = Field(default=[Variant(method="all")], min_length=1)
    sequences: list[Source] = []


class Experiment(_Content):
    file: Path

    @property
    def name(self) -> str:
        return self.file.stem.lstrip(".")


def read_experiment(file: Path) -> Experiment:
    if file.stat().st_size > MAX_BYTES:
        raise CubeSplatError(f"{file} is over 1 MiB, too large for an experiment: give a TOML file")
    try:
        content = _Content.model_validate(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        raise CubeSplatError(f"{file}: {_problem(error)}; docs/benchmark.md has the format") from None
    except (ValueError, RecursionError) as error:
        raise CubeSplatError(f"{file} is not TOML in UTF-8 ({error}): mend it or save it so") from None
    if not content.model_fields_set & {"variants", "sequences"}:
        raise CubeSplatError(f"{file} has no [[variants]] and no [[sequences]]: add at least one")
    return Experiment(file=file, **dict(content))


def _problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = problem["loc"][:4]
    if problem["type"] == "extra_forbidden":
        return f"unknown key '{place[-1]}'"
    where = " ".join(str(part + 1) if isinstance(part, int) else part for part in place)
    return f"in {where}, {problem['msg'].removeprefix('Value error, ').lower()}"


def find_experiment(name: str) -> Experiment:
    """A shipped experiment by its name, or a file."""
    shipped = {file.stem: file for file in sorted(SHIPPED.glob("*.toml"))}
    if name not in shipped and not Path(name).is_file():
        raise CubeSplatError(f"there is no experiment '{name}': give a TOML file, or one of {', '.join(shipped)}")
    return read_experiment(shipped.get(name, Path(name)))


def find_ablations(name: str) -> list[Experiment]:
    """The shipped experiments that make up the ablation of this name, or those of all."""
    shipped = map(read_experiment, sorted(SHIPPED.glob("*.toml"), key=lambda file: file.stem))
    ablations = [(experiment.ablation, experiment) for experiment in shipped if experiment.ablation]
    if not (found := [experiment for ablation, experiment in ablations if name in ("all", ablation)]):
        raise CubeSplatError(f"there is no ablation '{name}': use {', '.join(dict(ablations))} or all")
    return found
