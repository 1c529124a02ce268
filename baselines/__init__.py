"""The table of all methods."""

from cubesplat.errors import CubeSplatError
from cubesplat.runs.method import Method
from cubesplat.slam.config import Config
from cubesplat.slam.system import Slam

_METHODS = [Method("cube-splat", "Cube-Splat (re-implemented)", Config(), Slam, {"mapping_iterations": 2})]
METHODS = {method.name: method for method in _METHODS}


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise CubeSplatError(f"unknown method '{name}': use one of {', '.join(METHODS)}")
    return METHODS[name]
