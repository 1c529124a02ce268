"""Depth Anywhere, the paper's depth network, on a keyframe's cube faces. Importing this imports torch."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.faces import shrink
from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import Rig
from cubesplat.depth.anywhere.checkpoint import load_network
from cubesplat.depth.anywhere.network import HEIGHT
from cubesplat.depth.anywhere.stitching import Stitcher

_PANORAMA, _CUBE = Equirect(2 * HEIGHT, HEIGHT), Rig.cube(HEIGHT // 2)


class Inputs:
    """The network's two inputs, from our faces."""

    def __init__(self) -> None:
        # The outer pixel centres of its faces lie on the cube's edges, half a pixel further out than ours.
        across = np.linspace(0, _CUBE.size, _CUBE.size)
        rays = _CUBE.unproject(np.stack(np.meshgrid(across, across), axis=-1)) @ _CUBE.face_from_camera[:, None, :3, :3]
        self._stitchers = Stitcher(_CUBE, _PANORAMA.rays()), Stitcher(_CUBE, rays)

    def __call__(self, faces: np.ndarray) -> list[np.ndarray]:
        """[6, S, S, 3] to the panorama [512, 1024, 3] and the faces [6, 256, 256, 3]."""
        size = (_CUBE.size, _CUBE.size)
        sized = np.stack([cv2.resize(face, size, interpolation=cv2.INTER_CUBIC) for face in shrink(faces, _CUBE.size)])
        return [stitch(sized) for stitch in self._stitchers]


class DepthAnywhere:
    def __init__(self, weights: Path, device: str = "cpu") -> None:
        self._weights, self._device = Path(weights).absolute(), device
        self._network, self._inputs = load_network(Path(weights)).to(device), Inputs()
        self._to_faces = Resampler(Camera(_PANORAMA), _CUBE)

    def __reduce__(self) -> tuple[Any, ...]:
        return DepthAnywhere, (self._weights, self._device)

    def __call__(self, faces: np.ndarray) -> np.ndarray:
        """uint8 RGB [6, S, S, 3] to inverse range up to scale and shift, float32 [6, s, s] with s = min(S, 256)."""
        inputs = (torch.from_numpy(image).to(self._device) for image in self._inputs(faces))
        return shrink(self._to_faces(self._network(*inputs).cpu().numpy()), faces.shape[1])
