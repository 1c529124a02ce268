"""What stands in for MASt3R's pointmap: depth on the front face, from that face alone."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from baselines.monogs.seeding import FIRST_DEPTH
from cubesplat.cameras.faces import inner
from cubesplat.cameras.rig import Rig
from cubesplat.depth.stereo import Stereo, choose_sources
from cubesplat.geometry import invert
from cubesplat.slam.frame import Frame
from cubesplat.slam.startup import DISTANCE

FARTHEST = 5  # times the median depth; the sky is seeded there
FIRST_DISTANCE = DISTANCE / 2  # start-up's unit comes from corners, and blank ground often lies nearer


class Prior(NamedTuple):
    z: np.ndarray  # [S, S]
    measured: np.ndarray  # bool [S, S]; elsewhere `z` is only filled in


def _prior(inverse_z: np.ndarray, measured: np.ndarray) -> Prior | None:
    if not (measured := measured & (inverse_z > 0)).any():
        return None
    least = np.median(inverse_z[measured]) / FARTHEST
    return Prior(1 / np.maximum(inverse_z, least), measured & (inverse_z > least))


def _unit(prior: Prior) -> float:
    """The factor that puts a first keyframe where MonoGS's rates and sizes expect it."""
    return FIRST_DEPTH / float(np.median(prior.z[prior.measured]))


class TruePrior:
    def __init__(self, rig: Rig) -> None:
        self._rig, self._unit = rig, 0.0

    def __call__(self, keyframe: Frame, others: list[Frame], rendered: np.ndarray | None) -> Prior | None:
        assert keyframe.true_inverse_range is not None
        inverse_z = keyframe.true_inverse_range[0] / self._rig.face_rays[..., 2]
        if (prior := _prior(inverse_z, inverse_z > 0)) is None:
            return None
        self._unit = self._unit or _unit(prior)
        return prior._replace(z=prior.z * self._unit)


class StereoPrior:
    def __init__(self, rig: Rig) -> None:
        self._rig, self._stereo = rig, Stereo(rig)

    def __call__(self, keyframe: Frame, others: list[Frame], rendered: np.ndarray | None) -> Prior | None:
        """`rendered` is the map's z, NaN where it is empty. With no map yet, `others` have start-up's scale."""
        if not others or (rendered is not None and np.isnan(rendered).all()):
            return None
        size, cosines = self._rig.size, self._rig.face_rays[..., 2]
        distance = FIRST_DISTANCE if rendered is None else float(np.nanpercentile(rendered / cosines, 25))
        depth = self._stereo(keyframe, others, distance)
        inverse_z = cv2.resize(depth.inverse_range[0], (size, size), interpolation=cv2.INTER_NEAREST) / cosines

        # On one face, a wrong depth can win just by leaving the other views, where nothing contradicts it.
        points, views = self._rig.face_rays / cosines[..., None], []
        for source in choose_sources(keyframe, others, distance):
            motion = source.camera_from_world @ invert(keyframe.camera_from_world)
            moved = points @ motion[:3, :3].T + inverse_z[..., None] * motion[:3, 3]
            views.append(np.abs(moved[..., :2]).max(axis=-1) < moved[..., 2])
        tested = (np.mean(views, axis=0) > 0.5) & inner(keyframe.valid, 0, 0)
        nearest = distance_transform_edt(~tested, return_distances=False, return_indices=True)
        prior = _prior(inverse_z[tuple(nearest)], tested)
        return prior._replace(z=prior.z * _unit(prior)) if prior and rendered is None else prior


PRIORS: dict[str, Callable[[Rig], StereoPrior | TruePrior]] = {"stereo": StereoPrior, "ground-truth": TruePrior}
