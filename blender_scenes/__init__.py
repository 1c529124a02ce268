"""Scenes built in code for Blender. This list and the class table load without bpy."""

from dataclasses import dataclass
from importlib import import_module

import numpy as np

# A class's id is its position here, so new classes go at the end.
CLASSES = (
    "sky", "floor", "wall", "ceiling", "door", "window", "glass", "ground", "desk", "chair", "cabinet", "shelf",
    "board", "picture", "lamp", "clock", "radiator", "book", "bag", "plant", "bin", "device", "clutter",
)  # fmt: skip
CLASS_PROPERTY = "class"  # the custom property in which each object names its class


@dataclass(frozen=True)
class Scene:
    description: str
    indoor: bool
    module: str

    def build(self, seed: int) -> None:
        """Add the scene to Blender's current file. Needs bpy."""
        import_module(self.module).build(np.random.default_rng(seed))


SCENES = {
    "classroom": Scene(
        "A daylit classroom with rows of desks, a chalkboard, bookshelves and posters",
        indoor=True,
        module="blender_scenes.classroom",
    ),
}
