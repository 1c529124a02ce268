"""Reading one panorama."""

from pathlib import Path

import numpy as np
from PIL import Image

from cubesplat.errors import CubeSplatError

SUFFIXES = (".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
MIN_WIDTH, MAX_WIDTH = 128, 12288


def read_panorama(path: Path) -> np.ndarray:
    """uint8 RGB [H, 2H, 3]. The size is checked before anything is decoded."""
    try:
        with Image.open(path) as image:
            width, height = image.size
            if abs(width - 2 * height) > 2:
                raise CubeSplatError(f"{path} is {width}×{height}, not 2:1: export the frames as equirectangular")
            if not MIN_WIDTH <= width <= MAX_WIDTH:
                raise CubeSplatError(f"{path} is {width} wide: resize it to between {MIN_WIDTH} and {MAX_WIDTH}")
            if image.mode.startswith("I;16"):  # converting would clip it to white
                return (np.asarray(image) >> 8).astype(np.uint8)[..., None].repeat(3, axis=2)
            return np.asarray(image.convert("RGB"))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise CubeSplatError(f"cannot read {path} ({error}): replace or remove that frame") from None
