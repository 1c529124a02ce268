"""The control for the adjoint: every face is tracked alone, and their poses are averaged."""

from collections.abc import Callable

import numpy as np

from cubesplat import geometry
from cubesplat.cameras.rig import Rig
from cubesplat.slam.tracking import Quality, Tracked, Tracker
from cubesplat.splatting.rasterizer import Rasterizer


class SeparateFaces:
    def __init__(self, tracker: Callable[[Rig, int], Tracker], rig: Rig, max_iterations: int) -> None:
        self._trackers = [tracker(Rig(face[None], rig.size), max_iterations) for face in rig.face_from_camera]

    def __call__(
        self,
        splats: Rasterizer,
        faces: np.ndarray,
        previous: np.ndarray,
        predicted: np.ndarray,
        valid: np.ndarray | None = None,
    ) -> Tracked:
        results = [
            track(splats, faces[k:], previous, predicted, None if valid is None else valid[k:])
            for k, track in enumerate(self._trackers)
        ]
        iterations, renders = max(r.iterations for r in results), max(r.renders for r in results)
        results = [result for result in results if not result.quality.lost] or results  # a blank wall gets no vote
        twist = np.mean([geometry.log(r.camera_from_world @ geometry.invert(predicted)) for r in results], axis=0)
        quality = Quality(*np.mean([result.quality for result in results], axis=0))
        return Tracked(geometry.exp(twist) @ predicted, quality, iterations, renders)
