"""Reading and writing one picture, and the sizes that a picture may have."""

import io
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from cubesplat.errors import CubeSplatError

SUFFIXES = (".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
MIN_SIDE, MAX_SIDE, MAX_PIXELS = 64, 12288, 12288 * 6144
MAX_BYTES = 2**30
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP")


def check_size(name: object, width: int, height: int, least: int = MIN_SIDE) -> None:
    if min(width, height) < least or max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise CubeSplatError(
            f"{name} is {width}×{height}: resize it to between {2 * least}×{least} and {MAX_SIDE}×{MAX_SIDE // 2}"
        )


def read_image(path: Path, flags: int = cv2.IMREAD_COLOR_RGB, least: int = MIN_SIDE) -> np.ndarray:
    """uint8 RGB [H, W, 3], turned as its EXIF orientation says, unless OpenCV's `flags` ask for something else."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise CubeSplatError(f"{path} is over the limit of {MAX_BYTES >> 30} GiB for a picture: resize it")
        return decode_image(path, path.read_bytes(), flags, least)
    except OSError as error:
        raise CubeSplatError(f"cannot read {path} ({error.strerror}): check its path") from None


def decode_image(name: object, data: bytes, flags: int = cv2.IMREAD_COLOR_RGB, least: int = MIN_SIDE) -> np.ndarray:
    """Pillow checks the header before anything is decoded; OpenCV decodes, because it is quicker."""
    damaged = CubeSplatError(f"cannot read {name} (it is not a whole PNG, JPEG, TIFF or WebP): replace or remove it")
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(io.BytesIO(data), formats=_FORMATS) as header,
        ):
            check_size(name, *header.size, least)
            header.verify()  # or libpng would print its own complaint
    except Image.DecompressionBombError:
        raise CubeSplatError(f"{name} is far too large: resize it to at most {MAX_SIDE}×{MAX_SIDE // 2}") from None
    except (OSError, SyntaxError, ValueError):
        raise damaged from None
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if image is None:
        raise damaged
    return image


def write_png(path: Path, image: np.ndarray) -> None:
    """Grey, RGB or RGBA. `cv2.imwrite` would keep quiet about a full disk."""
    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR if image.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)
    path.write_bytes(cv2.imencode(".png", image)[1].data)
