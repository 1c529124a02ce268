"""The map's shape against true range and the true cloud, on all six faces of a few frames."""

import numpy as np
from scipy.spatial import KDTree

from cubesplat.geometry import transform_points
from cubesplat.sequences.truth import Truth
from eval.scores import GeometryScores
from eval.trajectory_error import Comparison
from eval.views import Views

FRAMES = 4
SAMPLES = 5000  # of each cloud, whose distances to the other are measured
MAX_POINTS = 500_000  # of the map
MAX_DISTANCE = 1.0  # metres: a point further from the other cloud counts as this far
SKY = 2.0  # times a frame's furthest true range: what the map draws beyond this is its sky


def score_geometry(views: Views, frames: list[int], truth: Truth, comparison: Comparison) -> GeometryScores | None:
    """None if the frames show nothing but sky."""
    assert truth.ranges and comparison.error.scale
    scale, rays = comparison.error.scale, views.rig.rays().astype(np.float32)
    errors, true_ranges, points, scene_pixels = [], [], [], 0
    for index in dict.fromkeys(frames[int((step + 0.5) * len(frames) / FRAMES)] for step in range(FRAMES)):
        true = _true_inverse_range(views, truth.ranges(index))
        drawn, scene = views.inverse_range(index) / np.float32(scale), true > 0
        if not scene.any():
            continue
        surface = views.valid & (drawn > true[scene].min() / SKY)
        both = surface & scene
        scene_pixels += np.count_nonzero(scene)
        true_ranges.append(1 / true[both])
        errors.append(np.abs(1 / drawn[both] - true_ranges[-1]))
        in_rig = np.compress(surface.ravel(), rays.reshape(-1, 3), axis=0) / (scale * drawn[surface][:, None])
        points.append(transform_points(views.world_from_rig[index], in_rig))
    if not scene_pixels:
        return None
    error, true_range = np.concatenate(errors), np.concatenate(true_ranges)
    scores = GeometryScores(
        range_error=np.median(error) if len(error) else None,
        relative_range_error=np.median(error / true_range) if len(error) else None,
        range_coverage=len(error) / scene_pixels,
    )
    if len(error) and truth.cloud is not None:
        cloud = transform_points(comparison.reference_from_estimate, _sample(np.concatenate(points), MAX_POINTS))
        return scores.model_copy(update=compare_clouds(cloud, truth.cloud))
    return scores


def compare_clouds(ours: np.ndarray, theirs: np.ndarray) -> dict[str, float]:
    to_theirs, to_ours = _distances(ours, theirs), _distances(theirs, ours)

    def f_score(threshold: float) -> float:
        precision, recall = (float(np.mean(distances < threshold)) for distances in (to_theirs, to_ours))
        return 2 * precision * recall / max(precision + recall, 1e-12)

    return {
        "accuracy": float(to_theirs.mean()),
        "completeness": float(to_ours.mean()),
        "f_score_5cm": f_score(0.05),
        "f_score_25cm": f_score(0.25),
    }


def _true_inverse_range(views: Views, ranges: np.ndarray) -> np.ndarray:
    """[6, S, S], and 0 for a pixel that is masked or has any sky in it."""
    hit = ranges > 0
    inverse = np.divide(1, ranges, out=np.zeros(ranges.shape, np.float32), where=hit)
    return views.resample(inverse) * (views.resample((~hit).astype(np.float32)) == 0)


def _sample(points: np.ndarray, count: int) -> np.ndarray:
    return (
        points if len(points) <= count else points[np.random.default_rng(0).choice(len(points), count, replace=False)]
    )


def _distances(points: np.ndarray, cloud: np.ndarray) -> np.ndarray:
    tree = KDTree(cloud, leafsize=512, balanced_tree=False, compact_nodes=False)  # few queries: a quick build matters
    return tree.query(_sample(points, SAMPLES), distance_upper_bound=MAX_DISTANCE)[0].clip(max=MAX_DISTANCE)
