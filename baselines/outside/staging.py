"""The folder that an outside command reads: frames, their camera and the held-out list, and no ground truth."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from baselines.outside.definition import Definition
from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import Rig
from cubesplat.errors import CubeSplatError
from cubesplat.files import write_json, write_text
from cubesplat.geometry import rigid
from cubesplat.progress import OnFrame
from cubesplat.sequences.images import write_png
from cubesplat.sequences.sequence import Sequence
from cubesplat.sequences.trajectory import Trajectory, write_trajectory

HELD_OUT = "held_out.txt"


class Staged(NamedTuple):
    timestamps: np.ndarray  # as the command is told them
    camera: dict[str, object]
    stopped_by: str | None  # why later frames are missing


class _View(NamedTuple):
    """Of the rig's frame, so that the command's poses are the rig's."""

    convert: Callable[[np.ndarray], np.ndarray]
    valid: np.ndarray  # bool [H, W]
    intrinsics: dict[str, float]


def stage(
    folder: Path, definition: Definition, sequence: Sequence, held_out: list[int], face_size: int, on_frame: OnFrame
) -> Staged:
    view = _pinhole(sequence.camera, face_size) if definition.input == "pinhole" else _equirect(sequence.camera)
    (folder / "rgb").mkdir(parents=True)
    names, stopped_by = [], None
    for index in range(len(sequence)):
        try:
            image = sequence.read(index)
        except CubeSplatError as error:
            stopped_by = str(error)
            break
        names.append(f"rgb/{index:06d}.png")
        write_png(folder / names[-1], view.convert(image))
        on_frame(index, len(sequence))  # the last tick waits for the command

    rate = definition.frame_rate
    times = np.arange(len(names)) / rate if rate else np.array(sequence.timestamps[: len(names)])
    # Some readers skip three lines without looking at them.
    rows = ["# frames", f"# {definition.input}", "# timestamp filename", *map("{:.9f} {}".format, times, names)]
    write_text(folder / "rgb.txt", "\n".join(rows) + "\n")
    write_text(folder / HELD_OUT, "".join(f"{index}\n" for index in held_out if index < len(names)))
    height, width = view.valid.shape
    camera: dict[str, object] = {"model": definition.input, "width": width, "height": height, **view.intrinsics}
    write_json(folder / "camera.json", camera)
    if not view.valid.all():
        write_png(folder / "mask.png", view.valid * np.uint8(255))
    if definition.dummy_truth:
        write_text(folder / "depth.txt", "\n".join(rows) + "\n")
        write_trajectory(folder / "groundtruth.txt", Trajectory(times, _noise(len(times))))
    return Staged(times, camera, stopped_by)


def _noise(count: int) -> np.ndarray:
    """Poses for programs that will not start without ground truth, and would abort on aligning to a constant one."""
    positions = np.random.default_rng(0).normal(size=(count, 3))
    return rigid(np.tile(np.eye(3), (count, 1, 1)), positions - positions[:1])


def _pinhole(camera: Camera, size: int) -> _View:
    resample, focal = Resampler(camera, Rig.of(("front",), size)), size / 2
    centre = focal - 0.5  # OpenCV's convention, with pixel centres on integers
    intrinsics = {"fx": focal, "fy": focal, "cx": centre, "cy": centre}
    return _View(lambda image: resample(image)[0], resample.valid[0], intrinsics)


def _equirect(camera: Camera) -> _View:
    lens = camera.lens
    usable = np.ones((lens.height, lens.width), bool) if camera.mask is None else camera.mask
    if isinstance(lens, Equirect):
        return _View(lambda image: image, usable, {})
    height = lens.circumference // 2
    table = lens.project(Equirect(2 * height, height).rays() @ camera.rig_from_camera[:3, :3]) - 0.5
    table = np.nan_to_num(table, nan=-2).astype(np.float32)

    def unwrap(image: np.ndarray) -> np.ndarray:
        return cv2.remap(image, table, np.empty(0), cv2.INTER_LINEAR)

    return _View(unwrap, unwrap((usable & lens.mask()) * np.uint8(255)) == 255, {})
