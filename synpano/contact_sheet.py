"""One picture of a whole sequence: a row for each of a few frames, and a column for each kind of data."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from cubesplat.files import atomic
from synpano.frame import VISIBLE, Frame

ROWS = 6
_TILE_WIDTH, _GAP = 400, 4
_FAR = 0.4, 60.0  # metres at the two ends of the colour scale, which is logarithmic


def write_contact_sheet(path: Path, frames: dict[int, Frame]) -> None:
    rows = {index: _pictures(frame) for index, frame in frames.items()}
    first = next(iter(frames.values()))
    width, height = _TILE_WIDTH, round(_TILE_WIDTH * first.range.shape[0] / first.range.shape[1])
    sheet = Image.new("RGB", (max(map(len, rows.values())) * (width + _GAP) - _GAP, len(rows) * (height + _GAP) - _GAP))
    pen = ImageDraw.Draw(sheet)
    for row, (index, pictures) in enumerate(rows.items()):
        for column, (title, picture) in enumerate(pictures.items()):
            left, top = column * (width + _GAP), row * (height + _GAP)
            sheet.paste(Image.fromarray(picture).resize((width, height), Image.Resampling.LANCZOS), (left, top))
            pen.text((left + 5, top + 3), f"{title} {index}", font_size=13, stroke_width=2, stroke_fill="black")
    with atomic(path) as draft:
        sheet.save(draft, quality=88)


def _pictures(frame: Frame) -> dict[str, np.ndarray]:
    nearness = np.interp(np.log(frame.range.clip(_FAR[0])), np.log(_FAR), (255, 0)).astype(np.uint8)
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
    hue, saturation, value = (labels * step % 1 for step in (0.618034, 0.414214, 0.302776))
    return _from_hsv(hue, 0.4 + 0.5 * saturation, 0.6 + 0.4 * value)


def _flow_colours(flow: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(flow, axis=-1)
    hue = np.arctan2(flow[..., 1], flow[..., 0]) / (2 * np.pi) % 1
    return _from_hsv(hue, np.minimum(length / (np.percentile(length, 90) + 1e-6), 1), np.ones_like(length))


def _from_hsv(*channels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor((255 * np.dstack(channels)).astype(np.uint8), cv2.COLOR_HSV2RGB_FULL)
