"""A sequence: the chosen frames of a folder, a video or a ROS bag, and the camera that took them."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cubesplat.cameras.camera import Camera
from cubesplat.cameras.scaramuzza import Scaramuzza
from cubesplat.errors import CubeSplatError
from cubesplat.sequences.folders import ImageFiles, open_folder
from cubesplat.sequences.frames import Frames
from cubesplat.sequences.masks import read_mask
from cubesplat.sequences.optics import BUILT_IN, STITCH, find_lens

VIDEOS, BAG = (".m4v", ".mkv", ".mov", ".mp4", ".webm"), ".bag"
_UNSTITCHED = (".360", ".insp", ".insv", ".lrv", ".osv")


@dataclass(frozen=True, eq=False)
class Sequence:
    """Frames alone: ground truth is for the evaluator to find. An index counts the chosen frames from 0."""

    source: Path
    options: dict[str, Any]  # JSON values with which `open_sequence` opens it again, from any working folder
    camera: Camera
    frames: Frames  # all that the source has
    indices: range  # of the chosen ones among them

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def name(self) -> str:
        return self.source.resolve().name if self.source.is_dir() else self.source.stem

    @cached_property
    def timestamps(self) -> tuple[float, ...]:
        """Seconds, or a frame's number in the source where that has no times."""
        return tuple(self.frames.timestamps[index] for index in self.indices)

    @cached_property
    def paths(self) -> tuple[Path, ...]:
        """The frames' files. A video or a bag has none."""
        return tuple(self.frames.paths[index] for index in self.indices) if isinstance(self.frames, ImageFiles) else ()

    @cached_property
    def content_hash(self) -> str:
        """Of the frames, their times, the lens and the mask, wherever they are stored."""
        rows = zip(self.timestamps, self.frames.digests(self.indices), strict=True)
        content = hashlib.sha256("".join(f"{time:.9f} {digest}\n" for time, digest in rows).encode())
        if isinstance(lens := self.camera.lens, Scaramuzza):
            content.update(np.hstack([lens.poly, lens.centre, *lens.stretch, lens.field]).astype("<f8").tobytes())
        if self.camera.mask is not None:
            content.update(np.packbits(self.camera.mask).tobytes())
        return content.hexdigest()

    def read(self, index: int) -> np.ndarray:
        """uint8 RGB [H, W, 3]. A video is quick to read in rising order."""
        image = self.frames.read(self.indices[index])
        if image.shape[:2] != (self.camera.height, self.camera.width):
            raise CubeSplatError(
                f"{self.frames.describe(self.indices[index])} is {image.shape[1]}×{image.shape[0]}, but the first "
                f"frame is {self.camera.width}×{self.camera.height}: all frames must have one size"
            )
        return image


def open_sequence(
    source: Path | str,
    calibration: Path | str | None = None,
    mask: Path | str | None = None,
    field: Iterable[float] | None = None,
    start: int = 0,
    stop: int | None = None,
    stride: int = 1,
) -> Sequence:
    """Every `stride`th frame from `start` up to, but not including, `stop`.

    `calibration` is a Scaramuzza file or "palvio", and `field` the least and most degrees that the lens sees from its
    axis. `mask` is a picture that is white on the pixels to keep.
    """
    if start < 0 or stride < 1 or (stop is not None and stop <= start):
        raise CubeSplatError("--start must be 0 or more, --stop more than --start, and --stride 1 or more")
    source, mask = Path(source), None if mask is None else Path(mask).resolve()
    frames, known_calibration = _open_frames(source, mask)
    calibration = calibration or known_calibration
    if calibration is not None:
        calibration = BUILT_IN if str(calibration) == BUILT_IN else str(Path(calibration).resolve())
    indices = range(len(frames.timestamps))[start:stop:stride]
    if not indices:
        raise CubeSplatError(f"{source} has {len(frames.timestamps)} frames, counted from 0: lower --start {start}")
    lens = find_lens(source, frames, indices, calibration, field)
    options = {
        "calibration": calibration,
        "mask": mask and str(mask),
        "field": list(lens.field) if isinstance(lens, Scaramuzza) else None,
        "start": int(start),
        "stop": stop and int(stop),
        "stride": int(stride) if stride > 1 else None,
    }
    camera = Camera(lens, read_mask(mask, lens) if mask else None)
    return Sequence(source, {name: value for name, value in options.items() if value}, camera, frames, indices)


def _open_frames(source: Path, mask: Path | None) -> tuple[Frames, str | None]:
    """The frames, and the calibration that this kind of source is known to have. PyAV and rosbags load slowly."""
    suffix = source.suffix.lower()
    if source.is_dir():
        return open_folder(source, mask), None
    if not source.is_file():
        raise CubeSplatError(f"{source} does not exist: give a folder of frames, a video or a ROS bag")
    if suffix in VIDEOS:
        from cubesplat.sequences.video import Video

        return Video(source), None
    if suffix == BAG:
        from cubesplat.sequences.bag import Bag

        bag = Bag(source)
        return bag, BUILT_IN if bag.is_palvio else None
    if suffix in _UNSTITCHED:
        raise CubeSplatError(f"{source} is a camera's unstitched recording: {STITCH}")
    raise CubeSplatError(f"{source} is not a folder: give a folder of frames, a video ({', '.join(VIDEOS)}) or a {BAG}")
