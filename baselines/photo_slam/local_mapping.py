"""What a new keyframe does to the map: cull points, triangulate, fuse, adjust, cull keyframes."""

import numpy as np

from baselines.photo_slam.adjustment import adjust_map
from baselines.photo_slam.features import CHI2, LEVELS, STEP
from baselines.photo_slam.matching import TIGHT, Matches, epipolar_lines, match, turning_together
from baselines.photo_slam.sparse_map import NONE, Frame, SparseMap
from cubesplat.geometry import invert, transform_points
from cubesplat.slam.two_view import triangulate

PARTNERS = 30  # the neighbours that a keyframe triangulates and fuses with
WINDOW = 20  # the neighbours that are adjusted with it
ITERATIONS = 6
LEAST_PARALLAX = np.radians(1.15)
REDUNDANT = 0.9


def insert_keyframe(sparse: SparseMap, keyframe: Frame) -> None:
    sparse.add_keyframe(keyframe)
    _cull_points(sparse)
    partners, born = sparse.neighbours(keyframe)[:PARTNERS], len(sparse.points)
    # The widest baseline goes first, since a keypoint keeps the first point that it gets.
    for partner in sorted(partners, key=lambda other: -float(np.linalg.norm(other.centre - keyframe.centre))):
        _extend(sparse, keyframe, partner)
    sparse.refresh(np.arange(born, len(sparse.points)))
    for partner in partners:
        fuse(sparse, keyframe.seen, partner)
    fuse(sparse, sparse.points_of(partners), keyframe)
    sparse.refresh(sparse.points_of([keyframe, *partners]))
    adjust_map(sparse, [keyframe, *sparse.neighbours(keyframe)[:WINDOW]], ITERATIONS)
    _cull_keyframes(sparse, keyframe)


def triangulated(first: Frame, second: Frame, matches: Matches) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For matches from `first` to `second`: their positions, whether they fit both views, and their parallax."""
    motion = second.camera_from_world @ invert(first.camera_from_world)
    ours, theirs = first.features.bearings[matches.queries], second.features.bearings[matches.keypoints]
    inverse_ranges = triangulate(motion, ours, theirs)
    local = ours / np.maximum(inverse_ranges, 1e-9)[:, None]
    positions = transform_points(invert(first.camera_from_world), local)
    # Range times keypoint size is the size of the thing seen, on which the views must agree.
    sizes = np.linalg.norm(local, axis=1) * first.features.sigmas[matches.queries]
    sizes /= np.linalg.norm(positions - second.centre, axis=1) * second.features.sigmas[matches.keypoints]
    fits = second.features.fit(matches.keypoints, second.camera_from_world, positions)
    fits &= (inverse_ranges > 0) & (np.abs(np.log(sizes)) < np.log(1.5 * STEP))
    return positions, fits, np.linalg.norm(ours @ motion[:3, :3].T - theirs, axis=1)


def fuse(sparse: SparseMap, points: np.ndarray, keyframe: Frame, radius: float = CHI2**0.5) -> None:
    """Find `points` in the keyframe. Where a keypoint has another point already, the better seen of the two stays."""
    points, gates = sparse.in_view(points[~np.isin(points, keyframe.points, kind="table")], keyframe, radius)
    queries, keypoints = match(sparse.points["descriptor"][points], gates, keyframe.features, TIGHT)
    points, rivals = points[queries], keyframe.points[keypoints]
    free = rivals == NONE
    keyframe.points[keypoints[free]] = points[free]
    sparse.points["sightings"][points[free]] += 1
    if not free.all():
        points, rivals = points[~free], rivals[~free]
        wins = sparse.points["sightings"][points] >= sparse.points["sightings"][rivals]
        sparse.merge(np.where(wins, rivals, points), np.where(wins, points, rivals))


def _cull_points(sparse: SparseMap) -> None:
    """A young point must show in a quarter of the frames that should see it, and soon in a third keyframe."""
    young = np.arange(np.searchsorted(sparse.points["born"], sparse.made - 3), len(sparse.points))
    points = sparse.points[young]
    lonely = (sparse.made - points["born"] >= 2) & (points["sightings"] <= 2)
    sparse.remove_points(young[lonely | (4 * points["found"] < points["expected"])])


def _extend(sparse: SparseMap, keyframe: Frame, partner: Frame) -> None:
    """New points, from keypoints that have none in either keyframe."""
    motion = partner.camera_from_world @ invert(keyframe.camera_from_world)
    if np.linalg.norm(motion[:3, 3]) < 0.01 * sparse.depth(partner):
        return
    ours, free = keyframe.features, np.flatnonzero(keyframe.points == NONE)
    gates = epipolar_lines(motion, ours, free)
    queries, keypoints = match(ours.descriptors[free], gates, partner.features, TIGHT, 0.8, partner.points == NONE)
    matches = turning_together(Matches(free[queries], keypoints), ours.angles, partner.features)
    positions, fits, parallax = triangulated(keyframe, partner, matches)
    fits &= parallax > LEAST_PARALLAX
    keyframe.points[matches.queries[fits]] = partner.points[matches.keypoints[fits]] = sparse.add_points(
        positions[fits]
    )


def _cull_keyframes(sparse: SparseMap, newest: Frame) -> None:
    """Drop a neighbour when over three others see nearly all of its points, about as finely or more so."""
    neighbours = sparse.neighbours(newest)
    points = sparse.points_of(neighbours)
    seen = sparse.sightings(points)
    tally = np.zeros((len(points), LEVELS + 1), int)  # by point: its sightings on each level
    for keyframe, keypoints, places in seen:
        tally[places, keyframe.features.levels[keypoints]] += 1
    for keyframe, keypoints, places in seen:
        if keyframe in neighbours and keyframe is not sparse.keyframes[0]:
            levels = keyframe.features.levels[keypoints]
            others = (tally[places] * (np.arange(LEVELS + 1) <= levels[:, None] + 1)).sum(axis=1) - 1
            if np.mean(others > 3) > REDUNDANT and sparse.neighbours(keyframe):
                tally[places, levels] -= 1
                sparse.remove_keyframe(keyframe)
