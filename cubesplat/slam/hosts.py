"""A keyframe's patches, and where other frames saw them."""

from collections.abc import Mapping

import cv2
import numpy as np

from cubesplat.cameras.faces import inner
from cubesplat.cameras.rig import Rig
from cubesplat.depth.prior import Depth, Landmarks
from cubesplat.geometry import invert
from cubesplat.kernels.threads import each
from cubesplat.slam import patches
from cubesplat.slam.bundle import Bundle
from cubesplat.slam.frame import Frame

CELLS = 16  # along a face; each gives one patch at most
MAX_VIEWS = 16
MAX_SLOPE = 6.0


def _corners(image: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The best corner, or failing that edge, of each grid cell among the `allowed` pixels, [N, 2]."""
    cells = min(CELLS, len(image) // patches.SIDE)
    cell, margin = len(image) // cells, patches.SIDE // 2 + 1
    gx, gy = (cv2.Sobel(image, cv2.CV_32F, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1)))
    xx, xy, yy = (cv2.blur(product, (patches.SIDE - 2,) * 2) for product in (gx * gx, gx * gy, gy * gy))
    score = ((xx * yy - xy * xy) / (xx + yy + 1e-3) + 0.02 * (xx + yy)) * allowed
    score[:margin] = score[-margin:] = score[:, :margin] = score[:, -margin:] = 0
    grid = score[: cells * cell, : cells * cell].reshape(cells, cell, cells, cell).swapaxes(1, 2)
    grid = grid.reshape(cells, cells, -1)
    rows, columns = np.nonzero(grid.max(axis=2) > 0.3)
    down, across = np.divmod(grid.argmax(axis=2)[rows, columns], cell)
    return np.column_stack([columns * cell + across, rows * cell + down])


def _slopes(rig: Rig, depth: Depth, faces: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """How ln(inverse z) grows across and down at those pixels of `depth`, [N, 2]."""
    size = depth.inverse_range.shape[1]
    reach = max(size // 32, 1)

    def inverse_z(down: int, across: int) -> np.ndarray:
        v, u = (rows + down).clip(0, size - 1), (columns + across).clip(0, size - 1)
        return depth.inverse_range[faces, v, u] * np.linalg.norm(rig.resized(size).unproject(np.c_[u, v] + 0.5), axis=1)

    here = inverse_z(0, 0)
    steps = [gentler(here - inverse_z(-v, -u), inverse_z(v, u) - here) for v, u in ((0, reach), (reach, 0))]
    return (np.column_stack(steps) * (size / 2 / reach) / (here[:, None] + 1e-6)).clip(-MAX_SLOPE, MAX_SLOPE)


def gentler(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.where(before * after > 0, np.where(abs(before) < abs(after), before, after), 0)


class Host:
    def __init__(self, rig: Rig, frame: Frame, images: np.ndarray, depth: Depth) -> None:
        """Cut patches from the keyframe's grey `images`, where their range was measured."""

        def corners(face: int) -> np.ndarray:
            allowed = depth.measured_at(face, rig.size) & inner(frame.valid, face, patches.SIDE // 2 + 2)
            return _corners(images[face], allowed)

        chosen = each(corners, range(len(rig)))
        self._rig, self.frame = rig, frame
        self._faces = np.repeat(np.arange(len(rig)), [len(face) for face in chosen])
        self._pixels = np.concatenate([patches.cut(*pair) for pair in zip(images, chosen, strict=True)])
        places = np.concatenate(chosen)
        columns, rows = (places * depth.inverse_range.shape[1] // rig.size).T
        self._on_plane, self.bearings = rig.unproject(places), rig.bearings(self._faces, places)
        self.inverse_ranges = depth.inverse_range[self._faces, rows, columns].astype(float)
        self._slopes = _slopes(rig, depth, self._faces, rows, columns)
        self.views: dict[Frame, np.ndarray] = {}  # gauges [N, 2, 3]

    def search(self, camera_from_world: np.ndarray, packed: np.ndarray) -> np.ndarray:
        """The patches' gauges in a frame's packed grey faces; zeros for those not found."""
        points = self._on_plane.copy()
        points[:, 2] = self.inverse_ranges * np.linalg.norm(points, axis=1)
        motions = camera_from_world @ invert(self._rig.face_poses(self.frame.camera_from_world))
        return patches.align(self._pixels, self._faces, points, self._slopes, motions, packed)

    def remember(self, frame: Frame, gauges: np.ndarray) -> None:
        self.views[frame] = gauges
        if len(self.views) > MAX_VIEWS:
            del self.views[next(iter(self.views))]

    def bundle(self, numbers: Mapping[Frame, int]) -> Bundle:
        viewers = np.array([numbers[frame] for frame in self.views])
        return Bundle(
            numbers[self.frame], self.bearings, self.inverse_ranges, viewers, np.stack([*self.views.values()])
        )

    def landmarks(self, frame: Frame) -> Landmarks:
        """The points that `frame` was seen to show."""
        seen = found(self.views[frame])
        motion = frame.camera_from_world @ invert(self.frame.camera_from_world)
        return Landmarks(self.bearings[seen], self.inverse_ranges[seen]).moved(motion)


def found(gauges: np.ndarray) -> np.ndarray:
    return gauges[:, 0].any(axis=1)
