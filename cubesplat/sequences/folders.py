"""Frames that are image files: those that an rgb.txt lists, or else all that a folder holds."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from natsort import natsorted, ns

from cubesplat.errors import CubeSplatError
from cubesplat.files import check_format_version
from cubesplat.sequences.frames import Frames
from cubesplat.sequences.images import SUFFIXES, read_image
from cubesplat.sequences.rows import read_rows, read_text
from cubesplat.sequences.scans import file_digests

GENERATOR = "synpano"
RECORD, UNFINISHED = "sequence.json", "unfinished.json"  # a generated sequence's record, after and during its render
SEQUENCE_VERSION = 1  # the format_version of a generated sequence
_IMAGE_FOLDERS = ("images", "imgs", "rgb")


@dataclass(frozen=True)
class ImageFiles(Frames):
    timestamps: tuple[float, ...]
    paths: tuple[Path, ...]

    def describe(self, index: int) -> str:
        return str(self.paths[index])

    def digests(self, indices: Iterable[int]) -> list[str]:
        return file_digests([self.paths[index] for index in indices])

    def read(self, index: int) -> np.ndarray:
        return read_image(self.paths[index])


def find_file(folder: Path, name: str) -> Path | None:
    """`name` in any letter case."""
    return min((path for path in folder.iterdir() if path.name.lower() == name), default=None)


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise CubeSplatError(f"{path} is not JSON ({error}): mend it, or fetch it again") from None
    if not isinstance(content, dict):
        raise CubeSplatError(f"{path} holds no JSON object: mend it, or fetch it again")
    return content


def generator_record(source: Path) -> dict[str, Any]:
    """The sequence.json of a sequence that was generated here. For any other source it is empty."""
    path = source / RECORD
    record = read_json(path) if path.is_file() else {}
    if record.get("generator") != GENERATOR:
        return {}
    check_format_version(path, record.get("format_version"), SEQUENCE_VERSION)
    return record


def open_folder(folder: Path, mask: Path | None) -> ImageFiles:
    """No pose file has a say in which frames there are, so deleting the ground truth changes nothing."""
    if (folder / UNFINISHED).exists():
        raise CubeSplatError(f"{folder} is only partly rendered: run the same 'cubesplat synpano render' to finish it")
    generator_record(folder)  # a newer format may mean something else by the same files
    frame_list = find_file(folder, "rgb.txt")
    frames = _listed_frames(frame_list) if frame_list else _loose_frames(folder, mask)
    timestamps = tuple(sorted(frames))
    return ImageFiles(timestamps, tuple(frames[time] for time in timestamps))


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


def _loose_frames(folder: Path, mask: Path | None) -> dict[float, Path]:
    places = [folder, *(inner for name in _IMAGE_FOLDERS if (inner := find_file(folder, name)) and inner.is_dir())]
    paths = max((_images_in(place, mask) for place in places), key=len)
    if not paths:
        raise CubeSplatError(
            f"{folder} holds no rgb.txt and no PNG, JPEG, TIFF or WebP images: "
            "give the frames' folder, or the video or bag file itself"
        )
    if len({path.stem for path in paths}) < len(paths):
        raise CubeSplatError(f"{paths[0].parent} holds frames that differ only in their suffix: keep one of each")
    # In 12.25.png the dot is a decimal point; in shot.25.png it is not.
    numbers = ns.FLOAT if all(re.fullmatch(r"\d+\.?\d*", path.stem) for path in paths) else ns.INT
    ordered = natsorted(sorted(paths), key=lambda path: path.stem, alg=ns.IGNORECASE | numbers)
    return {float(index): path for index, path in enumerate(ordered)}


def _images_in(folder: Path, mask: Path | None) -> list[Path]:
    """A mask that is kept among the frames is not one of them."""
    paths = [path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")]
    return [path for path in paths if path.stem.lower() != "mask" and path.resolve() != mask]
