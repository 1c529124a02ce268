"""One frame with its ground truth, and the files that hold it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from cubesplat.errors import CubeSplatError
from cubesplat.files import atomic
from cubesplat.sequences.images import write_png

VISIBLE, OUT_OF_VIEW, HIDDEN = 0, 128, 255  # what becomes of a pixel's point in the next frame
PASSER, MOUNT = 128, 255  # what covers the scene at a pixel


@dataclass(frozen=True)
class Frame:
    colour: np.ndarray  # [H, W, 3] uint8 sRGB
    range: np.ndarray  # [H, W] float32 metres along the pixel centre's ray; 0 where it hits nothing
    semantic: np.ndarray  # [H, W] uint8
    instance: np.ndarray  # [H, W] uint16
    normals: np.ndarray | None = None  # [H, W, 3] float32 in the camera's axes, facing it; 0 where nothing is hit
    flow: np.ndarray | None = None  # [H, W, 2] float32 columns and rows to the same point in the next frame
    occlusion: np.ndarray | None = None  # [H, W] uint8: VISIBLE, OUT_OF_VIEW or HIDDEN
    clean: np.ndarray | None = None  # `colour` before it was degraded
    cover: np.ndarray | None = None  # [H, W] uint8: PASSER or MOUNT where `colour` shows one, else 0

    @property
    def undegraded(self) -> np.ndarray:
        return self.colour if self.clean is None else self.clean


BASIC_LAYERS = ("colour", "range", "semantic", "instance")
_FILES = {
    "colour": "rgb/{}.png",
    "range": "depth/{}.tiff",
    "semantic": "semantic/{}.png",
    "instance": "instance/{}.png",
    "normals": "normals/{}.png",
    "flow": "flow/{}.flo",
    "occlusion": "occlusion/{}.png",
    "clean": "clean/{}.png",
    "cover": "cover/{}.png",
}
_FLO_TAG = b"PIEH"
_NORMAL_ZERO, _NORMAL_UNIT = 32768, 32767  # 16-bit levels


def frame_file(layer: str, index: int) -> str:
    """The path inside a sequence of one of Frame's fields."""
    return _FILES[layer].format(f"{index:06d}")


def write_frame(folder: Path, index: int, frame: Frame) -> None:
    for layer, pixels in vars(frame).items():
        if pixels is not None:
            with atomic(folder / frame_file(layer, index)) as draft:
                _write(draft, layer, pixels)


def read_frame(folder: Path, index: int, layers: Iterable[str] = BASIC_LAYERS) -> Frame:
    pixels = {}
    for layer in layers:
        path = folder / frame_file(layer, index)
        try:
            pixels[layer] = _read(path, layer)
        except (OSError, ValueError, SyntaxError, TypeError, cv2.error):
            raise CubeSplatError(f"cannot read {path}: render the sequence again with --overwrite") from None
    return Frame(**pixels)


def _write(path: Path, layer: str, pixels: np.ndarray) -> None:
    if layer == "flow":
        path.write_bytes(_FLO_TAG + np.array(pixels.shape[1::-1], "<i4").tobytes() + pixels.astype("<f4").tobytes())
    elif layer == "normals":  # Pillow has no 16-bit colour
        write_png(path, np.rint(pixels * _NORMAL_UNIT + _NORMAL_ZERO).astype(np.uint16))
    else:
        Image.fromarray(pixels).save(path, compression="tiff_adobe_deflate")


def _read(path: Path, layer: str) -> np.ndarray:
    if layer == "flow":
        words = np.fromfile(path, "<f4", offset=len(_FLO_TAG))
        return words[2:].reshape(*words[:2].view("<i4")[::-1], 2)
    if layer == "normals":
        levels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)[..., ::-1]
        return (levels.astype(np.float32) - _NORMAL_ZERO) / _NORMAL_UNIT
    with Image.open(path) as image:
        return np.array(image)
