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
    unit: float = 1.0  # by how much closed loops have stretched the lengths round it
    heir: "tuple[Frame, np.ndarray] | None" = None  # the keyframe that it moves with once retired, and the offset

    @property
    def local_from_world(self) -> np.ndarray:
        """The similarity that whatever is tied to this keyframe keeps its place in."""
        if self.heir:
            return self.heir[1] @ self.heir[0].local_from_world
        return np.diag([*[1 / self.unit] * 3, 1]) @ self.camera_from_world

    def retire(self, heir: "Frame") -> None:
        """Let go of the images, and from now on move with `heir`."""
        self.heir = heir, self.local_from_world @ np.linalg.inv(heir.local_from_world)
        self.faces, self.valid = self.faces[:0].copy(), None
