"""Poses in JSON: OmniBlender's transform.json, and OpenMVG's views and extrinsics."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from cubesplat.errors import CubeSplatError
from cubesplat.geometry import rigid
from cubesplat.sequences.folders import read_json
from cubesplat.sequences.trajectory import CAMERA_FROM_BLENDER_CAMERA, NamedPoses, checked_pose, image_key


def read_omniblender(path: Path) -> NamedPoses:
    poses = {}
    with _laid_out_as("OmniBlender", path):
        for frame in read_json(path)["frames"]:
            name, matrix = frame["file_path"], np.array(frame["transform_matrix"], float).reshape(4, 4)
            poses[image_key(name)] = checked_pose(f"{path}, {name}", matrix) @ CAMERA_FROM_BLENDER_CAMERA
    return NamedPoses("OmniBlender", poses)


def read_openmvg(views: Path, extrinsics: Path) -> NamedPoses:
    """The two may be one file. Its rotations are camera-from-world, but its centres are in the world."""
    with _laid_out_as("OpenMVG", views):
        entries = [view["value"]["ptr_wrapper"]["data"] for view in read_json(views)["views"]]
        pose_ids = {image_key(entry["filename"]): int(entry["id_pose"]) for entry in entries}
    poses = {}
    with _laid_out_as("OpenMVG", extrinsics):
        for entry in read_json(extrinsics)["extrinsics"]:
            rotation, centre = (np.array(entry["value"][part], float) for part in ("rotation", "center"))
            matrix = rigid(rotation.reshape(3, 3).T, centre.reshape(3))
            poses[int(entry["key"])] = checked_pose(f"{extrinsics}, key {entry['key']}", matrix)
    return NamedPoses("OpenMVG", {name: poses[key] for name, key in pose_ids.items() if key in poses})


@contextmanager
def _laid_out_as(layout: str, path: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise CubeSplatError(f"{path} is not as {layout} writes it ({problem}): mend it, or fetch it again") from None
