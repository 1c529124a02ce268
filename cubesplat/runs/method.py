"""What the runner needs of a method."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cubesplat.cameras.equirect import Equirect
from cubesplat.slam.config import Config
from cubesplat.splatting.gaussians import Gaussians
from cubesplat.stopwatch import Stopwatch


class System(Protocol):
    faces: tuple[str, ...]  # the cube faces that it maps
    stopwatch: Stopwatch
    counts: Counter[str]

    def process(self, image: np.ndarray, held_out: bool = False) -> None: ...

    def finish(self) -> None: ...

    def poses(self) -> dict[int, np.ndarray]: ...

    def keyframe_indices(self) -> list[int]: ...

    def gaussians(self) -> Gaussians: ...


@dataclass(frozen=True)
class Method:
    name: str
    label: str  # for tables
    defaults: Config
    create: Callable[[Equirect, Config, str], System]  # the last argument is the device
