"""What the rest of the generator knows about a scene that Blender has built."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from blender_scenes import CLASSES


@dataclass(frozen=True)
class Survey:
    triangles: np.ndarray  # [N, 3, 3] corners in the world, of all that the camera can see
    triangle_instances: np.ndarray  # [N] instance ids
    instance_classes: np.ndarray  # [instances + 1] the class id of each instance id; instance 0 is the sky
    digest: str  # changes with the geometry, labels, materials and lights
    classes: tuple[str, ...] = CLASSES  # a class's id is its position here
    indoor: bool = True
    roam: np.ndarray | None = None  # [2, 3] the corners of the box that the scene's author keeps the camera in
    standpoints: np.ndarray | None = None  # [K, 3] in a user's scene, places on the floor with a view; the best first
    notes: tuple[str, ...] = ()  # what the user should know about the scene, a line each

    @cached_property
    def triangle_classes(self) -> np.ndarray:
        return self.instance_classes[self.triangle_instances]

    @property
    def size(self) -> str:
        """For messages, where it shows up a scene that is not in metres."""
        return " × ".join(f"{side:.1f}" for side in np.ptp(self.triangles, axis=(0, 1))) + " m"

    def labelled(self, names: Collection[str]) -> np.ndarray:
        """[N] whether each triangle has one of these classes."""
        return np.array([name in names for name in self.classes])[self.triangle_classes]
