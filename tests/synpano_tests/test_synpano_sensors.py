"""The IMU and the degradations."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cubesplat.cameras.equirect import Equirect
from cubesplat.geometry import exp, rigid, transform_points
from synpano import degrade, imu
from synpano.paths import CameraPath, Keypose
from tests.synpano_tests import box_room


@pytest.mark.parametrize(("name", "metres", "degrees"), [("panoramas", 0.002, 0.02), ("annuli", 0.003, 0.05)])
def test_integrating_the_imu_gives_the_poses(request, name, metres, degrees):
    sequence = request.getfixturevalue(name)
    readings, truth = (np.loadtxt(sequence.folder / file, delimiter=",") for file in ("imu.csv", "imu_truth.csv"))
    np.testing.assert_allclose(readings[::10, 0] / 1e9, sequence.timestamps, atol=2e-9)
    rates, forces = np.split(readings[:, 1:] - truth[:, 4:], 2, axis=1)
    start, end = sequence.world_from_camera[[0, -1]]
    rotation, position, velocity, step = Rotation.from_matrix(start[:3, :3]), start[:3, 3], truth[0, 1:4], 1 / 300
    for index in range(len(rates) - 1):
        following = rotation * Rotation.from_rotvec(step * rates[index : index + 2].mean(axis=0))
        acceleration = (rotation.apply(forces[index]) + following.apply(forces[index + 1])) / 2 - (0, 0, 9.81)
        position, velocity = position + step * velocity + step**2 / 2 * acceleration, velocity + step * acceleration
        rotation = following
    assert np.linalg.norm(position - end[:3, 3]) < metres
    assert np.degrees((rotation.inv() * Rotation.from_matrix(end[:3, :3])).magnitude()) < degrees


def test_a_still_imu_reads_gravity_and_the_stated_noise():
    still = CameraPath(tuple(Keypose(frame, np.eye(4), np.zeros(3), np.zeros(3)) for frame in (0, 1000)))
    (readings, truth), stated = imu.simulate(still, 1001, np.eye(4), 2, seed=0), imu.imu_record(2)
    white = readings - truth[:, 3:] - (0, 0, 0, 0, 0, 9.81)
    for sensor, axes in (("gyroscope", slice(0, 3)), ("accelerometer", slice(3, 6))):
        assert white[:, axes].std() == pytest.approx(stated[f"{sensor}_noise_density"] * 300**0.5, rel=0.02)
        walk = np.diff(truth[:, 3:][:, axes], axis=0)
        assert walk.std() == pytest.approx(stated[f"{sensor}_random_walk"] / 300**0.5, rel=0.02)
    assert np.abs(white.mean(axis=0)).max() < 0.003
    assert (imu.simulate(still, 1001, np.eye(4), 2, seed=1)[0] != readings).all()


def test_colour_survives_the_trip_through_linear_light():
    levels = np.arange(256, dtype=np.uint8)
    np.testing.assert_array_equal(degrade.to_colour(degrade.to_light(levels)), levels)
    assert degrade.to_light(levels)[128] == pytest.approx(0.21586, abs=1e-5)


def test_noise_has_its_level_at_mid_grey_and_follows_the_seed_and_the_frame():
    grey = degrade.to_light(np.full((100, 100, 3), 128))
    first, again, next_frame, other_seed = (
        degrade.to_colour(degrade.add_noise(grey, 4, *key)) for key in ((0, 0), (0, 0), (0, 1), (1, 0))
    )
    assert first.std() == pytest.approx(4, rel=0.03) and first.mean() == pytest.approx(128, abs=0.2)
    np.testing.assert_array_equal(first, again)
    assert (first != next_frame).mean() > 0.8 and (first != other_seed).mean() > 0.8


def test_exposure_drifts_slowly_within_its_stops():
    stops = np.log2(degrade.exposure_gains(np.arange(900) / 30, 2, seed=0))
    assert 1.4 < np.abs(stops).max() <= 2
    assert np.abs(np.diff(stops)).max() < 0.28


def test_frames_are_degraded_by_the_recorded_gain(annuli):
    mask, gains = annuli.camera.mask(), np.loadtxt(annuli.folder / "exposure.txt")[:, 1]
    assert np.abs(np.log2(gains)).max() > 0.1
    for frame, gain in zip(annuli, gains, strict=True):
        unclipped = mask[..., None] & (frame.clean > 50) & (frame.clean < 170)
        ratio = degrade.to_light(frame.colour[unclipped]) / degrade.to_light(frame.clean[unclipped])
        assert np.median(ratio) == pytest.approx(gain, rel=0.04)


@pytest.mark.parametrize("twist", [(0, 0, 0, 0.1, 0.3, 0), (0.3, 0, 0.1, 0, 0, 0)])
def test_motion_blur_is_the_mean_of_the_views_while_the_shutter_is_open(twist):
    rays, centre = Equirect(96, 48).rays(), rigid(Rotation.from_euler("x", -1.5).as_matrix(), np.array([-2, 1, 1.5]))

    def view(pose):
        ranges = box_room.seen_from(pose, rays)[0]
        points = transform_points(pose, rays * np.minimum(ranges, 1e3)[..., None])
        ranges = np.nan_to_num(ranges, posinf=0)
        return (0.5 + 0.5 * np.sin(7 * points) * (ranges > 0)[..., None]).astype(np.float32), ranges

    sharp, ranges = view(centre)
    truth = np.mean([view(centre @ exp(time * np.array(twist)))[0] for time in np.linspace(-0.45, 0.45, 10)], axis=0)
    blurred = degrade.motion_blur(sharp, ranges, np.array(twist))
    near = (ranges > 0) & (ranges < 1.6)  # farther off, the pattern is finer than the pixels
    assert np.abs(blurred - truth)[near].mean() < 0.4 * np.abs(sharp - truth)[near].mean()
