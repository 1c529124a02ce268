"""Which lens a source's frames were taken through."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.scaramuzza import PALVIO, Scaramuzza, read_calibration
from cubesplat.errors import CubeSplatError
from cubesplat.sequences.folders import generator_record
from cubesplat.sequences.frames import Frames
from cubesplat.sequences.image_circles import find_field, is_dual_fisheye

BUILT_IN = "palvio"  # in place of a calibration file
STITCH = "stitch it and export it as equirectangular with the camera maker's software"
_LOOKS = 5  # frames that the field is found from


def find_lens(
    source: Path, frames: Frames, indices: range, calibration: Path | str | None, field: Iterable[float] | None
) -> Equirect | Scaramuzza:
    first, name = frames.read(indices[0]), frames.describe(indices[0])
    height, width, _ = first.shape
    if calibration is None and (generated := generator_record(source).get("camera", {})).get("field"):
        calibration, field = source / "calibration.txt", field or generated["field"]
    if calibration is None:
        if abs(width - 2 * height) > 2:
            raise CubeSplatError(
                f"{name} is {width}×{height}, not 2:1: {STITCH}, or give a PAL's or fisheye's --calibration"
            )
        if is_dual_fisheye(first):
            raise CubeSplatError(f"{name} shows two fisheye discs, not a panorama: {STITCH}")
        if field is not None:
            raise CubeSplatError("a panorama sees everything: drop --field, or give the lens's --calibration")
        return Equirect(width, height)

    lens = PALVIO if calibration == BUILT_IN else read_calibration(Path(calibration))
    if (lens.width, lens.height) != (width, height):
        raise CubeSplatError(
            f"the calibration {calibration} is for {lens.width}×{lens.height}, but {name} is {width}×{height}: "
            "give this camera's calibration, and frames at the size that it was made for"
        )
    if field is not None:
        return _with_field(lens, *field)
    if calibration == BUILT_IN:
        return lens
    found = find_field(lens, [first, *_looks(frames, indices, first.shape)])
    if found is None:
        raise CubeSplatError(f"the frames of {source} are too dark to show the lens's field: give it with --field")
    return replace(lens, field=found)


def _with_field(lens: Scaramuzza, inner: float, outer: float) -> Scaramuzza:
    if not 0 <= inner < outer <= 180:
        raise CubeSplatError(f"the field {inner:g} {outer:g} must be two rising angles from 0 to 180, such as 40 120")
    lens = replace(lens, field=(float(inner), float(outer)))
    if lens.resized(128).mask().mean() < 0.01:
        raise CubeSplatError(f"the lens sees next to nothing from {inner:g}° to {outer:g}°: choose another --field")
    return lens


def _looks(frames: Frames, indices: range, shape: tuple[int, ...]) -> list[np.ndarray]:
    """Later frames, spread out. A bad one is left for the run to report, which keeps the work up to it."""
    images = []
    for index in indices[:: -(-len(indices) // _LOOKS)][1:]:
        with suppress(CubeSplatError):
            images.append(frames.read(index))
    return [image for image in images if image.shape == shape]
