"""Each Gaussian belongs to a keyframe. It follows when that is corrected, and rests while nothing near shows it."""

from collections.abc import Iterable

import numpy as np

from cubesplat.slam.frame import Frame
from cubesplat.splatting.gaussians import TAG, Gaussians
from cubesplat.splatting.rasterizer import MapState, Rasterizer

MIN_MOVE = 0.1  # pixels; a smaller correction waits until it has grown
MIN_SHOWN = 0.002  # of a face; a keyframe whose Gaussians paint less is out of sight


def _joined(states: list[MapState]) -> MapState:
    return MapState(*map(np.concatenate, zip(*states, strict=True)))


class Atlas:
    def __init__(self, splats: Rasterizer, size: int) -> None:
        self._splats, self._size = splats, size
        self._placed: dict[int, tuple[Frame, np.ndarray]] = {}  # by owner: where it was when its Gaussians last moved
        self._resting: dict[int, MapState] = {}
        self._shown: dict[int, set[int]] = {}  # by keyframe: the owners that could be seen from about there
        self._newest: int | None = None  # a keyframe that `_shown` still lacks

    def add(self, keyframe: Frame, seeds: Gaussians) -> None:
        """Put a keyframe's seeds in the map, tagged with its index. Map it before the next `focus`."""
        state = MapState.fresh(seeds)
        state.rows[:, TAG] = self._newest = keyframe.index
        self._splats.add(state)
        self._placed[keyframe.index] = keyframe, keyframe.local_from_world

    def focus(self, keyframes: Iterable[Frame], distance: float) -> None:
        """Hold on the device just the Gaussians that these keyframes show, where their owners now are."""
        if self._newest is not None:  # read only now, so that nothing waits for its mapping sooner than it must
            shown = np.flatnonzero(self._splats.painted() > MIN_SHOWN * self._size**2).tolist()
            self._shown[self._newest] = {self._newest, *shown}
            for owner in shown:  # seeing goes both ways
                self._shown[owner].add(self._newest)
            self._newest = None
        wanted = set().union(*(self._shown.get(keyframe.index, ()) for keyframe in keyframes))
        if leaving := sorted(self._placed.keys() - self._resting.keys() - wanted):
            left = self._splats.take(leaving)
            self._resting |= {owner: left.select(left.rows[:, TAG] == owner) for owner in leaving}
        if arriving := [self._resting.pop(owner) for owner in sorted(wanted & self._resting.keys())]:
            self._splats.add(_joined(arriving))
        for owner in sorted(wanted):
            if (move := self._move(owner, distance)) is not None:
                self._splats.move(owner, move)
                keyframe = self._placed[owner][0]
                self._placed[owner] = keyframe, keyframe.local_from_world

    def bequeath(self, owner: int, heir: int) -> None:
        """Give a retiring keyframe's Gaussians to another."""
        state = self._resting.pop(owner, None) or self._splats.take([owner])
        rows = state.gaussians.moved(np.linalg.inv(self._correction(heir)) @ self._correction(owner)).rows
        rows[:, TAG] = heir
        if heir in self._resting:
            self._resting[heir] = _joined([self._resting[heir], state._replace(rows=rows)])
        else:
            self._splats.add(state._replace(rows=rows))
        del self._placed[owner]
        self._shown[heir] |= self._shown.pop(owner)
        for shown in self._shown.values():
            if owner in shown:
                shown.remove(owner)
                shown.add(heir)

    def gaussians(self) -> Gaussians:
        """The whole map."""
        resting = [state.gaussians.moved(self._correction(owner)).rows for owner, state in self._resting.items()]
        return Gaussians(np.concatenate([self._splats.download().rows, *resting]))

    def _correction(self, owner: int) -> np.ndarray:
        keyframe, local_from_world = self._placed[owner]
        return np.linalg.inv(keyframe.local_from_world) @ local_from_world

    def _move(self, owner: int, distance: float) -> np.ndarray | None:
        keyframe, local_from_world = self._placed[owner]
        change = keyframe.local_from_world - local_from_world
        centre = np.linalg.solve(local_from_world, [0, 0, 0, 1])
        shift = np.linalg.norm(change @ centre) / distance + np.linalg.norm(change[:3, :3])
        return self._correction(owner) if shift * self._size / 2 > MIN_MOVE else None
