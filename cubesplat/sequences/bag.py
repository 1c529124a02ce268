"""Frames and poses in a ROS 1 bag."""

import hashlib
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rosbags.rosbag1 import Reader, ReaderError
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from cubesplat.errors import CubeSplatError
from cubesplat.sequences.frames import Frames
from cubesplat.sequences.images import check_size, decode_image
from cubesplat.sequences.scans import remembered

PALVIO_IMAGES, PALVIO_POSES = "/mindvision/mindvision/left/image_mono", "/vicon/pal/pal"
_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_TYPES = (*_IMAGE_TYPES, "nav_msgs/msg/Odometry")
# Bytes a pixel, and the way to RGB. OpenCV names a Bayer pattern by its second row, and ROS by its first.
_ENCODINGS = {
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "8UC1": (1, cv2.COLOR_GRAY2RGB),
    "mono16": (2, cv2.COLOR_GRAY2RGB),
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "8UC3": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2RGB),
}


class Bag(Frames):
    def __init__(self, path: Path) -> None:
        self._path, self._types = path, get_typestore(Stores.ROS1_NOETIC)
        with self._reading():
            self._reader = Reader(path)
            self._reader.open()
            weakref.finalize(self, self._reader.close)
            topics = sorted({link.topic for link in self._reader.connections if link.msgtype in _IMAGE_TYPES})
            self.is_palvio = PALVIO_IMAGES in topics
            if not self.is_palvio and len(topics) != 1:
                found = ", ".join(topics) or "none"
                raise CubeSplatError(f"{path} must have one image topic, and has {found}: see 'rosbag filter'")
            self._topic = PALVIO_IMAGES if self.is_palvio else topics[0]
            scan = remembered([path], self._scan)
        self._frames, self._pose_rows = scan["frames"], scan["poses"]
        self.timestamps = tuple(time for time, _, _ in self._frames)

    @property
    def pose_rows(self) -> list[list[float]]:
        return self._pose_rows

    def describe(self, index: int) -> str:
        return f"frame {index} of {self._path}"

    def digests(self, indices: Iterable[int]) -> list[str]:
        return [self._frames[index][2] for index in indices]

    def read(self, index: int) -> np.ndarray:
        time, recorded, _ = self._frames[index]
        with self._reading():
            message = next(found for stamp, _, found in self._messages((self._topic,), recorded) if stamp == time)
        if hasattr(message, "format"):
            return decode_image(self.describe(index), message.data.tobytes())
        return _raw_image(self.describe(index), message)

    def _scan(self) -> dict[str, list]:
        """Each frame's own stamp, when it was recorded, and its hash. A frame that was sent twice counts once.

        The poses are PALVIO's motion capture alone: another bag's odometry is not known to be ground truth.
        """
        frames: dict[float, tuple[float, int, str]] = {}
        poses = []
        for time, recorded, message in self._messages((self._topic, PALVIO_POSES)):
            if hasattr(message, "data"):
                frames.setdefault(time, (time, recorded, hashlib.sha256(message.data).hexdigest()))
            else:
                place, turn = message.pose.pose.position, message.pose.pose.orientation
                poses.append([time, place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w])
        return {"frames": sorted(frames.values()), "poses": poses}

    def _messages(self, topics: tuple[str, ...], at: int | None = None) -> Iterator[tuple[float, int, Any]]:
        links = [link for link in self._reader.connections if link.topic in topics and link.msgtype in _TYPES]
        for link, recorded, data in self._reader.messages(links, at, None if at is None else at + 1):
            message: Any = self._types.deserialize_ros1(data, link.msgtype)
            stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
            yield (stamp or recorded) / 10**9, recorded, message

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (ReaderError, SerdeError, OSError, ValueError, RuntimeError) as error:  # the last three: unpacking
            raise CubeSplatError(
                f"cannot read {self._path} ({error}): fetch it again, or mend it with 'rosbag reindex'"
            ) from None


def _raw_image(name: str, message: Any) -> np.ndarray:
    width, height = message.width, message.height
    check_size(name, width, height)
    if message.encoding not in _ENCODINGS:
        raise CubeSplatError(f"{name} is encoded as '{message.encoding}': convert it to {', '.join(_ENCODINGS)}")
    size, conversion = _ENCODINGS[message.encoding]
    if message.step < width * size or len(message.data) != height * message.step:
        raise CubeSplatError(f"{name} does not hold {width}×{height} pixels of {message.encoding}: record it again")
    pixels = message.data.reshape(height, message.step)[:, : width * size].reshape(height, width, size)
    if message.encoding == "mono16":
        pixels = pixels[..., 0 if message.is_bigendian else 1]
    return pixels.copy() if conversion is None else cv2.cvtColor(pixels, conversion)
