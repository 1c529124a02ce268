"""Finding a frame in the map with no guess at its pose."""

import numpy as np

from baselines.photo_slam.matching import TIGHT, anywhere, match, turning_together
from baselines.photo_slam.sparse_map import NONE, Frame, SparseMap

VOTERS = 100  # of each keyframe's points


def candidates(sparse: SparseMap, frame: Frame, keyframes: list[Frame], count: int) -> list[Frame]:
    """The keyframes that look most like the frame: a sample of each one's points is matched to it, and counted."""

    def votes(keyframe: Frame) -> int:
        sample = keyframe.seen[:: len(keyframe.seen) // VOTERS + 1]
        return len(match(sparse.points["descriptor"][sample], anywhere(len(sample)), frame.features, TIGHT, 0.75)[0])

    return sorted(keyframes, key=votes, reverse=True)[:count]


def recognised(frame: Frame, keyframe: Frame) -> np.ndarray:
    """For each of the frame's keypoints, the keyframe's point that it looks like, or NONE."""
    theirs, chosen = keyframe.features, keyframe.matched
    matches = match(theirs.descriptors[chosen], anywhere(len(chosen)), frame.features, TIGHT, 0.75)
    queries, keypoints = turning_together(matches, theirs.angles[chosen], frame.features)
    points = np.full(len(frame.features), NONE)
    points[keypoints] = keyframe.seen[queries]
    return points
