"""Refinement of poses on the keyframes' real images: a sliding window of bundle adjustment on patches.

Nearer splats cover farther ones, so a render shows too much parallax and tracked steps come out a few percent
short. Refining against the map would keep that bias, and the scale would shrink at every keyframe.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from cubesplat.cameras.faces import grey, inner
from cubesplat.cameras.rig import Rig
from cubesplat.depth.prior import Depth, Landmarks
from cubesplat.geometry import baseline, invert, log
from cubesplat.kernels.lookup import pack
from cubesplat.kernels.threads import each
from cubesplat.slam.bundle import Bundle, adjust_bundles
from cubesplat.slam.frame import Frame
from cubesplat.slam.hosts import Host, found

RECENT, OLDER = 4, 6  # a keyframe's partners
# A search leans towards where it starts, so it is repeated until the pose moves by less than SETTLED pixels.
REFINE_SEARCHES, LOCATE_SEARCHES, SETTLED = 2, 4, 0.1
ITERATIONS = 4
WIDE, WIDE_PARTNERS = (0.3, 2.5), 8  # baselines, times the range of the nearer patches
MIN_SIGHTINGS = 50  # with fewer, the tracked pose is the safer one


def _spread(hosts: list[Host], count: int) -> list[Host]:
    count = min(count, len(hosts))
    return [hosts[pick * len(hosts) // count] for pick in range(count)]


class Refiner:
    def __init__(self, rig: Rig, window: int) -> None:
        self._rig, self._window = rig, window
        self.hosts: list[Host] = []
        self._packed: dict[Frame, np.ndarray] = {}  # of the latest partners

    def refine(self, keyframe: Frame, distance: float) -> Landmarks:
        """Find earlier patches in a new keyframe, then move it and the ones just before. Older poses stay."""
        partners, packed = self._partners(keyframe, distance), self._pack(keyframe)
        self._packed[keyframe] = packed
        window = self.hosts[max(len(self.hosts) - self._window, 0) :]
        free = [*(host.frame for host in window[1:]), keyframe][: self._window]
        for _ in range(REFINE_SEARCHES):
            sightings = self._search(partners, keyframe.camera_from_world, packed)
            for host, gauges in zip(partners, sightings, strict=True):
                host.remember(keyframe, gauges)
            if sum(found(gauges).sum() for gauges in sightings) < MIN_SIGHTINGS:
                break
            start = keyframe.camera_from_world
            # The new keyframe's tracked step is short, and must not pull the scale away from the map's.
            self.adjust(partners + window, free, ITERATIONS, scaled_by=max(len(free) - 1, 1))
            if self._settled(start, keyframe.camera_from_world):
                break
        return Landmarks(*map(np.concatenate, zip(*(host.landmarks(keyframe) for host in partners), strict=True)))

    def add(self, keyframe: Frame, depth: Depth, distance: float) -> None:
        """Cut patches from a keyframe, and find them in its partners."""
        host, frames = Host(self._rig, keyframe, self._grey(keyframe), depth), self._partners(keyframe, distance)
        self._packed = {frame: self._pack(frame) for frame in [*(other.frame for other in frames), keyframe]}
        self.sight([(host, other.frame) for other in frames])
        if len(frames) >= RECENT:
            host.drop_unseen()
        self.hosts.append(host)

    def sight(self, pairs: list[tuple[Host, Frame]]) -> None:
        """Look for each host's patches in the frame beside it."""
        sightings = each(lambda pair: pair[0].search(pair[1].camera_from_world, self._pack(pair[1])), pairs)
        for (host, frame), gauges in zip(pairs, sightings, strict=True):
            host.remember(frame, gauges)

    def locate(self, frame: Frame, hosts: list[Host]) -> int:
        """Move a frame to where the hosts' patches put it, and count those found. It changes nothing else."""
        packed, count = self._pack(frame), 0
        poses = np.array([frame.camera_from_world, *(host.frame.camera_from_world for host in hosts)])
        for _ in range(LOCATE_SEARCHES):
            sightings = self._search(hosts, poses[0], packed)
            if (count := sum(found(gauges).sum() for gauges in sightings)) < MIN_SIGHTINGS:
                return count
            bundles = [
                Bundle(number, host.bearings, host.inverse_ranges, np.zeros(1, int), gauges[None])
                for number, (host, gauges) in enumerate(zip(hosts, sightings, strict=True), 1)
            ]
            start = poses[0].copy()
            poses[0] = adjust_bundles(poses, np.zeros(1, int), bundles, 2, move_points=False)[0]
            if self._settled(start, poses[0]):
                break
        frame.camera_from_world = poses[0]
        return count

    def adjust(self, hosts: Iterable[Host], free: list[Frame], iterations: int, scaled_by: int | None = None) -> None:
        """Move the `free` frames and the hosts' points. The first keyframe is the world, so it is never free."""
        hosts = [host for host in dict.fromkeys(hosts) if host.views]
        if not hosts:
            return
        frames = [*free, *(host.frame for host in hosts), *(frame for host in hosts for frame in host.views)]
        numbers = {frame: i for i, frame in enumerate(dict.fromkeys(frames))}
        poses = np.array([frame.camera_from_world for frame in numbers])
        bundles = [host.bundle(numbers) for host in hosts]
        poses = adjust_bundles(poses, np.arange(len(free)), bundles, iterations, scaled_by=scaled_by)
        for frame, pose in zip(free, poses, strict=False):
            frame.camera_from_world = pose

    def widen(self) -> None:
        """Seek patches across wide baselines. Over short ones, the slide of occluding edges drifts the scale."""
        poses = np.array([host.frame.camera_from_world for host in self.hosts])
        for viewer, pose in zip(self.hosts, poses, strict=True):
            parallax = baseline(poses, pose) * viewer.nearness
            apart = [host for host, wide in zip(self.hosts, parallax, strict=True) if WIDE[0] < wide < WIDE[1]]
            hosts = _spread([host for host in apart if viewer.frame not in host.views], WIDE_PARTNERS)
            for host, gauges in zip(hosts, self._search(hosts, pose, self._pack(viewer.frame)), strict=True):
                host.views[viewer.frame] = gauges

    def adjust_all(self, iterations: int) -> None:
        self.adjust(self.hosts, [host.frame for host in self.hosts[1:]], iterations)

    def link(self, keyframe: Frame, others: list[Frame]) -> None:
        """Have a keyframe and each of the others look for one another's patches."""
        hosts = {host.frame: host for host in self.hosts}
        self.sight([pair for other in others for pair in ((hosts[keyframe], other), (hosts[other], keyframe))])

    def remove(self, keyframe: Frame) -> None:
        self.hosts = [host for host in self.hosts if host.frame is not keyframe]
        for host in self.hosts:
            host.views.pop(keyframe, None)

    @staticmethod
    def _search(hosts: list[Host], camera_from_world: np.ndarray, packed: np.ndarray) -> list[np.ndarray]:
        return each(lambda host: host.search(camera_from_world, packed), hosts)

    def _settled(self, before: np.ndarray, after: np.ndarray) -> bool:
        return bool(np.linalg.norm(log(after @ invert(before))) * self._rig.size / 2 < SETTLED)

    def _partners(self, keyframe: Frame, distance: float) -> list[Host]:
        """The latest keyframes, and a spread of older ones nearby, which hold down drift."""
        recent, older = self.hosts[-RECENT:], self.hosts[:-RECENT]
        if not older:
            return recent
        lengths = baseline(np.array([host.frame.camera_from_world for host in older]), keyframe.camera_from_world)
        return _spread([host for host, length in zip(older, lengths, strict=True) if length < distance], OLDER) + recent

    def _pack(self, frame: Frame) -> np.ndarray:
        if frame in self._packed:
            return self._packed[frame]
        valid = None if frame.valid is None else np.stack([inner(frame.valid, k, 1) for k in range(len(self._rig))])
        return pack(self._grey(frame), valid)

    def _grey(self, frame: Frame) -> np.ndarray:
        return np.stack([cv2.GaussianBlur(face, (3, 3), 0) for face in grey(frame.faces[: len(self._rig)])])
