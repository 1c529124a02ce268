"""The library's own methods."""

from cubesplat.runs.method import Method
from cubesplat.slam.config import Config
from cubesplat.slam.system import Slam

CUBE_SPLAT = Method("cube-splat", "Cube-Splat (re-implemented)", Config(), Slam, {"mapping_iterations": 2}, True)

METHODS = {method.name: method for method in (CUBE_SPLAT,)}
DEFAULT = CUBE_SPLAT
