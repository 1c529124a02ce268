"""What the runner needs of a method."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from cubesplat.cameras.camera import Camera
from cubesplat.settings import Settings
from cubesplat.splatting.gaussians import Gaussians
from cubesplat.stopwatch import Stopwatch


class System(Protocol):
    faces: tuple[str, ...]  # the cube faces that it maps
    stopwatch: Stopwatch
    counts: Counter[str]

    def process(self, image: np.ndarray, held_out: bool = False, ranges: np.ndarray | None = None) -> None:
        """Take the next image, uint8 RGB. True `ranges` [H, W] come only with the setting depth=ground-truth."""

    def finish(self) -> None: ...

    def poses(self) -> dict[int, np.ndarray]:
        """world_from_rig by frame index. A lost frame has none."""

    def keyframe_indices(self) -> list[int]: ...

    def gaussians(self) -> Gaussians: ...


@dataclass(frozen=True)
class Method:
    name: str
    label: str  # for tables
    defaults: Settings
    create: Callable[[Camera, Any, str], System]  # from settings of the type of `defaults`, and a device
    quick: Mapping[str, Any] = field(default_factory=dict)  # settings that reach every kernel with little work
