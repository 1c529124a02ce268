"""The default depth prior: multi-view sweep stereo between posed frames. It has the map's scale by construction."""

from collections.abc import Sequence

import cv2
import numpy as np

from cubesplat.cameras.faces import grey, packed_grey, shrink, turn, valid_at
from cubesplat.cameras.rig import Rig
from cubesplat.depth import sweep
from cubesplat.depth.prior import Depth, Landmarks, PosedFaces
from cubesplat.depth.sky import find_sky
from cubesplat.geometry import baseline, invert
from cubesplat.kernels.threads import THREADS, each, share

MAX_SIZE = 256
# As fractions of the scene's distance:
BASELINES = (0.4, 0.25, 0.12, 0.05)  # wide for precision, narrow against occlusion
NEAREST = 1 / 6
# A range counts as measured when the sources agree on it, and clearly less on the ranges beside it.
MAX_COST, MIN_LEAD = 6.0, 0.5


def _inverse_range(hypothesis: np.ndarray, distance: float) -> np.ndarray:
    """Hypotheses start at infinity and thin out towards the camera, where a step matters less."""
    return ((1 / NEAREST + 1) ** (hypothesis / (sweep.HYPOTHESES - 1)) - 1) / distance


def choose_sources(keyframe: PosedFaces, others: Sequence[PosedFaces], distance: float) -> list[PosedFaces]:
    """The frames whose baselines come closest to the wanted ones, widest first."""
    lengths = baseline(np.array([other.camera_from_world for other in others]), keyframe.camera_from_world) / distance
    chosen: list[int] = []
    for wanted in BASELINES[: len(others)]:
        misfit = np.abs(np.log(lengths / wanted + 1e-6))
        misfit[chosen] = np.inf
        chosen.append(int(misfit.argmin()))
    return [others[i] for i in chosen]


class Stereo:
    def __init__(self, rig: Rig) -> None:
        """Finds range on the faces of `rig`, which are the first of the six that frames hold."""
        size = min(rig.size, MAX_SIZE)
        self._rig = rig.resized(size)
        self._rays = self._rig.face_rays.astype(np.float32)
        self._volumes = np.empty((len(rig), 2, size, size, sweep.HYPOTHESES), np.float32)

    def __reduce__(self) -> tuple[type, tuple[Rig]]:
        return Stereo, (self._rig,)  # without the volumes

    def __call__(
        self, keyframe: PosedFaces, others: Sequence[PosedFaces], distance: float, seen: Landmarks | None = None
    ) -> Depth:
        size, sources = self._rig.size, choose_sources(keyframe, others, distance)
        colour = shrink(keyframe.faces[: len(self._rig)], size)
        reference = grey(colour).astype(np.float32)
        valid = valid_at(keyframe.valid, size)
        packed = np.stack(each(lambda source: packed_grey(source.faces, source.valid, size), sources))
        motions = np.array([source.camera_from_world for source in sources]) @ invert(keyframe.camera_from_world)
        at_infinity = np.stack([turn(packed[i], self._rig, motions[i, :3, :3]) for i in range(min(2, len(sources)))])
        hypotheses = _inverse_range(np.arange(sweep.HYPOTHESES), distance).astype(np.float32)
        cores = max(THREADS // len(reference), 1)  # a face

        def solve(face: int) -> tuple[np.ndarray, ...]:
            image, (scratch, costs) = reference[face], self._volumes[face]
            from_face = (motions @ invert(self._rig.face_from_camera[face])).astype(np.float32)
            shown = np.where(valid[face], image, np.float32(-1))
            share(sweep.match, shown, self._rays, packed, from_face, hypotheses, scratch)  # with any idle cores
            share(sweep.smooth, scratch, costs, cores=cores)
            sweep.aggregate(costs, image, scratch)
            winner, cost, lead = result = np.empty((3, size, size), np.float32)
            share(sweep.choose, costs, scratch, result, cores=cores)
            winner, measured = cv2.medianBlur(winner, 5), (cost < MAX_COST) & (lead > MIN_LEAD)
            sky = find_sky(colour[face], image, at_infinity[:, face])
            inverse_range = np.where(sky | (winner < 0.5), 0, _inverse_range(winner, distance))
            return inverse_range, measured & ~sky & valid[face], (cost > MAX_COST) & ~sky

        return Depth(*map(np.stack, zip(*each(solve, range(len(reference))), strict=True)))
