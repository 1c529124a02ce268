"""The Gaussian map: seeded on map points, and fitted to one keyframe a step, from coarse to fine."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from scipy.spatial import KDTree

from baselines.photo_slam.loss import loss_gradient
from baselines.photo_slam.sparse_map import NONE, Frame, SparseMap
from baselines.splats.growth import on_points
from baselines.splats.optimiser import RATES, Optimiser
from cubesplat.geometry import invert, transform_points
from cubesplat.splatting.gaussians import Gaussians
from cubesplat.splatting.rasterizer import View

FIRST_KEYFRAMES = 20  # mapping waits for these, whose spread is the scene's extent
OPACITY, LEAST_OPACITY = 0.1, 0.02
MEAN_RATE, SPLIT_ABOVE = 0.00032, 0.01  # of the extent
DENSIFY_EVERY, DENSIFY_GRADIENT = 100, 1e-3
SHRINKS, LEVEL_USES = (4, 2, 1), 8
NEW_USES, LOOP_USES = 8, 2
BORROW_WITHIN = 10.0  # pixels of the enlarged crop
TAIL = 80  # steps, after the last frame and after the last densification


@dataclass(eq=False)
class _Target:
    index: int
    pyramid: list[np.ndarray]  # uint8 RGB, the coarsest first
    uses: int = 0
    owed: int = NEW_USES


class GaussianMapper:
    def __init__(self, valid: np.ndarray, device: str, rng: np.random.Generator) -> None:
        self._optimiser, self._rng = Optimiser(device, rng), rng
        self._valid = [(level == 0).astype(np.float32) for level in _pyramid(np.dstack([~valid] * 3).astype(float))]
        self._targets: list[_Target] = []
        self._unseeded: list[tuple[Frame, np.ndarray]] = []
        self._queue: list[_Target] = []
        self._seeded_points = 0  # map points are numbered in the order of their making
        self._extent = 0.0
        self._due = self.steps = 0

    @property
    def gaussians(self) -> Gaussians:
        return self._optimiser.gaussians

    @property
    def keyframe_indices(self) -> list[int]:
        """A keyframe that the front end culls is still mapped."""
        return [target.index for target in self._targets]

    def add_keyframe(self, keyframe: Frame, crop: np.ndarray) -> None:
        self._targets.append(_Target(keyframe.index, _pyramid(crop)))
        self._unseeded.append((keyframe, crop))

    def forget(self) -> None:
        """Drop the keyframes of a map that was given up. That happens only before mapping starts."""
        self._targets, self._unseeded, self._due = [], [], 0

    def advance(self, sparse: SparseMap, steps: int) -> None:
        """Steps that fall due while mapping waits for its first keyframes are taken once it starts."""
        self._due += steps
        if len(self._targets) >= FIRST_KEYFRAMES:
            self._catch_up(sparse)

    def finish(self, sparse: SparseMap) -> None:
        self._due += TAIL
        self._due += max(TAIL - self._due % DENSIFY_EVERY, 0)
        self._catch_up(sparse)

    def follow_loop(self, moves: dict[int, np.ndarray]) -> None:
        """Carry each keyframe's Gaussians along by its similarity new_from_old."""
        for target in self._targets:
            target.owed += LOOP_USES
            rows, owned = self.gaussians.rows, self._optimiser.tags == target.index
            rows[owned] = Gaussians(rows[owned]).moved(moves[target.index]).rows

    def _catch_up(self, sparse: SparseMap) -> None:
        if not self._extent:
            centres = invert(np.array([sparse.pose(index) for index in self.keyframe_indices]))[:, :3, 3]
            self._extent = 1.1 * float(np.linalg.norm(centres - centres.mean(axis=0), axis=1).max())
        if self._unseeded:
            self._seed(sparse)
        rates = RATES._replace(mean=MEAN_RATE * self._extent)
        while self.steps < self._due:
            target = self._next_target()
            level = min(target.uses // LEVEL_USES, len(SHRINKS) - 1)
            loss = partial(loss_gradient, target.pyramid[level], self._valid[level])
            self._optimiser.step([View(sparse.pose(target.index), len(target.pyramid[level]), loss)], rates)
            target.uses += 1
            self.steps += 1
            if self.steps % DENSIFY_EVERY == 0:
                self._optimiser.densify(DENSIFY_GRADIENT, SPLIT_ABOVE * self._extent, LEAST_OPACITY)

    def _next_target(self) -> _Target:
        """In shuffled rounds of the keyframes that are owed a use. When none is, all are owed one."""
        if not self._queue:
            owed = [target for target in self._targets if target.owed] or self._targets
            self._queue = [owed[i] for i in self._rng.permutation(len(owed))]
        target = self._queue.pop()
        target.owed = max(target.owed - 1, 0)
        return target

    def _seed(self, sparse: SparseMap) -> None:
        """A Gaussian on each new map point, and on each keypoint that has none but can borrow a neighbour's depth."""
        taken = (sparse.points["sightings"] == 0) | (np.arange(len(sparse.points)) < self._seeded_points)
        positions, colours = [], []
        for keyframe, crop in self._unseeded:
            new = keyframe.matched[~taken[keyframe.seen]]
            taken[keyframe.seen] = True
            borrowers, borrowed = _borrow_depths(sparse, keyframe)
            pixels = keyframe.features.pixels[np.concatenate([new, borrowers])]
            columns, rows = ((pixels / keyframe.features.focal + 1) * len(crop) / 2).astype(int).T
            positions.append(np.concatenate([sparse.positions(keyframe.points[new]), borrowed]))
            colours.append(crop[rows, columns] / 255)
        seeds = on_points(np.concatenate(positions), np.concatenate(colours), OPACITY).rows
        ends = np.cumsum([len(batch) for batch in positions])
        for (keyframe, _), batch in zip(self._unseeded, np.split(seeds, ends[:-1]), strict=True):
            self._optimiser.add(Gaussians(batch), keyframe.index)
        self._unseeded, self._seeded_points = [], len(sparse.points)


def _borrow_depths(sparse: SparseMap, keyframe: Frame) -> tuple[np.ndarray, np.ndarray]:
    """The keypoints with no map point that lie close to one with, and their positions at that one's depth."""
    features, pose, free = keyframe.features, sparse.pose(keyframe.index), np.flatnonzero(keyframe.points == NONE)
    held = keyframe.matched[sparse.points["sightings"][keyframe.seen] > 0]  # a culled keyframe's list goes stale
    gaps, nearest = KDTree(features.pixels[held]).query(features.pixels[free], distance_upper_bound=BORROW_WITHIN)
    free, lenders = free[np.isfinite(gaps)], keyframe.points[held[nearest[np.isfinite(gaps)]]]
    depths = transform_points(pose, sparse.positions(lenders))[:, 2:]
    return free, transform_points(invert(pose), features.bearings[free] / features.bearings[free, 2:] * depths)


def _pyramid(image: np.ndarray) -> list[np.ndarray]:
    return [cv2.resize(image, (len(image) // shrink,) * 2, interpolation=cv2.INTER_AREA) for shrink in SHRINKS]
