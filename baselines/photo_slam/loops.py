"""Loop closure: recognise an old place, check it, spread the drift over a Sim(3) pose graph, and fuse the two ends."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from baselines.photo_slam.adjustment import adjust_map, adjust_pose
from baselines.photo_slam.local_mapping import WINDOW, fuse
from baselines.photo_slam.matching import TIGHT
from baselines.photo_slam.places import candidates, recognised
from baselines.photo_slam.sparse_map import Frame, SparseMap
from baselines.photo_slam.tracking import add_matches
from cubesplat.geometry import invert, rigid, transform_points
from cubesplat.slam.pose_graph import Edge, optimise_graph
from cubesplat.slam.similarity import rigid_pose, robust_similarity, scale_of

LEAST_KEYFRAMES = 12
LEAST_PAIRS, LEAST_INLIERS, LEAST_PROJECTED = 20, 15, 80
WITNESSES, LEAST_WITNESSED = 3, 35  # neighbours that must find the old place's points too, and how many each
STRONG = 100  # shared points that make an edge of the pose graph
GLOBAL_LIMIT = 200  # keyframes; in a larger map only those round the loop are adjusted


class Loop(NamedTuple):
    old: Frame
    points: np.ndarray  # of the old place
    camera_from_world: np.ndarray  # the similarity that puts the new keyframe, in its own units, in the old place


def close_loop(sparse: SparseMap, keyframe: Frame, rng: np.random.Generator) -> dict[int, np.ndarray]:
    """Close a loop if the newest keyframe makes one. Returns new_from_old for the world round each frame."""
    connected = {keyframe, *sparse.neighbours(keyframe, least=1)}
    if len(sparse.keyframes) >= LEAST_KEYFRAMES:
        for old in candidates(sparse, keyframe, [other for other in sparse.keyframes if other not in connected], 3):
            place = [old, *sparse.neighbours(old)[:10]]
            if connected.isdisjoint(place) and (loop := _verify(sparse, keyframe, place, rng)):
                return _correct(sparse, keyframe, loop)
    return {}


def _verify(sparse: SparseMap, keyframe: Frame, place: list[Frame], rng: np.random.Generator) -> Loop | None:
    probe = Frame(keyframe.index, keyframe.features)  # takes the old place's points, and leaves the map alone
    probe.points = recognised(keyframe, place[0])
    pairs = np.intersect1d(probe.matched, keyframe.matched)
    if len(pairs) < LEAST_PAIRS:
        return None
    ours = transform_points(keyframe.camera_from_world, sparse.positions(keyframe.points[pairs]))
    theirs = sparse.positions(probe.points[pairs])
    fit = robust_similarity(theirs, ours, 0.08 * np.linalg.norm(ours, axis=1), rng)
    if fit is None or fit.inliers.sum() < LEAST_INLIERS:
        return None

    probe.camera_from_world, points = rigid_pose(fit.target_from_source), sparse.points_of(place)
    for radius in (8, 5):
        if adjust_pose(sparse, probe) < LEAST_INLIERS:
            return None
        add_matches(sparse, points, probe, radius, TIGHT)
    if adjust_pose(sparse, probe) < LEAST_PROJECTED:
        return None
    pairs = np.intersect1d(probe.matched, keyframe.matched)
    if len(pairs) < LEAST_PAIRS:
        return None
    ranges = [np.linalg.norm(sparse.positions(f.points[pairs]) - f.centre, axis=1) for f in (keyframe, probe)]
    similarity = rigid(np.eye(3) * np.median(ranges[0] / ranges[1])) @ probe.camera_from_world

    witnesses = 0
    for neighbour in sparse.neighbours(keyframe)[:10]:
        pose = rigid_pose(_relative(keyframe, neighbour) @ similarity)
        probe = Frame(neighbour.index, neighbour.features, camera_from_world=pose)
        add_matches(sparse, points, probe, 3, TIGHT)
        witnesses += len(probe.seen) >= LEAST_WITNESSED
    return Loop(place[0], points, similarity) if witnesses >= WITNESSES else None


def _relative(first: Frame, second: Frame) -> np.ndarray:
    return second.camera_from_world @ invert(first.camera_from_world)


def _correct(sparse: SparseMap, keyframe: Frame, loop: Loop) -> dict[int, np.ndarray]:
    keyframes, near = sparse.keyframes, [keyframe, *sparse.neighbours(keyframe)]
    number = {other: i for i, other in enumerate(keyframes)}
    links = [*pairwise(keyframes)]
    links += [(a, b) for a in keyframes for b in sparse.neighbours(a, STRONG) if number[b] > number[a] + 1]
    depths = {other: sparse.depth(other) for other in keyframes}
    edges = [Edge(number[a], number[b], _relative(a, b), depths[b]) for a, b in links]
    for other in near[: 1 + WITNESSES]:
        across = _relative(keyframe, other) @ loop.camera_from_world @ invert(loop.old.camera_from_world)
        edges.append(Edge(number[loop.old], number[other], across, depths[other], weight=3))
    before = np.array([other.camera_from_world for other in keyframes])
    after = optimise_graph(before, edges)

    # A keyframe's points and frames keep their place before it, at its new scale.
    scales = scale_of(after)
    for other, old, new in zip(keyframes, before, after, strict=True):
        hosted = sparse.points["host"] == other.index
        sparse.points["position"][hosted] = transform_points(np.linalg.inv(new) @ old, sparse.positions(hosted))
        other.camera_from_world = rigid_pose(new)
    for tied, offset in sparse.ties.values():
        offset[:3, 3] /= scales[number[tied]]
    sparse.refresh(sparse.points_of(keyframes))
    for other in near:
        fuse(sparse, loop.points, other, radius=4)
    sparse.refresh(sparse.points_of(keyframes))
    weld = [keyframe, *sparse.neighbours(keyframe)[: 2 * WINDOW]]
    adjust_map(sparse, keyframes if len(keyframes) <= GLOBAL_LIMIT else weld, 10)

    moves = [invert(other.camera_from_world) @ rigid(np.eye(3) / scales[i]) @ before[i] for other, i in number.items()]
    return {index: moves[number[tied]] for index, (tied, _) in sparse.ties.items()}
