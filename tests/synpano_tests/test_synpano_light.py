"""The parts of the fast renderer that need no Blender."""

import numpy as np
import pytest

from cubesplat.cameras.equirect import Equirect
from cubesplat.geometry import exp, invert, transform_points
from cubesplat.kernels.threads import share
from synpano.develop import MARGIN, strip_around
from synpano.exposures import expose, merge
from synpano.light_cache import ALBEDO, DIFFUSE, INSTANCE, Key, choose_keys, key_shares, shade

CAMERA = Equirect(128, 64)
MOVED = exp(np.array([0.2, -0.1, 0.1, 0.2, 2.5, -0.1]))


def hit_sphere(rays, pose):
    """Range to, and points on, a sphere of radius 2 about the origin."""
    along = rays @ pose[:3, :3].T @ pose[:3, 3]
    ranges = np.sqrt(along**2 + 4 - pose[:3, 3] @ pose[:3, 3]) - along
    return ranges, transform_points(pose, rays * ranges[..., None])


def light_at(points):
    return 1 + 0.4 * np.sin(points)


def key_at(pose):
    _, points = hit_sphere(CAMERA.rays(), pose)
    ones = np.ones_like(points)
    parts = points, -points / 2, ones[..., :1], 0.5 * light_at(points), 0.5 * ones, 0.1 * ones
    return Key(np.concatenate(parts, axis=-1, dtype=np.float32), invert(pose))


def shaded(key):
    """The relit view from the origin, and what it should be."""
    points = (2 * CAMERA.rays()).astype(np.float32)
    radiance, albedo = np.zeros_like(points), np.random.default_rng(0).random(points.shape, np.float32)
    share(shade, radiance, points, -points / 2, np.ones_like(points[..., 0]), albedo, (key,) * 4, np.ones((4, 2)))
    return radiance, albedo * light_at(points) + 0.1


def test_cached_light_lands_on_its_surface_at_the_seam_and_poles_too():
    np.testing.assert_allclose(*shaded(key_at(MOVED)), atol=0.02)


@pytest.mark.parametrize("blocker", ["traced", "another surface"])
def test_what_a_key_does_not_see_takes_light_from_its_own_surface(blocker):
    key = key_at(np.eye(4))
    hidden = key.pixels[20:40, 60:64]
    hidden[..., DIFFUSE:ALBEDO] = 5
    if blocker == "traced":
        hidden[..., ALBEDO] = -1
    else:
        hidden[..., :3] /= 2
        hidden[..., INSTANCE] = 2
    np.testing.assert_allclose(*shaded(key), atol=0.1)


@pytest.mark.parametrize("steps", [[0] * 9, [0.04] * 99, [0, 0, 0.1, 0.5, 0, 0, 3, 0.01, 0], [2] * 5, [0.001]])
def test_keys_span_any_path_and_the_nearest_has_a_share(steps):
    travelled = np.r_[0, np.cumsum(steps)]
    keys, places = choose_keys(travelled[:, None] * [1, 0, 0], 0.4)
    assert np.abs(travelled - travelled[keys[places.round().astype(int)]]).max() <= 0.25
    assert len(keys) <= travelled[-1] / 0.4 + 2
    for place in places:
        numbers, shares = key_shares(place, len(keys))
        assert shares[numbers == round(place)].sum(axis=0).min() >= 0.5


def test_a_keys_share_never_jumps():
    totals = np.zeros((401, 5, 2))
    for total, place in zip(totals, np.linspace(0, 4, 401), strict=True):
        np.add.at(total, *key_shares(place, 5))
    assert np.abs(np.diff(totals, axis=0)).max() < 0.011


def test_the_strip_keeps_each_masked_pixel_once_amid_its_neighbours():
    mask = np.random.default_rng(0).random((127, 256)) < 0.002
    mask[[0, 47, 48, -1], [0, -1, 0, -1]] = True
    strip, kept = strip_around(mask)
    np.testing.assert_array_equal(np.sort(strip[kept]), np.flatnonzero(mask))
    rows, columns = np.nonzero(kept)
    for side in (-MARGIN, MARGIN):
        np.testing.assert_array_equal(strip[rows, columns + side] % 256, (strip[kept] + side) % 256)


def exposure_at(pose, paint):
    rays = Equirect(512, 256).rays()[1:-1]
    rays = (rays[::2] + rays[1::2])[:, np.r_[1:512, 0]]
    rays = rays[:, ::2] + rays[:, 1::2]  # through the half-pixel steps of CAMERA
    ranges, points = hit_sphere(rays / np.linalg.norm(rays, axis=-1, keepdims=True), pose)
    radiance, ranges = (part.astype(np.float32) for part in paint(points, ranges))
    return expose(pose, radiance, ranges, np.zeros(ranges.shape, bool))


def merged(own, other):
    return merge(own, [other], CAMERA.rays().astype(np.float32))


def test_a_neighbour_lines_up_and_counts_for_about_half():
    own = exposure_at(np.eye(4), lambda points, ranges: (light_at(3 * points), ranges))
    other = exposure_at(MOVED, lambda points, ranges: (light_at(3 * points) + np.eye(3)[0], ranges))
    change = merged(own, other) - own.image[::2, ::2, :3]
    assert change[..., 0].min() > 0.4
    assert np.abs(change[2:-2, :, 1:]).mean() < 0.002


def test_a_neighbour_that_sees_something_nearer_hardly_counts():
    own = exposure_at(np.eye(4), lambda points, ranges: (0 * points, ranges))
    other = exposure_at(MOVED, lambda points, ranges: (0 * points + 1, ranges / 2))
    assert np.median(merged(own, other)) < 0.05
