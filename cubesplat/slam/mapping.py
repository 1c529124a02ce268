"""Multi-face mapping: the Charbonnier loss over keyframes' faces, one face a step."""

import numpy as np

from cubesplat.cameras.rig import Rig
from cubesplat.geometry import invert
from cubesplat.slam.config import Config
from cubesplat.slam.density import densify_and_prune, reset_opacity
from cubesplat.slam.frame import Frame
from cubesplat.splatting.rasterizer import Rasterizer, Rates, Target

RATES = Rates(mean=0.15, log_scale=0.05, quat=0.01, logit_opacity=0.15, colour=0.01)
EPSILON = 0.02
WINDOW = 5  # half the steps go to this many of the newest keyframes
FINAL_PACE = 0.1


class Mapper:
    def __init__(self, rig: Rig, splats: Rasterizer, config: Config, rng: np.random.Generator) -> None:
        self._rig, self._splats, self._config, self._rng = rig, splats, config, rng
        self._weights = (255 * rig.face_rays[..., 2] ** (3 * rig.whole)).round().astype(np.uint8)  # by solid angle
        self._fitted = 0

    def fit_newest(self, keyframes: list[Frame]) -> None:
        """Fit the map to the last of `keyframes`, mixed with the others so that it forgets none."""
        count, config = len(keyframes), self._config
        self._fitted += 1
        if self._fitted % config.reset_opacity_every == 0:
            self._splats.upload(reset_opacity(self._splats.download()))
        if self._fitted % config.densify_every == 0:
            camera = invert(keyframes[-1].camera_from_world)[:3, 3]
            self._splats.upload(densify_and_prune(self._splats.download(), camera, self._rig.size / 2, self._rng))
        shape = (config.mapping_iterations, len(self._rig))
        spans = np.where(self._rng.random(shape) < 0.5, min(WINDOW, count), count)
        spans[[0, -1]] = 1  # first for the new seeds, and last for the tracker
        for ages in self._rng.integers(spans):
            self._iterate([(keyframes[-1 - age], face) for face, age in enumerate(ages)], 1.0)

    def close(self, keyframes: list[Frame]) -> None:
        """Passes over every keyframe with falling rates, which settle what the online steps left in motion."""
        views = [(keyframe, face) for keyframe in keyframes for face in range(len(self._rig))]
        order = [views[i] for _ in range(self._config.closing_iterations) for i in self._rng.permutation(len(views))]
        for done in range(0, len(order), len(self._rig)):
            self._iterate(order[done : done + len(self._rig)], FINAL_PACE ** (done / len(order)))

    def _iterate(self, views: list[tuple[Frame, int]], pace: float) -> None:
        self._splats.fit([self._target(*view) for view in views], Rates(*(rate * pace for rate in RATES)), EPSILON)

    def _target(self, keyframe: Frame, face: int) -> Target:
        pose = self._rig.face_from_camera[face] @ keyframe.camera_from_world
        valid = None if keyframe.valid is None else keyframe.valid[face]
        return Target(pose, keyframe.faces[face], self._weights, valid)
