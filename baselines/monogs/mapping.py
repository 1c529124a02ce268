"""MonoGS's back end: the map, the newest poses and the exposures, fitted together to a window of keyframes."""

import numpy as np

from baselines.monogs import window as windows
from baselines.monogs.config import Schedule
from baselines.monogs.window import Keyframe
from baselines.splats.optimiser import RATES, Optimiser
from cubesplat.cameras.rig import Rig
from cubesplat.slam import adam_tracker
from cubesplat.slam.adam_tracker import PoseAdam
from cubesplat.splatting.rasterizer import L1, Rates, View

EXTENT = 6.0  # of the scene, in map units; 3DGS's rates and sizes are multiples of it
MEAN_RATE, SCALE_RATE, DECAY_STEPS = 0.0016 * EXTENT, 0.001 * EXTENT, 30_000
SPLIT_ABOVE, MAX_SCALE = 0.01 * EXTENT, 0.1 * EXTENT
ISOTROPY = 10.0
PUBLISHED_SIZE = 480  # a threshold on the gradient of a mean loss asks as much of each pixel at any size
FREE_POSES, OLDER_VIEWS = 3, 2
POSE_RATES, EXPOSURE_RATES = adam_tracker.RATES * np.repeat([[0.5, 1], [0, 1]], [6, 2], axis=1)
DENSIFY_EVERY, DENSIFY_AT, MIN_OPACITY = 150, 50, 0.7
RESET_EVERY, RESET_OPACITY = 2001, 0.4
# For the first keyframe:
FIRST_DENSIFY_EVERY, FIRST_SPLIT_ABOVE, FIRST_MIN_OPACITY = 100, 0.3 * EXTENT, 0.005
FIRST_RESET_AT, FIRST_RESET_OPACITY = 500, 0.01
NEW_KEYFRAMES, MIN_SIGHTINGS = 3, 4  # the Gaussians of this many keyframes must show in this many of the window
MIN_WEIGHT = 0.05  # a view shows a Gaussian that paints this many pixels' worth of it


class Mapper:
    def __init__(self, rig: Rig, config: Schedule, device: str, rng: np.random.Generator, decay: float) -> None:
        """The means' rate falls by the factor `decay` in all."""
        self.optimiser = Optimiser(device, rng)
        self.keyframes: list[Keyframe] = []
        self.window: list[Keyframe] = []  # newest first
        self._rig, self._config, self._rng, self._decay = rig, config, rng, decay
        self._cameras: list[tuple[Keyframe, PoseAdam]] = []
        self._min_gradient = config.densify_gradient * PUBLISHED_SIZE / rig.size
        self._no_loss = L1(np.zeros((rig.size, rig.size, 3), np.uint8), np.zeros((rig.size,) * 2, bool), np.zeros(2))
        self._steps, self._has_filled = 0, False

    def seen_from(self, poses: list[np.ndarray]) -> np.ndarray:
        """Which Gaussians each view shows, bool [views, N]."""
        seen = np.zeros((len(poses), len(self.optimiser.gaussians)), bool)
        gradients = self.optimiser.rasterizer.gradients([View(pose, self._rig.size, self._no_loss) for pose in poses])
        for shown, gradient in zip(seen, gradients, strict=True):
            shown[gradient.indices] = gradient.rows[:, -1] > MIN_WEIGHT
        return seen

    def admit(self, keyframe: Keyframe) -> None:
        """Call this before adding the keyframe's Gaussians."""
        self.keyframes.append(keyframe)
        window = [keyframe, *self.window]
        self.window = windows.trimmed(window, self.seen_from([member.camera_from_world for member in window]))

    def fit_first(self) -> None:
        views = self._views(self.window)
        for step in range(self._config.initial_iterations):
            self.optimiser.step(views, self._rates())
            if step % FIRST_DENSIFY_EVERY == 0:
                self.optimiser.densify(self._min_gradient, FIRST_SPLIT_ABOVE, FIRST_MIN_OPACITY)
            if step + 1 == FIRST_RESET_AT:
                self.optimiser.reset_opacity(FIRST_RESET_OPACITY)
        self._steps = self._config.initial_iterations

    def fit_newest(self) -> None:
        iterations, free = self._config.keyframe_iterations, FREE_POSES
        if not self._has_filled:
            full = len(self.window) == windows.SIZE
            iterations = self._config.mapping_iterations * (2 if full else 1)
            free = windows.SIZE - 1 if full else free
        self._cameras = [
            (keyframe, PoseAdam(POSE_RATES if age < free else EXPOSURE_RATES))
            for age, keyframe in enumerate(self.window)
            if keyframe is not self.keyframes[0]  # which holds the map's frame and brightness
        ]
        self.fit(iterations)

    def fit(self, iterations: int) -> None:
        for _ in range(iterations):
            self._control_density()  # first, so that the tracker never gets a map that has just been torn
            self._step()
        if iterations and len(self.window) == windows.SIZE:
            self._prune_unconfirmed()

    def settle(self) -> None:
        """Pruning tears holes in the map, and seeds blur it: a run must not end just after either."""
        for _ in range(self._config.closing_iterations if self.window else 0):
            self._step()

    def _step(self) -> None:
        older = [keyframe for keyframe in self.keyframes if keyframe not in self.window]
        older = [older[i] for i in self._rng.permutation(len(older))[:OLDER_VIEWS]]
        views, faces = self._views(self.window + older), len(self._rig)
        gradients = self.optimiser.step(views, self._rates(), ISOTROPY * faces)
        for age, (keyframe, adam) in enumerate(self._cameras):
            by_face = np.array([gradient.camera for gradient in gradients[age * faces : (age + 1) * faces]])
            gradient = np.concatenate([by_face[0, :6], by_face[:, 6:].sum(axis=0)])  # the front face alone moves a pose
            keyframe.camera_from_world, _ = adam.step(gradient, keyframe.camera_from_world, keyframe.exposure)
        self._steps += 1

    def _control_density(self) -> None:
        if self._steps % DENSIFY_EVERY == DENSIFY_AT:
            self.optimiser.densify(self._min_gradient, SPLIT_ABOVE, MIN_OPACITY, MAX_SCALE)
        elif self._steps % RESET_EVERY == 0:
            self.optimiser.reset_opacity(RESET_OPACITY, self._sightings() == 0)

    def _sightings(self) -> np.ndarray:
        """How many keyframes of the window show each Gaussian, on any face."""
        seen = self.seen_from([view.pose for view in self._views(self.window)])
        return np.sum([faces.any(axis=0) for faces in np.split(seen, len(self.window))], axis=0)

    def _prune_unconfirmed(self) -> None:
        """A new Gaussian at a wrong depth shows in few keyframes. When the window first fills, all count as new."""
        new = self.optimiser.tags >= (self.window[NEW_KEYFRAMES - 1].index if self._has_filled else 0)
        self.optimiser.keep(~new | (self._sightings() >= MIN_SIGHTINGS))
        self._has_filled = True

    def _views(self, keyframes: list[Keyframe]) -> list[View]:
        return [
            View(pose, self._rig.size, loss)
            for keyframe in keyframes
            for pose, loss in zip(self._rig.face_poses(keyframe.camera_from_world), keyframe.losses, strict=True)
        ]

    def _rates(self) -> Rates:
        return RATES._replace(mean=MEAN_RATE * self._decay ** min(self._steps / DECAY_STEPS, 1), log_scale=SCALE_RATE)
