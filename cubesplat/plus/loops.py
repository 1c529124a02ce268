"""Closing a loop: patches tie its two ends, after a Sim(3) pose graph has brought them within their reach."""

import numpy as np

from cubesplat.geometry import invert
from cubesplat.places.memory import Places
from cubesplat.slam.frame import Frame
from cubesplat.slam.hosts import Host, found
from cubesplat.slam.pose_graph import Edge, optimise_graph
from cubesplat.slam.refinement import Refiner
from cubesplat.slam.similarity import rigid_pose, scale_of

MIN_TRAVEL = 3.0  # times the scene's distance; a keyframe less far back along the path is only a neighbour
TIED = 0.15  # the share of a keyframe's patches that another must find


def _tie(host: Host, frame: Frame) -> float:
    return float(found(host.views[frame]).mean()) if frame in host.views and len(host.bearings) else 0.0


def close_loop(places: Places, refiner: Refiner, distance: float) -> Host | None:
    """Look for an earlier visit to the newest keyframe's place, and return it if that moved the keyframes."""
    hosts, newest = refiner.hosts, refiner.hosts[-1]
    poses = np.array([host.frame.camera_from_world for host in hosts])
    steps = np.linalg.norm(np.diff(invert(poses)[:, :3, 3], axis=0), axis=1)
    earlier = int((np.cumsum(steps[::-1]) > MIN_TRAVEL * distance).sum())
    if not earlier or any(_tie(host, newest.frame) > TIED for host in hosts[:earlier]):
        return None
    if not (loop := places.loop(newest.frame.index, hosts[earlier].frame.index)):
        return None
    numbers = {host.frame.index: number for number, host in enumerate(hosts)}
    old = hosts[numbers[loop.key]]
    refiner.sight([(old, newest.frame)])
    if _tie(old, newest.frame) > TIED:
        return None

    # Sightings across the gap were made from the wrong poses, and would hold it open.
    for host in hosts:
        host.views = {frame: gauges for frame, gauges in host.views.items() if _tie(host, frame) > TIED / 2}
    pairs = {(number, numbers[frame.index]) for number, host in enumerate(hosts) for frame in host.views}
    pairs |= {(number, number + 1) for number in range(len(hosts) - 1)}
    edges = [Edge(a, b, poses[b] @ invert(poses[a]), distance) for a, b in sorted(pairs)]
    edges.append(Edge(numbers[loop.key], len(hosts) - 1, loop.camera_from_keyframe, distance, weight=10))
    for host, pose in zip(hosts, optimise_graph(poses, edges), strict=True):
        scale = float(scale_of(pose))
        host.frame.camera_from_world, host.frame.unit = rigid_pose(pose), host.frame.unit / scale
        host.inverse_ranges *= scale
        places.rescale(host.frame.index, 1 / scale)
    refiner.sight([(old, newest.frame), (newest, old.frame)])
    return old
