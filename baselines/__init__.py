"""The table of all methods."""

from pathlib import Path

from cubesplat import methods
from cubesplat.errors import CubeSplatError
from cubesplat.runs.method import Method

METHODS = dict(methods.METHODS)


def find_method(name: str | Path) -> Method:
    """By its name, or by the path of the TOML file that defines it."""
    if name not in METHODS:
        raise CubeSplatError(f"unknown method '{name}': use one of {', '.join(METHODS)}, or a .toml file")
    return METHODS[name]
