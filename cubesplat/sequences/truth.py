"""The ground truth that lies beside a sequence's frames. It is for scoring, and for `--depth ground-truth` alone."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from cubesplat.errors import CubeSplatError
from cubesplat.sequences.folders import ImageFiles, find_file, generator_record, read_json
from cubesplat.sequences.images import read_image
from cubesplat.sequences.json_poses import read_omniblender, read_openmvg
from cubesplat.sequences.optics import BUILT_IN
from cubesplat.sequences.scans import file_digests
from cubesplat.sequences.sequence import Sequence
from cubesplat.sequences.trajectory import NamedPoses, Trajectory, from_quaternions, image_key, read_poses

_TABLE, _TRANSFORM, _CLOUD = "groundtruth.txt", "transform.json", "cloud.ply"
_VIEWS, _EXTRINSICS, _SFM = "data_views.json", "data_extrinsics.json", "sfm_data.json"
_RANGES, _CLEAN = "depth/{}.tiff", "clean/{}.png"


class Truth:
    """Whatever the source lacks is None, and nothing is read until it is asked for."""

    def __init__(self, sequence: Sequence) -> None:
        self._sequence, self._record = sequence, generator_record(sequence.source)

    @property
    def trajectory(self) -> Trajectory | None:
        """All of it, at its own rate and on the frames' clock. `Trajectory.at` interpolates it."""
        return self._poses[0]

    @property
    def ranges(self) -> Callable[[int], np.ndarray] | None:
        """Gives a frame's float32 [H, W] in metres, with 0 for the sky."""
        return self._read_ranges if self._layer(_RANGES) else None

    @property
    def clean(self) -> Callable[[int], np.ndarray] | None:
        """Gives a generated frame as it was before noise, blur or anything else spoilt it."""
        paths = self._layer(_CLEAN)
        return (lambda index: read_image(paths[index])) if paths else None

    @cached_property
    def cloud(self) -> np.ndarray | None:
        """[N, 3] in the trajectory's world."""
        from plyfile import PlyData, PlyParseError

        if not (path := self._file(_CLOUD)):
            return None
        try:
            vertices = PlyData.read(path)["vertex"]
            return np.stack([vertices[axis] for axis in "xyz"], axis=1).astype(float)
        except (PlyParseError, KeyError, ValueError) as error:
            raise CubeSplatError(f"{path} is not a PLY of points ({error}): replace or remove it") from None

    @property
    def indoor(self) -> bool | None:
        transform = self._file(_TRANSFORM)
        stated = (read_json(transform) if transform else self._record).get("indoor")
        return bool(stated) if stated in (True, False) else None

    @property
    def dataset(self) -> str | None:
        """Sequences that were generated here are "SynPano"; the paper's own are "SynPano (released)"."""
        if self._record:
            return "SynPano"
        return "PALVIO" if self._sequence.options.get("calibration") == BUILT_IN else self._poses[1]

    @cached_property
    def content_hash(self) -> str:
        """Of all that is here, so that scores can tell when they are stale."""
        files = [path for name in (_TABLE, _TRANSFORM, _VIEWS, _EXTRINSICS, _SFM, _CLOUD) if (path := self._file(name))]
        files += [path for path in self._layer(_RANGES) + self._layer(_CLEAN) if path.is_file()]
        return hashlib.sha256(str([file_digests(files), self._sequence.frames.pose_rows]).encode()).hexdigest()

    @cached_property
    def _poses(self) -> tuple[Trajectory | None, str | None]:
        """With the data set that their form belongs to."""
        views, extrinsics = (self._file(name) or self._file(_SFM) for name in (_VIEWS, _EXTRINSICS))
        if table := self._file(_TABLE):
            trajectory, named = read_poses(table)
            if not named:
                return trajectory, None
        elif transform := self._file(_TRANSFORM):
            named = read_omniblender(transform)
        elif views and extrinsics:
            named = read_openmvg(views, extrinsics)
        else:
            return self._recorded_poses(), None
        assert isinstance(self._sequence.frames, ImageFiles)
        return _timed(named, self._sequence.frames), named.dataset

    def _recorded_poses(self) -> Trajectory | None:
        rows = self._sequence.frames.pose_rows
        return from_quaternions(self._sequence.source, np.array(rows)) if rows else None

    def _file(self, name: str) -> Path | None:
        return find_file(self._sequence.source, name) if self._sequence.paths else None

    def _layer(self, pattern: str) -> list[Path]:
        """A file for each frame, if the first frame has one."""
        paths = [self._sequence.source / pattern.format(path.stem) for path in self._sequence.paths]
        return paths if paths and paths[0].is_file() else []

    def _read_ranges(self, index: int) -> np.ndarray:
        path = self._sequence.source / _RANGES.format(self._sequence.paths[index].stem)
        ranges, camera = read_image(path, cv2.IMREAD_UNCHANGED), self._sequence.camera
        if ranges.dtype != np.float32 or ranges.shape != (camera.height, camera.width):
            raise CubeSplatError(f"{path} must hold a float32 range in metres for each pixel of its frame: replace it")
        return np.where(np.isfinite(ranges), ranges, 0)


def open_truth(sequence: Sequence) -> Truth:
    return Truth(sequence)


def _timed(named: NamedPoses, files: ImageFiles) -> Trajectory:
    times = {image_key(path.name): time for path, time in zip(files.paths, files.timestamps, strict=True)}
    posed = [name for name in times if name in named.world_from_camera]
    if named.world_from_camera and not posed:
        raise CubeSplatError(
            f"the ground truth is for images such as '{next(iter(named.world_from_camera))}', but the frames "
            f"are named like {files.paths[0]}: give them their own names back"
        )
    poses = np.array([named.world_from_camera[name] for name in posed]).reshape(-1, 4, 4)
    return Trajectory(np.array([times[name] for name in posed]), poses)
