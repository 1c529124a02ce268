"""Refinement of the newest keyframes' poses, on the keyframes' real images.

Nearer splats cover farther ones, so a render shows too much parallax and tracked steps come out a few percent
short. Refining against the map would keep that bias, and the scale would shrink at every keyframe.
"""

from dataclasses import dataclass, field
from functools import lru_cache, partial

import cv2
import numpy as np

from cubesplat.cameras.faces import grey
from cubesplat.cameras.rig import Rig
from cubesplat.depth.prior import Depth
from cubesplat.geometry import baseline, invert
from cubesplat.kernels.lookup import pack
from cubesplat.kernels.threads import each
from cubesplat.slam import patches
from cubesplat.slam.bundle import Points, Sightings, adjust
from cubesplat.slam.frame import Frame

CELLS = 16  # along a face; each gives one patch at most
RECENT, OLDER = 4, 6  # a keyframe's partners
MAX_VIEWS = 16  # of one keyframe's patches
MIN_SIGHTINGS = 50  # with fewer, the tracked pose is the safer one


@dataclass(eq=False)
class _Host:
    """A keyframe's patches, and where other keyframes saw them."""

    frame: Frame
    faces: np.ndarray  # [N]
    corners: np.ndarray  # [N, 2]
    inverse_ranges: np.ndarray  # [N]
    pixels: np.ndarray  # [N, 3, 64]
    views: dict[Frame, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)  # patches found, and their gauges


def _corners(image: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """The best corner, or failing that edge, of each grid cell among the pixels whose range was measured, [N, 2]."""
    cells = min(CELLS, len(image) // patches.SIDE)
    cell, margin = len(image) // cells, patches.SIDE // 2 + 1
    gx, gy = (cv2.Sobel(image, cv2.CV_32F, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1)))
    xx, xy, yy = (cv2.blur(product, (patches.SIDE - 2,) * 2) for product in (gx * gx, gx * gy, gy * gy))
    score = ((xx * yy - xy * xy) / (xx + yy + 1e-3) + 0.02 * (xx + yy)) * measured
    score[:margin] = score[-margin:] = score[:, :margin] = score[:, -margin:] = 0
    grid = score[: cells * cell, : cells * cell].reshape(cells, cell, cells, cell).swapaxes(1, 2)
    grid = grid.reshape(cells, cells, -1)
    rows, columns = np.nonzero(grid.max(axis=2) > 0.3)
    down, across = np.divmod(grid.argmax(axis=2)[rows, columns], cell)
    return np.column_stack([columns * cell + across, rows * cell + down])


class Refiner:
    def __init__(self, rig: Rig, newest: int) -> None:
        self._rig, self._newest = rig, newest
        self._hosts: list[_Host] = []
        self._packed = lru_cache(maxsize=2 * (RECENT + OLDER))(lambda frame: pack(self._grey(frame)))

    def refine(self, keyframe: Frame, distance: float) -> None:
        """Find earlier patches in a new keyframe, then move it and the ones just before. Older poses stay."""
        if not self._newest:
            return
        partners = self._partners(keyframe, distance)
        free = [*(host.frame for host in self._hosts[1:]), keyframe][-self._newest :]
        self._packed(keyframe)  # once, not in every thread
        for _ in range(2):  # a search leans towards where it starts, so search again from the better pose
            if sum(each(partial(self._sight, keyframe), partners)) < MIN_SIGHTINGS:
                return
            self._adjust([host for host in dict.fromkeys(partners + self._hosts[-self._newest :]) if host.views], free)

    def add(self, keyframe: Frame, depth: Depth, distance: float) -> None:
        """Cut patches from a keyframe, and find them in its partners."""
        if not self._newest:
            return
        images, size = self._grey(keyframe), self._rig.size
        found = each(lambda face: _corners(images[face], depth.measured_at(face, size)), range(len(images)))
        faces, corners = np.repeat(np.arange(len(found)), [len(face) for face in found]), np.concatenate(found)
        columns, rows = (corners * depth.inverse_range.shape[1] // size).T
        pixels = np.concatenate([patches.cut(*pair) for pair in zip(images, found, strict=True)])
        host = _Host(keyframe, faces, corners, depth.inverse_range[faces, rows, columns].astype(float), pixels)
        for partner in self._partners(keyframe, distance):
            self._sight(partner.frame, host)
        self._hosts.append(host)

    def _partners(self, keyframe: Frame, distance: float) -> list[_Host]:
        """The latest keyframes, and a spread of older ones nearby, which hold down drift."""
        recent, older = self._hosts[-RECENT:], self._hosts[:-RECENT]
        if not older:
            return recent
        lengths = baseline(np.array([host.frame.camera_from_world for host in older]), keyframe.camera_from_world)
        near, count = np.flatnonzero(lengths < distance), min(OLDER, (lengths < distance).sum())
        return [older[near[pick * len(near) // count]] for pick in range(count)] + recent

    def _sight(self, frame: Frame, host: _Host) -> int:
        """Look for the host's patches in `frame`, and count those found."""
        points = self._rig.unproject(host.corners)
        points[:, 2] = host.inverse_ranges * np.linalg.norm(points, axis=1)
        motions = frame.camera_from_world @ invert(self._rig.face_poses(host.frame.camera_from_world))
        gauges = patches.align(host.pixels, host.faces, points, motions, self._packed(frame))
        found = np.flatnonzero(gauges.any(axis=(1, 2)))
        host.views[frame] = found, gauges[found]
        if len(host.views) > MAX_VIEWS:
            del host.views[next(iter(host.views))]
        return len(found)

    def _adjust(self, hosts: list[_Host], free: list[Frame]) -> None:
        frames = [*free, *(host.frame for host in hosts), *(frame for host in hosts for frame in host.views)]
        number = {frame: i for i, frame in enumerate(dict.fromkeys(frames))}
        starts = np.cumsum([0] + [len(host.faces) for host in hosts])
        points = [
            (np.full(len(h.faces), number[h.frame]), self._rig.bearings(h.faces, h.corners), h.inverse_ranges)
            for h in hosts
        ]
        sightings = [
            (found + start, np.full(len(found), number[frame]), gauges)
            for host, start in zip(hosts, starts, strict=False)
            for frame, (found, gauges) in host.views.items()
        ]
        adjusted = adjust(
            np.array([frame.camera_from_world for frame in number]),
            np.arange(len(free)),
            Points(*map(np.concatenate, zip(*points, strict=True))),
            Sightings(*map(np.concatenate, zip(*sightings, strict=True))),
            iterations=4,
        )
        for frame, pose in zip(free, adjusted.camera_from_world, strict=False):
            frame.camera_from_world = pose
        for host, inverse_ranges in zip(hosts, np.split(adjusted.inverse_ranges, starts[1:-1]), strict=True):
            host.inverse_ranges = inverse_ranges

    def _grey(self, frame: Frame) -> np.ndarray:
        return np.stack([cv2.GaussianBlur(face, (3, 3), 0) for face in grey(frame.faces[: len(self._rig)])])
