"""What the runner needs of a method."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from cubesplat.cameras.camera import Camera
from cubesplat.progress import OnFrame
from cubesplat.runs.outcome import Outcome
from cubesplat.sequences.sequence import Sequence
from cubesplat.settings import Settings
from cubesplat.splatting.gaussians import Gaussians
from cubesplat.stopwatch import Stopwatch


class System(Protocol):
    faces: tuple[str, ...]  # the cube faces that it maps
    stopwatch: Stopwatch
    counts: Counter[str]

    def process(self, image: np.ndarray, held_out: bool = False, ranges: np.ndarray | None = None) -> None:
        """Take the next image, uint8 RGB.

        True `ranges` [H, W] come only with the setting depth=ground-truth, and never with a held-out frame.
        """

    def finish(self) -> None: ...

    def poses(self) -> dict[int, np.ndarray]:
        """world_from_rig by frame index. A lost frame has none."""

    def pose(self, index: int) -> np.ndarray | None:
        """One of `poses`, at a cost that does not grow with their number."""

    def keyframe_indices(self) -> list[int]: ...

    def gaussians(self) -> Gaussians: ...


Observer = Callable[[System, int], None]  # sees the system after the frame of that index, and must not change it


class Program(ABC):
    """A method that takes the whole sequence at once, where a `System` takes a frame at a time."""

    @abstractmethod
    def identity(self) -> str:
        """Changes whenever something outside our own code would change the result."""

    @abstractmethod
    def run(self, sequence: Sequence, held_out: list[int], config: Any, log: Path, on_frame: OnFrame) -> Outcome: ...


@dataclass(frozen=True)
class Method:
    name: str
    label: str  # for tables
    defaults: Settings
    create: Callable[[Camera, Any, str], System] | Program  # from settings of the type of `defaults`, and a device
    quick: Mapping[str, Any] = field(default_factory=dict)  # settings that reach every kernel with little work
    resumable: bool = False  # its system can be pickled between frames, and then goes on to the same result
    file: Path | None = None  # the TOML file that defines it

    @property
    def address(self) -> str:
        """What finds this method again in another process."""
        return str(self.file or self.name)
