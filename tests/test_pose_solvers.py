import numpy as np
import pytest

from cubesplat.geometry import exp, invert, normalise, transform_points
from cubesplat.slam.pose_graph import Edge, optimise_graph
from cubesplat.slam.resection import resect
from cubesplat.slam.similarity import rigid_pose, robust_similarity, scale_of


def scaling(factor):
    return np.diag([factor, factor, factor, 1.0])


def centres(camera_from_world):
    return np.linalg.inv(camera_from_world)[:, :3, 3]


@pytest.mark.parametrize("view", ["sphere", "narrow", "wall"])
@pytest.mark.parametrize("seed", range(4))
def test_resection_ignores_a_majority_of_outliers(view, seed):
    rng = np.random.default_rng(seed)
    pose, local = exp(rng.normal(size=6) * 2), rng.normal(size=(200, 3)) * 2
    if view != "sphere":
        local[:, 2] = -4 + (view == "narrow") * rng.uniform(-1, 1, 200)
    bearings = normalise(normalise(local) + rng.normal(size=(200, 3)) * 5e-4)
    bearings[80:] = normalise(rng.normal(size=(120, 3)))
    bearings[80:90] = -normalise(local[80:90])  # on the right line, but behind
    found = resect(bearings, transform_points(invert(pose), local), 3e-3, rng)
    assert np.abs(found.camera_from_world @ invert(pose) - np.eye(4)).max() < 5e-3
    assert np.array_equal(np.flatnonzero(found.inliers), np.arange(80))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [0, 3, 30])
def test_too_few_or_identical_bearings_give_no_pose(count):
    rng = np.random.default_rng(0)
    assert resect(np.tile([0.0, 0, 1], (count, 1)), rng.normal(size=(count, 3)), 1e-2, rng) is None


@pytest.mark.parametrize("scale", [0.1, 1, 7])
def test_similarity_ignores_a_majority_of_outliers(scale):
    rng = np.random.default_rng(1)
    truth, source = scaling(scale) @ exp(rng.normal(size=6)), rng.normal(size=(150, 3))
    target = transform_points(truth, source + rng.normal(size=(150, 3)) * 2e-3)
    target[60:] = rng.normal(size=(90, 3)) * scale
    fit = robust_similarity(source, target, 0.02 * scale, rng)
    assert np.allclose(np.linalg.inv(truth) @ fit.target_from_source, np.eye(4), atol=2e-3)
    assert np.array_equal(np.flatnonzero(fit.inliers), np.arange(60))
    assert robust_similarity(source[60:], target[60:], 0.02 * scale, rng) is None


def test_a_rigid_pose_sees_the_same_rays():
    rng = np.random.default_rng(2)
    pose, points = scaling(3) @ exp(rng.normal(size=6)), rng.normal(size=(5, 3))
    assert np.allclose(transform_points(rigid_pose(pose), points) * scale_of(pose), transform_points(pose, points))
    assert np.isclose(scale_of(rigid_pose(pose)), 1)


@pytest.mark.parametrize("count", [30, 2000])
def test_a_loop_undoes_drift_in_scale_and_heading(count):
    turn = 2 * np.pi / count
    step = exp(np.array([0, 0, 5 * turn, 0, turn, 0]))
    truth, drifted = [np.eye(4)], [np.eye(4)]
    for i in range(count - 1):
        truth.append(step @ truth[-1])
        drifted.append(exp(np.array([0, 0, 5 * turn * 1.5 ** (i / count), 0, 1.03 * turn, 0])) @ drifted[-1])
    edges = [Edge(i, i + 1, drifted[i + 1] @ invert(drifted[i]), 5) for i in range(count - 1)]
    edges.append(Edge(0, count - 1, scaling(1.5) @ truth[-1], 5))
    solved = optimise_graph(np.array(drifted), edges)
    before, after = (np.linalg.norm(centres(poses) - centres(truth), axis=1).max() for poses in (drifted, solved))
    assert after < before / 4
    assert np.array_equal(solved[0], np.eye(4))
    assert np.isclose(scale_of(solved[-1]), 1.5, rtol=0.03)


def test_consistent_edges_are_met_exactly_and_loose_nodes_stay():
    rng = np.random.default_rng(3)
    truth = np.array([scaling(rng.uniform(0.5, 2)) @ exp(rng.normal(size=6)) for _ in range(9)])
    pairs = [(i, (i + hop) % 8) for i in range(8) for hop in (1, 3)]
    edges = [Edge(i, j, truth[j] @ np.linalg.inv(truth[i]), *rng.uniform(0.5, 2, 2)) for i, j in pairs]
    start = np.array([pose if i in (2, 8) else exp(rng.normal(size=6) * 0.3) @ pose for i, pose in enumerate(truth)])
    assert np.allclose(optimise_graph(start, edges, fixed=[2]), truth, atol=1e-8)
