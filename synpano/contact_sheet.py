"""One picture of a whole sequence: a row for each of a few frames, and a column for each kind of data."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from cubesplat.files import atomic
from synpano.frame import VISIBLE, Frame

ROWS = 6
_TILE_WIDTH, _GAP = 400, 4
_RANGES = 0.4, 60.0  # metres at the two ends of the colour scale, which is logarithmic


def write_contact_sheet(path: Path, frames: Iterable[tuple[int, Frame]]) -> None:
    rows = [[_tile(picture, f"{title} {i}") for title, picture in _pictures(frame).items()] for i, frame in frames]
    width, height = (side + _GAP for side in rows[0][0].size)
    sheet = Image.new("RGB", (len(rows[0]) * width - _GAP, len(rows) * height - _GAP))
    for row, tiles in enumerate(rows):
        for column, tile in enumerate(tiles):
            sheet.paste(tile, (column * width, row * height))
    with atomic(path) as draft:
        sheet.save(draft, quality=88)


def _tile(picture: np.ndarray, title: str) -> Image.Image:
    size = _TILE_WIDTH, round(_TILE_WIDTH * picture.shape[0] / picture.shape[1])
    tile = Image.fromarray(picture).resize(size, Image.Resampling.LANCZOS)
    ImageDraw.Draw(tile).text((5, 3), title, font_size=13, stroke_width=2, stroke_fill="black")
    return tile


def _pictures(frame: Frame) -> dict[str, np.ndarray]:
    nearness = np.interp(np.log(frame.range.clip(_RANGES[0])), np.log(_RANGES), (255, 0)).astype(np.uint8)
    truth = {
        "range": cv2.applyColorMap(nearness, cv2.COLORMAP_TURBO)[..., ::-1],
        "class": _label_colours(frame.semantic),
        "instance": _label_colours(frame.instance),
    }
    if frame.normals is not None:
        truth["normals"] = (127.5 - 127 * frame.normals).astype(np.uint8)
    pictures = {"frame": frame.colour} | {title: image * (frame.range > 0)[..., None] for title, image in truth.items()}
    if frame.flow is not None and frame.occlusion is not None:
        pictures["flow"] = _flow_colours(frame.flow) * (frame.occlusion == VISIBLE)[..., None]
    return pictures


def _label_colours(labels: np.ndarray) -> np.ndarray:
    """Irrational steps keep the colours of neighbouring ids far apart."""
    hue, saturation, value = (np.arange(labels.max() + 1.0) * step % 1 for step in (0.618034, 0.414214, 0.302776))
    return _from_hsv(hue, 0.4 + 0.5 * saturation, 0.6 + 0.4 * value)[0, labels]


def _flow_colours(flow: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(flow, axis=-1)
    hue = np.arctan2(flow[..., 1], flow[..., 0]) / (2 * np.pi) % 1
    return _from_hsv(hue, np.minimum(length / (np.percentile(length, 90) + 1e-6), 1), np.ones_like(length))


def _from_hsv(*channels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor((255 * np.dstack(channels)).astype(np.uint8), cv2.COLOR_HSV2RGB_FULL)
