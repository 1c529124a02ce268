"""One input image on the rig's faces."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(eq=False)
class Frame:
    index: int
    faces: np.ndarray  # uint8 RGB [6, S, S, 3], in the order of CUBE; a rig uses the first few
    held_out: bool = False
    camera_from_world: np.ndarray = field(default_factory=lambda: np.eye(4))
    valid: np.ndarray | None = None  # bool [6, S, S]: the pixels that show the still scene; None for all
    log_gain: float = 0.0  # by which `faces` were brought to the map's exposure
    true_inverse_range: np.ndarray | None = None  # [6, S, S], for the ground-truth prior alone
