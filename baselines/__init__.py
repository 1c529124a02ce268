"""The table of all methods."""

from cubesplat.errors import CubeSplatError
from cubesplat.runs.method import Method
from cubesplat.slam.config import Config
from cubesplat.slam.system import Slam

METHODS = {method.name: method for method in [Method("cube-splat", "Cube-Splat (re-implemented)", Config(), Slam)]}


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise CubeSplatError(f"unknown method '{name}': use one of {', '.join(METHODS)}")
    return METHODS[name]
