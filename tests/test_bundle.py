import numpy as np
import pytest

from cubesplat.geometry import baseline, exp, invert, log, normalise, transform_points
from cubesplat.slam.bundle import Points, Sightings, adjust, round_gauges
from cubesplat.slam.two_view import relative_pose, triangulate


def problem(rng, frames=5, count=300):
    """Exact sightings of points all round, hosted in every frame; the first ten are at infinity."""
    poses = np.array([exp(rng.normal(0, 0.2, 6)) for _ in range(frames)])
    world = (
        normalise(rng.normal(size=(count, 3)))
        * np.where(np.arange(count) < 10, 1e12, rng.uniform(2, 6, count))[:, None]
    )
    local, hosts = np.array([transform_points(pose, world) for pose in poses]), rng.integers(frames, size=count)
    hosted = local[hosts, np.arange(count)]
    seen_in, seen = np.nonzero(np.arange(frames)[:, None] != hosts)
    sightings = Sightings(seen, seen_in, round_gauges(normalise(local[seen_in, seen]), 1e-3))
    return poses, Points(hosts, normalise(hosted), 1 / np.linalg.norm(hosted, axis=1)), sightings


def disturbed(poses, free, rng):
    return np.array([exp(rng.normal(0, 0.003, 6) * (i in free)) @ pose for i, pose in enumerate(poses)])


@pytest.mark.parametrize(("seed", "dense_frames"), [(0, 64), (1, 64), (2, 0)])
def test_adjustment_recovers_poses_and_ranges_despite_outliers(seed, dense_frames, monkeypatch):
    monkeypatch.setattr("cubesplat.slam.bundle.DENSE_FRAMES", dense_frames)
    rng, free = np.random.default_rng(seed), np.array([2, 3, 4])
    poses, points, sightings = problem(rng)
    sightings.gauges[::20] = round_gauges(normalise(rng.normal(size=(len(sightings.gauges[::20]), 3))), 1e-3)
    guess = points._replace(inverse_ranges=points.inverse_ranges + rng.normal(0, 0.01, 300))
    adjusted = adjust(disturbed(poses, free, rng), free, guess, sightings, 15)
    np.testing.assert_allclose(adjusted.camera_from_world, poses, atol=1e-4)
    assert np.array_equal(adjusted.camera_from_world[:2], poses[:2])
    assert np.percentile(np.abs(adjusted.inverse_ranges - points.inverse_ranges), 95) < 1e-3


def test_with_one_fixed_frame_the_scale_is_held():
    rng, free = np.random.default_rng(0), np.arange(1, 5)
    poses, points, sightings = problem(rng)
    start = disturbed(poses, free, rng)
    guess = points._replace(inverse_ranges=points.inverse_ranges * 1.03)
    adjusted = adjust(start, free, guess, sightings, 15).camera_from_world
    assert np.linalg.norm(baseline(adjusted, poses[0])) == pytest.approx(
        np.linalg.norm(baseline(start, poses[0])), 1e-3
    )
    assert np.ptp(baseline(adjusted[1:], poses[0]) / baseline(poses[1:], poses[0])) < 1e-5


@pytest.mark.parametrize("seed", range(6))
def test_relative_pose_from_bearings_with_outliers(seed):
    rng = np.random.default_rng(seed)
    motion, world = exp(rng.normal(0, 0.3, 6)), normalise(rng.normal(size=(300, 3))) * rng.uniform(2, 8, (300, 1))
    first, second = normalise(world), normalise(transform_points(motion, world))
    second[:60] = normalise(rng.normal(size=(60, 3)))
    found, fits = relative_pose(first, second, 1e-3, rng)
    length = np.linalg.norm(motion[:3, 3])
    found[:3, 3] *= length
    assert np.linalg.norm(log(found @ invert(motion))) < 1e-3
    assert fits[60:].all()
    assert fits[:60].sum() < 3
    np.testing.assert_allclose(triangulate(motion, first, second)[60:], 1 / np.linalg.norm(world[60:], axis=1), 1e-3)
