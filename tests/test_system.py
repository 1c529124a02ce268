"""Whole runs of cube-splat on the ray-cast room, through what real footage and the ablations ask of it."""

import numpy as np
import pytest

from cubesplat.cameras.camera import RIG_FROM_PAL, Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.rig import Rig
from cubesplat.cameras.scaramuzza import PALVIO
from cubesplat.depth.fitted import GroundTruth, Monocular
from cubesplat.depth.prior import Landmarks
from cubesplat.geometry import normalise
from cubesplat.slam.config import Config
from cubesplat.slam.system import Slam
from tests import room

LENS, POSES = Equirect(512, 256), room.path(16)
IMAGES = room.panoramas(POSES)


def run(images, camera=None, ranges=None, **settings):
    slam = Slam(camera or Camera(LENS), Config(mapping_iterations=4, closing_iterations=0, **settings))
    for index, image in enumerate(images):
        slam.process(image, ranges=ranges and ranges[index])
    slam.finish()
    assert len(slam.poses()) == len(images)
    return slam


def test_a_changing_exposure_is_taken_out_of_the_map():
    gains = 1 + 0.3 * np.sin(np.arange(16) / 2)
    slam = run([(image * gain).astype(np.uint8) for image, gain in zip(IMAGES, gains, strict=True)])
    assert room.ate(slam.poses(), POSES) < 0.002
    left = [np.exp(keyframe.log_gain) * gains[keyframe.index] for keyframe in slam.keyframes]
    assert np.ptp(left) < 0.1


def test_a_fixed_exposure_is_left_alone():
    assert not any(keyframe.log_gain for keyframe in run(IMAGES).keyframes)


def test_what_a_mask_hides_changes_nothing():
    mask = np.ones((256, 512), bool)
    mask[100:, 200:330] = False
    noise = np.random.default_rng(0).integers(256, size=IMAGES[0].shape, dtype=np.uint8)
    plain = run(IMAGES, Camera(LENS, mask))
    covered = run([np.where(mask[..., None], image, noise) for image in IMAGES], Camera(LENS, mask))
    assert np.array_equal(plain.gaussians().rows, covered.gaussians().rows)
    assert room.ate(covered.poses(), POSES) < 0.002
    assert (covered.gaussians().colours.max(axis=1) < 0.05).mean() < 1e-3  # nor is the mask itself mapped


def test_a_pal_lens():
    lens = PALVIO.resized(480)
    images = [room.colours(lens.rays(), pose @ RIG_FROM_PAL) * lens.mask()[..., None] for pose in POSES]
    assert room.ate(run(images, Camera(lens), face_size=128).poses(), POSES) < 0.003


@pytest.mark.parametrize("settings", [{"adjoint": False}, {"depth": "none"}, {"tracking_faces": 2}])
def test_ablations_still_track(settings):
    assert room.ate(run(IMAGES, **settings).poses(), POSES) < 0.004


def test_faces_that_do_not_track_play_no_part_in_the_start():
    behind = (LENS.rays()[..., 2] < 0.3)[..., None]
    first, second = (
        run(images, tracking_faces=1, refine_keyframes=0).poses()[1]
        for images in (IMAGES, [np.where(behind, np.roll(image, 1, axis=0), image) for image in IMAGES])
    )
    np.testing.assert_allclose(first, second, atol=1e-9)


def test_true_ranges_seed_the_map_on_the_walls():
    ranges = [room.ranges(LENS.rays(), pose).astype(np.float32) for pose in POSES]
    slam = run(IMAGES, ranges=ranges, depth="ground-truth")
    unit = np.linalg.norm(POSES[-1, :3, 3]) / np.linalg.norm(slam.poses()[15][:3, 3])
    reach = (np.abs(slam.gaussians().means * unit) / room.HALF_SIZE).max(axis=1)
    assert np.percentile(np.abs(reach - 1), 90) < 0.03


def test_true_ranges_take_the_maps_scale_from_few_landmarks_and_then_keep_it_unless_there_are_many():
    cube, prior = Rig.cube(64), GroundTruth()
    (frame,), true = room.posed_frames(cube, POSES[5:6]), 1 / room.ranges(cube.rays(), POSES[5])
    frame.true_inverse_range = true
    for count, unit, expected in ((5, 3, 3), (5, 4, 3), (50, 4, 4)):
        bearings = normalise(np.random.default_rng(0).normal(size=(count, 3)))
        depth = prior(frame, [], 2.0, Landmarks(bearings, unit / room.ranges(bearings, POSES[5])))
        np.testing.assert_allclose(depth.inverse_range, expected * true, rtol=0.02)


def test_a_networks_output_is_fitted_to_the_map_in_scale_and_shift():
    cube, rng = Rig.cube(64), np.random.default_rng(0)
    (frame,), true = room.posed_frames(cube, POSES[5:6]), 1 / room.ranges(cube.rays(), POSES[5])
    bearings = normalise(rng.normal(size=(400, 3)))
    seen = 1 / room.ranges(bearings, POSES[5])
    seen[::5] = rng.uniform(0, 3, 80)
    distorted = (7 * true + 2.5) * rng.normal(1, 0.002, true.shape)
    depth = Monocular(lambda _: distorted)(frame, [], 2.0, Landmarks(bearings, seen))
    assert np.percentile(np.abs(depth.inverse_range / true - 1), 99) < 0.025
