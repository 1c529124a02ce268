"""A camera: a lens, the pixels of it that count, and how the cube of faces sits round it."""

from dataclasses import dataclass

import numpy as np

from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.rig import CUBE, face_size_for
from cubesplat.cameras.scaramuzza import Scaramuzza
from cubesplat.geometry import invert, rigid

RIG_FROM_PAL = invert(rigid(np.array(CUBE["up"], float)))  # a PAL points up, and its +y is the way ahead


@dataclass(frozen=True, eq=False)
class Camera:
    lens: Equirect | Scaramuzza
    mask: np.ndarray | None = None  # bool [height, width], False on a rig or an operator

    @property
    def width(self) -> int:
        return self.lens.width

    @property
    def height(self) -> int:
        return self.lens.height

    @property
    def rig_from_camera(self) -> np.ndarray:
        """Methods work in the rig's frame; poses are written in the lens's. They differ for a PAL alone."""
        return RIG_FROM_PAL if isinstance(self.lens, Scaramuzza) and self.lens.field[0] > 0 else np.eye(4)

    @property
    def face_size(self) -> int:
        return face_size_for(self.lens.circumference)
