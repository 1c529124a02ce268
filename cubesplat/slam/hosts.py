"""A keyframe's patches, and where other frames saw them."""

from collections.abc import Mapping

import cv2
import numpy as np

from cubesplat.cameras.faces import inner
from cubesplat.cameras.rig import Rig
from cubesplat.depth.prior import Depth, Landmarks
from cubesplat.depth.slopes import slopes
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


class Host:
    def __init__(self, rig: Rig, frame: Frame, images: np.ndarray, depth: Depth) -> None:
        """Cut patches from the keyframe's grey `images`, where their range was measured."""

        size = depth.inverse_range.shape[1]
        cosines = rig.resized(size).face_rays[..., 2]

        def cut(face: int) -> tuple[np.ndarray, ...]:
            allowed = depth.measured_at(face, rig.size) & inner(frame.valid, face, patches.SIDE // 2 + 2)
            places = _corners(images[face], allowed)
            (columns, rows), inverse_z = (places * size // rig.size).T, depth.inverse_range[face] / cosines
            tilts = slopes(inverse_z, rows, columns, size // 32) / (inverse_z[rows, columns] + 1e-6)
            pixels, inverse_ranges = patches.cut(images[face], places), depth.inverse_range[face, rows, columns]
            return np.full(len(places), face), places, pixels, tilts.T.clip(-MAX_SLOPE, MAX_SLOPE), inverse_ranges

        parts = map(np.concatenate, zip(*each(cut, range(len(rig))), strict=True))
        self._faces, places, self._pixels, self._slopes, inverse_ranges = parts
        self._rig, self.frame, self.inverse_ranges = rig, frame, inverse_ranges.astype(float)
        self._on_plane, self.bearings = rig.unproject(places), rig.bearings(self._faces, places)
        self.views: dict[Frame, np.ndarray] = {}  # gauges [N, 2, 3]

    @property
    def nearness(self) -> float:
        """The inverse range of the nearer patches."""
        return float(np.percentile(self.inverse_ranges, 75)) if len(self.inverse_ranges) else 0.0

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

    def drop_unseen(self) -> None:
        """A patch that no view has shown is noise or an occluding edge, and every search for it is wasted."""
        keep = np.any([found(gauges) for gauges in self.views.values()], axis=0)
        self._faces, self._pixels, self._slopes = self._faces[keep], self._pixels[keep], self._slopes[keep]
        self._on_plane, self.bearings = self._on_plane[keep], self.bearings[keep]
        self.inverse_ranges = self.inverse_ranges[keep]
        self.views = {frame: gauges[keep] for frame, gauges in self.views.items()}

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
