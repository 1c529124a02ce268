"""Photo-SLAM's features, matcher and loss, and the bundle adjustment that it needs."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from baselines.photo_slam.features import LEVELS, Extractor
from baselines.photo_slam.loss import loss_gradient
from baselines.photo_slam.matching import TIGHT, anywhere, match, turning_together, windows
from cubesplat.cameras.rig import Rig
from cubesplat.geometry import normalise
from cubesplat.slam.bundle import Sightings, adjust, round_gauges
from cubesplat.splatting.rasterizer import Rendering
from tests import room
from tests.test_bundle import disturbed, problem

WHOLE = np.ones((128, 128), bool)


@pytest.fixture(scope="module")
def crop():
    return room.colours(Rig.of(("front",), 128).face_rays, np.eye(4))


def test_features_spread_over_a_faint_half_and_every_level(crop):
    faded = crop.copy()
    faded[:, :64] = crop[:, :64] // 3 + 80
    features = Extractor(WHOLE, 600)(faded)
    assert len(features) == pytest.approx(600, abs=LEVELS)
    assert set(features.levels) == set(range(LEVELS))
    assert np.mean(features.pixels[:, 0] < 0) > 0.2  # by strength alone, it would get none


def test_features_match_across_a_quarter_turn(crop):
    first, second = map(Extractor(WHOLE, 1000), (crop, np.ascontiguousarray(np.rot90(crop))))
    matches = match(first.descriptors, anywhere(len(first)), second, TIGHT, 0.75)
    queries, keypoints = turning_together(matches, first.angles, second)
    errors = second.pixels[keypoints] - first.pixels[queries, ::-1] * (1, -1)
    assert len(queries) > 500
    assert np.median(np.abs(errors)) < 0.01


def test_no_feature_sees_a_masked_pixel(crop):
    valid = WHOLE.copy()
    valid[80:] = valid[20:30, 50:70] = False
    black, white = (Extractor(valid, 2000)(np.where(valid[..., None], crop, np.uint8(fill))) for fill in (0, 255))
    assert len(black) > 200
    assert np.array_equal(black.pixels, white.pixels)
    assert np.array_equal(black.descriptors, white.descriptors)


def test_the_matcher_finds_the_nearest_keypoint_in_each_window(crop):
    rng, features = np.random.default_rng(0), Extractor(WHOLE, 500)(crop)
    queries = rng.integers(0, 2**63, (200, 4), np.uint64)
    centres, levels = rng.uniform(-256, 256, (200, 2)), rng.integers(LEVELS, size=200)
    allowed = rng.random(len(features)) < 0.8
    inside = (np.linalg.norm(centres[:, None] - features.pixels, axis=2) < 60) & allowed
    inside &= np.abs(levels[:, None] - features.levels) <= 1
    distances = np.unpackbits((queries[:, None] ^ features.descriptors).view(np.uint8), axis=2).sum(axis=2)
    nearest = np.where(inside, distances, 999).argmin(axis=1)
    found, keypoints = match(queries, windows(centres, np.full(200, 60.0), levels), features, 256, allowed=allowed)
    assert np.array_equal(nearest[found], keypoints)
    assert sorted(keypoints) == sorted(set(nearest[inside.any(axis=1)]))


def test_the_loss_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    target, channels = rng.integers(256, size=(24, 24, 3)).astype(np.uint8), rng.random((24, 24, 5), np.float32)
    valid = (rng.random((24, 24, 1)) < 0.9).repeat(3, axis=2).astype(np.float32)

    def blur(image):
        return gaussian_filter(image, (1.5, 1.5, 0), mode="constant", radius=5)

    def loss(channels):
        x, y = channels[..., :3] * valid, target / 255 * valid
        covariance, variances = blur(x * y) - blur(x) * blur(y), blur(x * x + y * y) - blur(x) ** 2 - blur(y) ** 2
        ssim = (2 * blur(x) * blur(y) + 1e-4) / (blur(x) ** 2 + blur(y) ** 2 + 1e-4)
        ssim *= (2 * covariance + 9e-4) / (variances + 9e-4)
        return np.mean(valid * (0.8 * np.abs(x - y) + 0.2 * (1 - ssim)))

    gradient = loss_gradient(target, valid, Rendering(channels))
    for step in rng.normal(0, 1e-7, (5, *channels.shape)):
        assert (gradient * step).sum() == pytest.approx((loss(channels + step) - loss(channels - step)) / 2, 1e-3, 0)


def test_adjustment_moves_bearings_that_are_wrong():
    rng, free = np.random.default_rng(0), np.array([2, 3, 4])
    poses, points, others = problem(rng)
    own = Sightings(np.arange(len(points.hosts)), points.hosts, round_gauges(points.bearings, 1e-3))
    sightings = Sightings(*map(np.concatenate, zip(others, own, strict=True)))
    guess = points._replace(bearings=normalise(points.bearings + rng.normal(0, 0.003, points.bearings.shape)))
    adjusted = adjust(disturbed(poses, free, rng), free, guess, sightings, 10, move_bearings=True)
    np.testing.assert_allclose(adjusted.camera_from_world, poses, atol=1e-6)
    np.testing.assert_allclose(adjusted.bearings, points.bearings, atol=1e-6)
