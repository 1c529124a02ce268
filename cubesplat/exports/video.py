"""Writing H.264 video."""

import struct
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import av
import numpy as np

_BT709 = 1  # FFmpeg's number for the matrix and for the primaries
_SRGB = 13  # and for the transfer curve
# Spherical Video V1: a box with this id in the video's track tells players to wrap it round the viewer.
_SPHERICAL_ID = bytes.fromhex("ffcc8263f8554a938814587a02521fdd")
_TAGS = {"Spherical": "true", "Stitched": "true", "StitchingSoftware": "CubeSplat", "ProjectionType": "equirectangular"}
_SPHERICAL = (
    '<?xml version="1.0"?><rdf:SphericalVideo xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
    'xmlns:GSpherical="http://ns.google.com/videos/1.0/spherical/">'
    + "".join(f"<GSpherical:{tag}>{text}</GSpherical:{tag}>" for tag, text in _TAGS.items())
    + "</rdf:SphericalVideo>"
)


def write_video(path: Path, images: Iterator[np.ndarray], fps: int) -> None:
    """An MP4 of uint8 RGB images, whose sides must be even."""
    first = next(images)
    with path.open("wb") as file, av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=fps, options={"crf": "18", "preset": "veryfast"})
        (stream.height, stream.width, _), stream.pix_fmt = first.shape, "yuv420p"
        codec = stream.codec_context  # untagged, players guess the colours from the size
        codec.colorspace, codec.color_primaries, codec.color_trc = _BT709, _BT709, _SRGB
        for image in chain([first], images):
            frame = av.VideoFrame.from_ndarray(image, "rgb24").reformat(format="yuv420p", dst_colorspace="ITU709")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def mark_as_panorama(path: Path) -> None:
    """For a file from `write_video`. Its index comes last, so that growing it moves no frame."""
    payload = _SPHERICAL_ID + _SPHERICAL.encode()
    box = struct.pack(">I4s", 8 + len(payload), b"uuid") + payload
    with path.open("r+b") as file:
        at = 0
        for wanted in (b"moov", b"trak"):
            while True:
                file.seek(at)
                size, name, long_size = struct.unpack(">I4sQ", file.read(16))
                if name == wanted:
                    break
                at += long_size if size == 1 else size
            file.seek(at)
            file.write(struct.pack(">I", size + len(box)))
            end, at = at + size, at + 8
        file.seek(end)
        rest = file.read()
        file.seek(end)
        file.write(box + rest)
