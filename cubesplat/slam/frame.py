"""One input image on the rig's faces."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(eq=False)
class Frame:
    index: int
    faces: np.ndarray  # uint8 RGB [6, S, S, 3], in the order of CUBE; a rig uses the first few
    held_out: bool = False
    camera_from_world: np.ndarray = field(default_factory=lambda: np.eye(4))
