"""The two panorama layouts that the paper's data comes in. Both have Blender's camera axes."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from cubesplat.files import write_json, write_text
from cubesplat.progress import OnFrame
from cubesplat.sequences.trajectory import CAMERA_FROM_BLENDER_CAMERA
from synpano.exporting.source import Source


def write_released_synpano(sequence: Path, out: Path, on_frame: OnFrame) -> None:
    source = Source(sequence)
    names, poses = _write_images(source, out, "{:04d}.png", on_frame)
    xyzw = Rotation.from_matrix(poses[:, :3, :3]).as_quat()
    xyzw[1:] *= np.cumprod(np.where((xyzw[1:] * xyzw[:-1]).sum(axis=1) < 0, -1, 1))[:, None]  # no flips of sign
    numbers = (" ".join(f"{value:.9f}" for value in row) for row in np.hstack([poses[:, :3, 3], xyzw]))
    rows = (f"{index} {names[index]} {row}\n" for index, row in enumerate(numbers))
    write_text(out / "groundtruth.txt", "".join(["# frame_id image_name x y z qx qy qz qw\n", *rows]))


def write_omniblender(sequence: Path, out: Path, on_frame: OnFrame) -> None:
    source = Source(sequence)
    names, poses = _write_images(source, out, "{}.png", on_frame)
    frames = [{"file_path": name, "transform_matrix": pose.tolist()} for name, pose in zip(names, poses, strict=True)]
    indoor = bool(source.generated and source.generated.record.get("indoor"))
    write_json(out / "transform.json", {"indoor": indoor, "frames": frames})
    for first, split in enumerate(("train.txt", "test.txt")):
        write_text(out / split, "".join(f"{index}\n" for index in range(first, len(names), 2)))


def _write_images(source: Source, out: Path, pattern: str, on_frame: OnFrame) -> tuple[list[str], np.ndarray]:
    """Their names, and their poses."""
    names = [pattern.format(index) for index in range(len(source.frames))]
    (out / "images").mkdir()
    for index in source.indices(on_frame):
        if source.generated:
            shutil.copyfile(source.frames.paths[index], out / "images" / names[index])
        else:
            Image.fromarray(source.frames.read(index)).save(out / "images" / names[index])
    return names, source.world_from_camera @ CAMERA_FROM_BLENDER_CAMERA
