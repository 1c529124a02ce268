"""A stored map drawn at a run's poses, beside the real frames. The evaluator fixes the resolution."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import CUBE, RING, Rig
from cubesplat.geometry import invert
from cubesplat.kernels.threads import each
from cubesplat.sequences.sequence import Sequence
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.gaussians import Gaussians
from eval.image_quality import psnr, ssim

FACES = tuple(CUBE)


class Quality(BaseModel):
    psnr: float
    ssim: float


class ImageScores(BaseModel):
    """Means over frames. A frame's PSNR pools the squared error of its faces."""

    own: Quality  # the faces that the method maps
    front: Quality
    ring: Quality
    ws_psnr: float  # the whole sphere, weighted by solid angle
    frames: list[int]
    face_size: int


class Pair(NamedTuple):
    real: np.ndarray  # [6, S, S, 3], 0 to 1
    drawn: np.ndarray


class Views:
    def __init__(self, gaussians: Gaussians, sequence: Sequence, poses: dict[int, np.ndarray]) -> None:
        self._rig = Rig.of(FACES, sequence.camera.face_size)
        self._resample, self._splats = Resampler(sequence.camera, self._rig), create_rasterizer("cpu", gaussians)
        self._sequence, self._poses = sequence, poses

    def pair(self, index: int) -> Pair:
        rendering = self._splats.render(self._rig.face_poses(invert(self._poses[index])), self._rig.size)
        return Pair(self._resample(self._sequence.read(index)) / np.float32(255), rendering.colour.clip(0, 1))

    def score(self, frames: list[int], own_faces: list[str]) -> ImageScores:
        solid_angles = self._rig.face_rays[..., 2] ** 3

        def measure(real: np.ndarray, drawn: np.ndarray) -> tuple[float, float, float]:
            squared = np.square(real - drawn).mean(axis=-1)
            return squared.mean(), np.average(squared, weights=solid_angles), ssim(real, drawn)

        table = np.array([each(lambda faces: measure(*faces), zip(*self.pair(i), strict=True)) for i in frames])
        errors, weighted_errors, similarities = np.moveaxis(table, -1, 0)  # each [frames, faces]

        def mean_psnr(squared: np.ndarray) -> float:
            return float(np.mean([psnr(frame.mean()) for frame in squared]))

        def quality(names: tuple[str, ...]) -> Quality:
            faces = [FACES.index(name) for name in names]
            return Quality(psnr=mean_psnr(errors[:, faces]), ssim=similarities[:, faces].mean())

        return ImageScores(
            own=quality(tuple(own_faces)),
            front=quality(("front",)),
            ring=quality(RING),
            ws_psnr=mean_psnr(weighted_errors),
            frames=frames,
            face_size=self._rig.size,
        )
