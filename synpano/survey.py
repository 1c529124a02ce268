"""What the rest of the generator knows about a scene that Blender has built."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Survey:
    triangles: np.ndarray  # [N, 3, 3] corners in the world
    triangle_classes: np.ndarray  # [N] class ids
    instance_classes: np.ndarray  # [instances + 1] the class id of each instance id; instance 0 is the sky
    digest: str  # changes with the geometry, labels, materials and lights
