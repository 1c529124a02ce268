"""Multi-face mapping: the Charbonnier loss over keyframes' faces, one face a step."""

from collections.abc import Iterable

import numpy as np

from cubesplat.cameras.rig import Rig
from cubesplat.geometry import invert
from cubesplat.slam.config import Config
from cubesplat.slam.density import densify_and_prune, reset_opacity
from cubesplat.slam.drafts import Drafts, Images
from cubesplat.slam.frame import Frame
from cubesplat.splatting.gaussians import TAG
from cubesplat.splatting.rasterizer import VISITS, MapState, Rasterizer, Rates, Target

RATES = Rates(mean=0.25, log_scale=0.08, quat=0.04, logit_opacity=0.25, colour=0.03)
EPSILON = 0.06
WINDOW = 5  # half the steps go to this many of the newest keyframes
JUDGED = 16  # density control touches the Gaussians of this many of the newest keyframes
DRAFT_SHARE = 0.5  # of the closing steps; the rest, and no others, are at full size


class Mapper:
    def __init__(self, rig: Rig, splats: Rasterizer, config: Config, rng: np.random.Generator) -> None:
        self._rig, self._splats, self._config, self._rng = rig, splats, config, rng
        self._drafts = Drafts(rig.size)
        self._weights = {  # by solid angle
            size: (255 * rig.resized(size).face_rays[..., 2] ** (3 * rig.whole)).round().astype(np.uint8)
            for size in (rig.size, self._drafts.size)
        }
        self._fitted = 0

    def fit_newest(self, keyframes: list[Frame]) -> None:
        """Fit the map to the last of `keyframes`, mixed with the others so that it forgets none."""
        count, config = len(keyframes), self._config
        self._fitted += 1
        if self._fitted % config.reset_opacity_every == 0:
            self._splats.upload(reset_opacity(self._judged(keyframes)))
        if self._fitted % config.densify_every == 0:
            camera = invert(keyframes[-1].camera_from_world)[:3, 3]
            self._splats.upload(densify_and_prune(self._judged(keyframes), camera, self._rig.size / 2, self._rng))
        shape, drafts = (config.mapping_iterations, len(self._rig)), self._drafts.of(keyframes)
        spans = np.where(self._rng.random(shape) < 0.5, min(WINDOW, count), count)
        spans[0] = 1  # for the new seeds
        if config.poses_from_map:
            spans[-1] = 1  # the next frames are tracked from about here
        for chosen in count - 1 - self._rng.integers(spans):
            self._iterate(keyframes, drafts, zip(chosen, range(len(self._rig)), strict=True), 1.0)

    def close(self, keyframes: list[Frame]) -> None:
        """Passes over every keyframe with falling rates, which settle what the online steps left in motion."""
        drafts, full = self._drafts.of(keyframes), [Images.of(keyframe, self._rig.size) for keyframe in keyframes]
        views = list(np.ndindex(len(keyframes), len(self._rig)))
        order = [views[i] for _ in range(self._config.closing_iterations) for i in self._rng.permutation(len(views))]
        for start in range(0, len(order), len(self._rig)):
            done = start / len(order)
            images = drafts if done < DRAFT_SHARE else full
            self._iterate(keyframes, images, order[start : start + len(self._rig)], 1 - done)

    def _judged(self, keyframes: list[Frame]) -> MapState:
        """The map, with no verdict on what older keyframes seeded: from far away it all looks faint or hidden."""
        state = self._splats.download()
        if len(keyframes) > JUDGED:
            state.usage[state.rows[:, TAG] < keyframes[-JUDGED].index, VISITS] = 0
        return state

    def _iterate(
        self, keyframes: list[Frame], images: list[Images], views: Iterable[tuple[int, ...]], pace: float
    ) -> None:
        """A step on each view, which is a keyframe's position in the lists and a face."""
        targets = [self._target(keyframes[position], images[position], face) for position, face in views]
        self._splats.fit(targets, Rates(*(rate * pace for rate in RATES)), EPSILON)

    def _target(self, keyframe: Frame, images: Images, face: int) -> Target:
        pose, image = self._rig.face_from_camera[face] @ keyframe.camera_from_world, images.faces[face]
        return Target(pose, image, self._weights[len(image)], None if images.valid is None else images.valid[face])
