"""Each Gaussian belongs to a keyframe. It follows when that is corrected, and rests while nothing near shows it."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial.transform import Rotation

from cubesplat.slam.frame import Frame
from cubesplat.slam.similarity import scale_of
from cubesplat.splatting.gaussians import LOG_SCALE, MEAN, QUAT_WXYZ, Gaussians
from cubesplat.splatting.rasterizer import PEAK_WEIGHT, MapState, Rasterizer

OWNER = 14  # a spare column of a Gaussian's row: its keyframe's index plus one
MIN_MOVE = 0.1  # pixels; a smaller correction waits until it has grown
MIN_SHOWN = 0.002  # of a face; a keyframe whose Gaussians paint less is out of sight


def transformed(rows: np.ndarray, new_from_old: np.ndarray) -> np.ndarray:
    """Gaussians' rows under a similarity."""
    scale, rows = scale_of(new_from_old), rows.copy()
    x, y, z, w = Rotation.from_matrix(new_from_old[:3, :3] / scale).as_quat()
    rows[:, MEAN] = rows[:, MEAN] @ new_from_old[:3, :3].T + new_from_old[:3, 3]
    rows[:, QUAT_WXYZ] = rows[:, QUAT_WXYZ] @ np.array([[w, x, y, z], [-x, w, z, -y], [-y, -z, w, x], [-z, y, -x, w]])
    rows[:, LOG_SCALE] += np.log(scale)
    return rows


def _owners(state: MapState) -> np.ndarray:
    return state.rows[:, OWNER].astype(np.int64) - 1


class Atlas:
    def __init__(self, splats: Rasterizer, size: int) -> None:
        self._splats, self._size = splats, size
        self._placed: dict[int, tuple[Frame, np.ndarray]] = {}  # by owner: where it was when its Gaussians last moved
        self._resting: dict[int, MapState] = {}
        self._shown: dict[int, set[int]] = {}  # by keyframe: the owners that could be seen from about there

    def claim(self, keyframe: Frame) -> None:
        """Give the Gaussians just seeded to their keyframe."""
        state = self._splats.download()
        state.rows[state.rows[:, OWNER] == 0, OWNER] = keyframe.index + 1
        self._splats.upload(state)
        self._placed[keyframe.index] = keyframe, keyframe.local_from_world

    def note_shown(self, keyframe: Frame) -> None:
        """Call after mapping a keyframe."""
        state = self._splats.download()
        painted = np.bincount(_owners(state), state.usage[:, PEAK_WEIGHT])
        self._shown[keyframe.index] = {keyframe.index, *np.flatnonzero(painted > MIN_SHOWN * self._size**2).tolist()}

    def focus(self, keyframes: Iterable[Frame], distance: float) -> None:
        """Hold on the device just the Gaussians that these keyframes show, where their owners now are."""
        wanted = set().union(*(self._shown.get(keyframe.index, ()) for keyframe in keyframes))
        leaving, arriving = self._placed.keys() - self._resting.keys() - wanted, wanted & self._resting.keys()
        moves = {owner: move for owner in sorted(wanted) if (move := self._move(owner, distance)) is not None}
        if not (leaving or arriving or moves):
            return
        state = self._splats.download()
        if leaving or arriving:
            owners = _owners(state)
            self._resting |= {owner: state.select(owners == owner) for owner in sorted(leaving)}
            parts = [state.select(~np.isin(owners, list(leaving))), *map(self._resting.pop, sorted(arriving))]
            state = MapState(*map(np.concatenate, zip(*parts, strict=True)))
        owners = _owners(state)
        for owner, move in moves.items():
            mine, keyframe = np.flatnonzero(owners == owner), self._placed[owner][0]
            state.rows[mine], self._placed[owner] = (
                transformed(state.rows[mine], move),
                (keyframe, keyframe.local_from_world),
            )
        self._splats.upload(state)

    def gaussians(self) -> Gaussians:
        """The whole map."""
        resting = [transformed(state.rows, self._correction(owner)) for owner, state in self._resting.items()]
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
