"""From a file to cube faces."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
import py360convert
from PIL import Image

from benchmarks.subject import Subject
from benchmarks.table import Row
from benchmarks.timing import best, once
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.resampling import Resampler
from cubesplat.exports.video import write_video
from cubesplat.sequences.sequence import Sequence, open_sequence

FRAMES = 8


def read_all(sequence: Sequence) -> None:
    deque(map(sequence.read, range(len(sequence))), maxlen=0)


def _pyav(path: Path) -> None:
    with av.open(path) as container:
        deque((frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)), maxlen=0)


def decoding(subject: Subject) -> Iterator[Row]:
    sequence = subject.first(FRAMES)
    count = len(sequence)
    if paths := sequence.paths:
        pillow = best(lambda: [np.asarray(Image.open(path)) for path in paths])
        yield Row(f"Decoding a `{paths[0].suffix}` frame", best(read_all, sequence) / count, "Pillow", pillow / count)
    with TemporaryDirectory() as folder:
        video = Path(folder, "video.mp4")
        write_video(video, map(sequence.read, range(count)), 30)
        ours, peer = best(lambda: read_all(open_sequence(video, **_lens(sequence)))), best(_pyav, video)
    yield Row("Decoding an H.264 frame", ours / count, "a bare PyAV loop", peer / count, f"opening, and {count} frames")


def _lens(sequence: Sequence) -> dict:
    return {key: value for key, value in sequence.options.items() if key in ("calibration", "field")}


def resampling(subject: Subject) -> Iterator[Row]:
    camera, image = subject.sequence.camera, subject.sequence.read(0)
    if not isinstance(camera.lens, Equirect):  # py360convert knows no other lens
        return
    ours, peer = Resampler(camera, subject.cube), (py360convert.e2c, image, subject.size, "bilinear", "list")
    first = once(lambda: Resampler(camera, subject.cube)(image))
    yield Row("The first panorama to six faces", first, "py360convert", once(*peer), "each builds its table")
    yield Row("A later panorama to six faces", best(ours, image), "py360convert", best(*peer))
