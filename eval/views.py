"""A stored map drawn at a run's poses, beside the real frames. The evaluator fixes the resolution and the mask."""

from pathlib import Path

import numpy as np
from PIL import Image

from cubesplat.cameras.faces import shrink
from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import CUBE, RING, Rig
from cubesplat.errors import CubeSplatError
from cubesplat.files import atomic
from cubesplat.geometry import invert
from cubesplat.runs.record import MAP, TRAJECTORY, Record
from cubesplat.sequences.sequence import Sequence
from cubesplat.sequences.trajectory import read_trajectory
from cubesplat.sequences.truth import open_truth
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.gaussians import COLOUR, Gaussians
from cubesplat.splatting.ply import read_map
from cubesplat.splatting.rasterizer import MapState
from eval.scores import ViewSet

FACES = tuple(CUBE)
MIN_OPACITY = 0.5  # under this, a pixel shows no surface


def read_poses(run: Path, sequence: Sequence) -> dict[int, np.ndarray]:
    """The run's world_from_camera by frame index."""
    estimate = read_trajectory(run / TRAJECTORY)
    index_at = {f"{time:.9f}": index for index, time in enumerate(sequence.timestamps)}
    try:
        indices = [index_at[f"{time:.9f}"] for time in estimate.timestamps]
    except KeyError as time:
        raise CubeSplatError(f"{run / TRAJECTORY} has a pose at {time}, where the sequence has no frame") from None
    return dict(zip(indices, estimate.world_from_camera, strict=True))


class Views:
    """All six faces of each tracked frame. Images are float32 from 0 to 1, and black where they are not `valid`."""

    def __init__(self, run: Path, record: Record, sequence: Sequence) -> None:
        self.rig = Rig.of(FACES, sequence.camera.face_size)
        self.resample = Resampler(sequence.camera, self.rig)
        self.valid = self.resample.valid
        names: dict[ViewSet, list[str]] = {"own": record.faces, "front": ["front"], "ring": list(RING)}
        self.sets = {name: [FACES.index(face) for face in faces] for name, faces in names.items()}
        camera_from_rig = invert(sequence.camera.rig_from_camera)
        self.world_from_rig = {index: pose @ camera_from_rig for index, pose in read_poses(run, sequence).items()}
        self.clean = open_truth(sequence).clean
        self._read = self.clean or sequence.read
        self._map, self._splats = read_map(run / MAP), create_rasterizer("cpu")
        self._shown: Gaussians | None = None

    def real(self, index: int) -> np.ndarray:
        """[6, S, S, 3]."""
        return self.resample(self._read(index)) / np.float32(255)

    def drawn(self, index: int) -> np.ndarray:
        """[6, S, S, 3]."""
        colour = self._render(self._map.seen_from(self.world_from_rig[index][:3, 3]), index)[..., :3].clip(0, 1)
        colour[~self.valid] = 0
        return colour

    def inverse_range(self, index: int) -> np.ndarray:
        """[6, S, S], and 0 where the map has no surface.

        Blending inverse range lets the sky count as zero, where blending range would pull a pixel far off.
        """
        rows = self._map.gaussians.rows.copy()
        ranges = np.linalg.norm(self._map.gaussians.means - self.world_from_rig[index][:3, 3], axis=1, keepdims=True)
        rows[:, COLOUR] = 1 / np.maximum(ranges, 1e-9)
        channels = self._render(Gaussians(rows), index)
        blended, opacity = channels[..., 0], channels[..., 4]
        return np.where(opacity >= MIN_OPACITY, blended / np.maximum(opacity, MIN_OPACITY), 0)

    def write_ring(self, path: Path, index: int, face_size: int) -> None:
        """A picture of the real ring above the drawn one: left, front, right and back, each `face_size` at most."""
        order = [FACES.index(name) for name in ("left", "front", "right", "back")]
        rows = [np.hstack(list(shrink(faces[order], face_size))) for faces in (self.real(index), self.drawn(index))]
        with atomic(path) as draft:
            Image.fromarray((255 * np.vstack(rows)).round().astype(np.uint8)).save(draft, quality=92, compress_level=1)

    def _render(self, gaussians: Gaussians, index: int) -> np.ndarray:
        if gaussians is not self._shown:
            self._splats.upload(MapState.fresh(gaussians))
            self._shown = gaussians
        return self._splats.render(self.rig.face_poses(invert(self.world_from_rig[index])), self.rig.size).channels


def middle_frame(indices: list[int], frames: int) -> int:
    """The one to show: the same for every run that tracked it."""
    return min(indices, key=lambda index: abs(index - frames / 2))
