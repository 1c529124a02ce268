"""A sequence of frames: the TUM layout, or a bare folder of images."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from natsort import natsorted, ns

from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.errors import CubeSplatError
from cubesplat.files import sha256
from cubesplat.sequences.images import SUFFIXES, read_panorama
from cubesplat.sequences.rows import read_rows


@dataclass(frozen=True)
class Sequence:
    """Frames alone: ground truth is for the evaluator to find."""

    folder: Path
    timestamps: tuple[float, ...]
    paths: tuple[Path, ...]

    def __len__(self) -> int:
        return len(self.paths)

    @cached_property
    def camera(self) -> Camera:
        height, width, _ = read_panorama(self.paths[0]).shape
        return Camera(Equirect(width, height))

    @cached_property
    def content_hash(self) -> str:
        """Of the frames and their times, wherever they are stored."""
        rows = (f"{time:.9f} {sha256(path)}\n" for time, path in zip(self.timestamps, self.paths, strict=True))
        return hashlib.sha256("".join(rows).encode()).hexdigest()

    def read(self, index: int) -> np.ndarray:
        image = read_panorama(self.paths[index])
        if image.shape[:2] != (self.camera.height, self.camera.width):
            raise CubeSplatError(
                f"{self.paths[index]} is {image.shape[1]}×{image.shape[0]}, but the first frame is "
                f"{self.camera.width}×{self.camera.height}: all frames must have one size"
            )
        return image


def find_file(folder: Path, name: str) -> Path | None:
    """`name` in any letter case."""
    return min((path for path in folder.iterdir() if path.name.lower() == name), default=None)


def open_sequence(folder: Path) -> Sequence:
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise CubeSplatError(f"{folder} {problem}: give a folder of panoramas, or one with an rgb.txt")
    if (folder / "unfinished.json").exists():
        raise CubeSplatError(f"{folder} is only partly rendered: run the same 'cubesplat synpano render' to finish it")
    frame_list = find_file(folder, "rgb.txt")
    frames = _listed_frames(frame_list) if frame_list else _loose_frames(folder)
    timestamps = tuple(sorted(frames))
    return Sequence(folder, timestamps, tuple(frames[time] for time in timestamps))


def _listed_frames(frame_list: Path) -> dict[float, Path]:
    frames: dict[float, Path] = {}
    for row in read_rows(frame_list, "timestamp filename"):
        fields = row.fields(at_most=2)
        if len(fields) < 2:
            raise row.error("expected 'timestamp filename'")
        time, path = row.number(fields[0]), frame_list.parent / fields[1].replace("\\", "/")
        if time in frames:
            raise row.error(f"the timestamp {fields[0]} is repeated: each frame needs its own")
        if not path.is_file():
            raise row.error(f"there is no file '{fields[1]}': mend or delete the row")
        frames[time] = path
    if not frames:
        raise CubeSplatError(f"{frame_list} lists no frames: it needs rows of 'timestamp filename'")
    return frames


def _loose_frames(folder: Path) -> dict[float, Path]:
    paths = [path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")]
    if not paths:
        raise CubeSplatError(
            f"{folder} holds no rgb.txt and no PNG, JPEG, TIFF or WebP images: give the frames' folder"
        )
    if len({path.stem for path in paths}) < len(paths):
        raise CubeSplatError(f"{folder} holds frames that differ only in their suffix: keep one of each")
    # In 12.25.png the dot is a decimal point; in shot.25.png it is not.
    numbers = ns.FLOAT if all(re.fullmatch(r"\d+\.?\d*", path.stem) for path in paths) else ns.INT
    ordered = natsorted(sorted(paths), key=lambda path: path.stem, alg=ns.IGNORECASE | numbers)
    return {float(index): path for index, path in enumerate(ordered)}
