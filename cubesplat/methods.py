"""The library's own methods."""

from cubesplat.plus.config import PlusConfig
from cubesplat.plus.system import PlusSlam
from cubesplat.runs.method import Method
from cubesplat.slam.config import Config
from cubesplat.slam.system import Slam

_QUICK = {"mapping_iterations": 2, "keyframe_parallax": 0.02}
CUBE_SPLAT = Method("cube-splat", "Cube-Splat (re-implemented)", Config(), Slam, _QUICK, True)
PLUS = Method("cube-splat-plus", "Cube-Splat-Plus", PlusConfig(), PlusSlam, _QUICK, True)

METHODS = {method.name: method for method in (CUBE_SPLAT, PLUS)}
DEFAULT = PLUS
