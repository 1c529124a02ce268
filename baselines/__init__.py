"""The table of all methods."""

from pathlib import Path

from baselines import colmap, monogs, photo_slam, s3po
from baselines.outside.command import Command
from baselines.outside.definition import read_definition
from cubesplat import methods
from cubesplat.errors import CubeSplatError
from cubesplat.runs.method import Method

_ALL = (*methods.METHODS.values(), monogs.METHOD, photo_slam.METHOD, s3po.METHOD, colmap.METHOD)
METHODS = {method.name: method for method in _ALL}


def find_method(name: str | Path | None) -> Method:
    """By its name, or by the path of the TOML file that defines it. None gives the default."""
    if name is None:
        return methods.DEFAULT
    if name in METHODS:
        return METHODS[str(name)]
    if Path(name).suffix.lower() != ".toml":
        raise CubeSplatError(f"unknown method '{name}': use one of {', '.join(METHODS)}, or a .toml file")
    file = Path(name).expanduser().absolute()
    definition = read_definition(file)
    if definition.name.lower() in METHODS:
        raise CubeSplatError(f"{name}: a built-in method is called '{definition.name}' too, so give it another name")
    return Command(definition, file.parent).method(file)
