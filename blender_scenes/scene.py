"""An entry in the list of scenes."""

from dataclasses import dataclass
from importlib import import_module

import numpy as np


@dataclass(frozen=True)
class Scene:
    description: str
    indoor: bool
    module: str

    def build(self, seed: int) -> None:
        """Add the scene to Blender's current file. Needs bpy."""
        import_module(self.module).build(np.random.default_rng(seed))
