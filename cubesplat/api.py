"""The Python API: feed frames, and get poses and renders back."""

import hashlib
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cubesplat.cameras.camera import Camera
from cubesplat.errors import CubeSplatError
from cubesplat.files import sole_writer
from cubesplat.maps import Map
from cubesplat.methods import DEFAULT, METHODS
from cubesplat.runs.arrays import as_rgb, camera_of
from cubesplat.runs.frames import takes_true_ranges
from cubesplat.runs.job import resolve, work_of
from cubesplat.runs.method import Method, Program
from cubesplat.runs.online import State
from cubesplat.runs.record import Record, check_hold_out, is_held_out, read_record
from cubesplat.runs.saving import Origin, holds_a_run, save_run
from cubesplat.runs.warmup import warm_up
from cubesplat.sequences.sequence import Sequence
from cubesplat.splatting.devices import choose_device
from cubesplat.splatting.gaussians import Gaussians
from cubesplat.splatting.ply import SplatMap


class Slam:
    """Tracks and maps the frames that it is given. Poses are world_from_camera, [4, 4].

    With no `camera`, it is made from the first frame: a panorama, or the lens in `calibration` with its `field`, less
    what `mask` hides. These and `hold_out` are as in `cubesplat run`, and `settings` are the keys of its `--set`.
    """

    def __init__(
        self,
        camera: Camera | None = None,
        *,
        method: str | Method = DEFAULT.name,
        calibration: Path | str | None = None,
        field: tuple[float, float] | None = None,
        mask: Path | str | None = None,
        hold_out: int = 0,
        device: str = "auto",
        **settings: Any,
    ) -> None:
        found = METHODS.get(method) if isinstance(method, str) else method
        if found is None or isinstance(found.create, Program):
            raise CubeSplatError(
                f"the method must be one of {', '.join(METHODS)}, or a Method that takes single frames"
            )
        if camera is not None and (not isinstance(camera, Camera) or calibration or field or mask is not None):
            raise CubeSplatError("give either a sequence's camera, or calibration=, field= and mask=")
        check_hold_out(hold_out)
        self._method, self._create, self._config = found, found.create, found.defaults.updated(settings)
        self._camera, self._optics = camera, (calibration, field, mask)
        self._hold_out, self._device = hold_out, choose_device(device)[0]
        self._state: State | None = None
        self._map: Map | None = None
        self._saved: list[Record] = []
        self._timestamps: list[float] = []
        self._content, self._finished = hashlib.sha256(), False

    def process(
        self, image: ArrayLike, timestamp: float | None = None, ranges: ArrayLike | None = None
    ) -> np.ndarray | None:
        """Take the next frame, uint8 RGB or grey. Returns its pose as now known, or None if it is lost."""
        if self._finished:
            raise CubeSplatError("this Slam is finished: make a new one for more frames")
        image, index = as_rgb(image), len(self._timestamps)
        time = float(index if timestamp is None else timestamp)
        if not math.isfinite(time) or (index and time <= self._timestamps[-1]):
            raise CubeSplatError(f"frame {index} has the timestamp {time}: each must be later than the one before")
        camera = self._camera = self._camera or camera_of(image, *self._optics)
        if image.shape[:2] != (camera.height, camera.width):
            raise CubeSplatError(
                f"frame {index} is {image.shape[1]}×{image.shape[0]}, but the camera is "
                f"{camera.width}×{camera.height}: all frames must have one size"
            )
        held_out = is_held_out(index, self._hold_out)
        ranges = self._checked_ranges(ranges, image.shape[:2], held_out)
        state = self._state = self._state or self._start(camera)
        self._timestamps.append(time)
        self._content.update(f"{time:.9f}".encode() + hashlib.sha256(image.data).digest())
        self._map, state.done = None, index + 1
        with state.clock():
            state.system.process(image, held_out, ranges)
        pose = state.system.pose(index)
        return None if pose is None else pose @ camera.rig_from_camera

    def finish(self) -> None:
        """Run the closing optimisation. No frames may follow."""
        state, _ = self._begun()
        if not self._finished:
            self._finished, self._map = True, None
            with state.clock():
                state.system.finish()

    def poses(self) -> dict[int, np.ndarray]:
        """By frame index, with every correction so far. A lost frame has none."""
        state, camera = self._begun()
        return {index: pose @ camera.rig_from_camera for index, pose in sorted(state.system.poses().items())}

    def keyframes(self) -> list[int]:
        return list(self._begun()[0].system.keyframe_indices())

    def map(self) -> Map:
        """A copy of the map as it is now. It is empty until the camera has moved."""
        state, camera = self._begun()
        if self._map is None:
            splats = SplatMap(Gaussians(state.system.gaussians().rows.copy()))
            self._map = Map(splats, camera.rig_from_camera, self._config.face_size_on(camera))
        return self._map

    def save(self, out: Path | str, sequence: Sequence | None = None, overwrite: bool = False) -> Record:
        """Write a run folder, `partial` before `finish`. Name the `sequence` that was fed, to score the run later."""
        state, camera = self._begun()
        out, timestamps, content = Path(out), tuple(self._timestamps), self._content.hexdigest()
        origin = Origin("Python", None, {})
        if sequence is not None:
            if state.done > len(sequence) or sequence.camera is not camera:
                raise CubeSplatError(f"these are not the frames of {sequence.source}: start with Slam(sequence.camera)")
            origin, timestamps, content = Origin.of(sequence, out), sequence.timestamps, sequence.content_hash
        whole = self._finished and state.done == len(timestamps)
        outcome = state.outcome(None if whole else f"saved after {state.done} frames, before the end")
        work = work_of(self._method, self._config, self._hold_out, content, self._device)
        with sole_writer(out):
            if not overwrite and holds_a_run(out) and read_record(out) not in self._saved:
                raise CubeSplatError(f"{out} holds a different run: choose another folder, or pass overwrite=True")
            self._saved.append(save_run(out, self._method.label, work, outcome, camera, timestamps, origin))
        return self._saved[-1]

    def _start(self, camera: Camera) -> State:
        self._config = resolve(self._config, camera)
        warm_up(self._method, self._config, self._device, camera)
        return State(self._create(camera, self._config, self._device))

    def _begun(self) -> tuple[State, Camera]:
        if self._state is None or self._camera is None:
            raise CubeSplatError("there are no frames yet: call process first")
        return self._state, self._camera

    def _checked_ranges(self, ranges: ArrayLike | None, shape: tuple[int, ...], held_out: bool) -> np.ndarray | None:
        if not takes_true_ranges(self._config):
            if ranges is not None:
                raise CubeSplatError("ranges are used only with depth='ground-truth': set that, or leave them out")
            return None
        if held_out:
            return None
        ranges = np.array(ranges, np.float32)
        if ranges.shape != shape or not (np.isfinite(ranges) & (ranges >= 0)).all():
            raise CubeSplatError(f"depth='ground-truth' needs finite ranges of shape {shape}, with 0 for the sky")
        return ranges
