"""One rendered panorama with its ground truth, and the four files that hold it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from cubesplat.files import atomic


@dataclass(frozen=True)
class Frame:
    colour: np.ndarray  # [H, W, 3] uint8 sRGB
    range: np.ndarray  # [H, W] float32 metres along the pixel centre's ray; 0 where it hits nothing
    semantic: np.ndarray  # [H, W] uint8
    instance: np.ndarray  # [H, W] uint16
    normals: np.ndarray | None = None  # [H, W, 3] float32 unit vectors in the world; 0 where nothing is hit


def frame_files(index: int) -> tuple[str, str, str, str]:
    """Paths inside a sequence, in the order of Frame's fields."""
    name = f"{index:06d}"
    return f"rgb/{name}.png", f"depth/{name}.tiff", f"semantic/{name}.png", f"instance/{name}.png"


def write_frame(folder: Path, index: int, frame: Frame) -> None:
    for name, pixels in zip(frame_files(index), vars(frame).values(), strict=False):
        with atomic(folder / name) as draft:
            Image.fromarray(pixels).save(draft, compression="tiff_adobe_deflate")


def read_frame(folder: Path, index: int) -> Frame:
    return Frame(*(np.array(Image.open(folder / name)) for name in frame_files(index)))
