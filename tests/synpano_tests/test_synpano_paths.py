"""Curves, free space and planned paths, in scenes of boxes."""

from functools import cache

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from cubesplat.errors import CubeSplatError
from cubesplat.geometry import exp
from synpano.paths import KINDS, CameraPath, Keypose, plan, preview
from synpano.paths.bezier import aimed, through
from synpano.paths.limits import closest_approach
from synpano.paths.standpoint import find_standpoints
from tests.synpano_tests.boxes import FLAT, POLE, SQUARE, TABLE, distance, shell, survey_of

ROAM_BOX = np.array([(-10, -9, 1.2), (10, 9, 4)])
SURVEYS = {"indoors": survey_of(FLAT), "outdoors": survey_of(SQUARE, indoor=False, roam=ROAM_BOX)}
STATED = {  # the boxes; clearance, least and greatest step, acceleration; the space that the camera stays in
    "indoors": (FLAT, 0.25, 0.02, 0.06, 0.005, [(-5, -4, 1.2), (5, 4, 2)]),
    "outdoors": (SQUARE, 0.5, 0.05, 0.15, 0.0125, ROAM_BOX),
}


@cache
def planned(kind, frames, where="indoors", seed=0):
    return plan(SURVEYS[where], kind, frames, seed)


def poses_of(kind, frames, where="indoors", seed=0):
    return planned(kind, frames, where, seed).poses(np.arange(frames))


def motion(poses):
    """The steps in position and rotation, [N − 1, 6]."""
    rotations = Rotation.from_matrix(poses[:, :3, :3])
    return np.hstack([np.diff(poses[:, :3, 3], axis=0), (rotations[1:] * rotations[:-1].inv()).as_rotvec()])


def random_path(seed):
    rng = np.random.default_rng(seed)
    return CameraPath(tuple(Keypose(at, exp(rng.normal(size=6)), *rng.normal(0, 0.05, (2, 3))) for at in (0, 17, 60)))


@pytest.mark.parametrize("seed", range(5))
def test_the_curve_meets_each_keypose_with_its_velocity_from_both_sides(seed):
    path = random_path(seed)
    keys, poses = path.keyposes, path.poses(17 + np.array([-1e-5, 0, 1e-5]))
    np.testing.assert_allclose(motion(poses) / 1e-5, [np.r_[keys[1].velocity, keys[1].spin]] * 2, atol=1e-6)
    np.testing.assert_allclose(path.poses(np.array([0, 17, 60])), [k.world_from_camera for k in keys], atol=1e-12)


@pytest.mark.parametrize("time", [-0.5, 3.3, 41.7, 60.5])
def test_derivatives_match_finite_differences(time):
    path, now = random_path(0), np.array([time])
    steps = motion(path.poses(time + np.array([-1e-3, 0, 1e-3]))) / 1e-3
    np.testing.assert_allclose(steps.mean(axis=0), np.r_[path.velocity(now)[0], path.spin(now)[0]], atol=1e-7)
    np.testing.assert_allclose((steps[1] - steps[0])[:3] / 1e-3, path.acceleration(now)[0], atol=1e-7)


def test_yaw_pitch_and_roll_turn_the_stated_way():
    left, raised, rolled = aimed(np.zeros((3, 3)), 90 * np.eye(3))[:, :3, :3]
    np.testing.assert_allclose([left[:, 2], raised[:, 2], rolled[:, 0]], [(0, 1, 0), (0, 0, 1), (0, 0, -1)], atol=1e-12)


@pytest.mark.parametrize("where", SURVEYS)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("frames", "seed"), [(60, 1), (900, 0)])
def test_a_path_keeps_its_stated_limits(kind, where, frames, seed):
    boxes, clearance, least, most, acceleration, (low, high) = STATED[where]
    curve = planned(kind, frames, where, seed).poses(np.arange(0, frames - 1, 0.05))[:, :3, 3]
    assert distance(curve, boxes).min() >= clearance
    assert (low <= curve).all() and (curve <= high).all()
    steps = motion(poses_of(kind, frames, where, seed))
    metres, degrees = np.linalg.norm(steps[:, :3], axis=1), np.degrees(np.linalg.norm(steps[:, 3:], axis=1))
    assert least <= metres.min() and metres.max() <= most and degrees.max() <= 5
    assert np.linalg.norm(np.diff(steps[:, :3], axis=0), axis=1).max() <= acceleration


def test_roam_passes_a_narrow_doorway_and_uses_six_degrees_of_freedom():
    poses = poses_of("roam", 900)
    roll, upright, pitch, height = poses[:, 2].T
    assert poses[:, 0, 3].min() < -2 and poses[:, 0, 3].max() > 2
    assert np.ptp(height) > 0.3 and np.ptp(pitch) > 0.2 and np.ptp(roll) > 0.2 and upright.max() < -0.8


def test_a_spiral_winds_round_one_centre_and_changes_radius_and_height():
    places = plan(survey_of(SQUARE[:1], indoor=False, roam=ROAM_BOX), "spiral", 900, 0).positions(np.arange(900))
    offsets = (places - places.mean(axis=0)) @ (1, 1j, 0)
    turning = np.diff(np.unwrap(np.angle(offsets)))
    assert abs(turning.sum()) > 6 * np.pi and len(set(np.sign(turning))) == 1
    assert np.abs(offsets).max() > 1.8 * np.abs(offsets).min() and np.ptp(places[:, 2]) > 0.8


@pytest.mark.parametrize("frames", [2, 7, 60, 150, 900])
def test_a_loop_closes_in_pose_and_velocity(frames):
    path, ends = planned("loop", frames), np.array([0, frames - 1])
    for quantity in (path.poses, path.velocity, path.spin, path.acceleration):
        np.testing.assert_allclose(*quantity(ends), atol=1e-9)


def test_a_walk_bobs_at_a_walking_rate_and_goes_round_the_table():
    places = poses_of("walk", 900)[:, :3, 3]
    hertz = np.fft.rfftfreq(900, 1 / 30)[1 + np.abs(np.fft.rfft(places[:, 2]))[1:].argmax()]
    assert 1.5 < hertz < 2.1 and 0.02 < np.ptp(places[:, 2]) < 0.05
    assert distance(places * (1, 1, 0), [TABLE]).min() > 0


def test_a_tumble_pitches_and_rolls_steeply():
    roll, _, pitch, _ = np.abs(poses_of("tumble", 900)[:, 2].T)
    assert pitch.max() > np.sin(np.radians(60)) and roll.max() > np.sin(np.radians(50))


@pytest.mark.parametrize("frames", [2, 60])
def test_fewer_frames_make_a_shorter_path(frames):
    np.testing.assert_allclose(poses_of("roam", frames), poses_of("roam", 900)[:frames], atol=1e-3)


def test_the_seed_alone_decides_the_path():
    np.testing.assert_array_equal(plan(SURVEYS["indoors"], "roam", 60, 0).poses(np.arange(60)), poses_of("roam", 60))
    assert np.abs(poses_of("roam", 60, seed=1) - poses_of("roam", 60)).max() > 0.1


@pytest.mark.parametrize("aside", [0, 0.1, 0.4, 3])
def test_clearance_is_measured_between_frames_too(aside):
    path = through(np.array([0.0, 1]), aimed(np.array([(-3, aside, 1.5), (0, aside, 1.5)]), np.zeros((2, 3))))
    clearance, frame = closest_approach(path, 2, survey_of([POLE]).triangles, reach=1)
    true = min(max(aside - 0.01, 0), 1)
    assert true - 0.025 <= clearance <= true + 1e-12
    assert aside > 1 or abs(frame - 1 / 3) < 0.02


@pytest.mark.parametrize("kind", KINDS)
def test_a_small_bedroom_is_enough(kind):
    boxes = shell(2.6, 2.8)
    assert distance(plan(survey_of(boxes), kind, 300, 0).positions(np.arange(300)), boxes).min() >= 0.25


@pytest.mark.parametrize(("side", "message"), [(0.6, "no place"), (1.1, "too cramped")])
@pytest.mark.parametrize("kind", KINDS)
def test_a_cupboard_is_refused(kind, side, message):
    with pytest.raises(CubeSplatError, match=message):
        plan(survey_of(shell(side, side)), kind, 150, 0)


def test_the_standpoint_is_on_the_floor_of_the_room_and_not_in_a_solid_or_on_the_plain():
    boxes = [((-300, -300, -1), (300, 300, -0.1)), *FLAT, ((20, 20, -0.1), (60, 60, 8))]
    standpoints, indoor = find_standpoints(survey_of(boxes))
    assert indoor and (np.abs(standpoints[0]) < (5, 4, 0.01)).all()
    assert distance(standpoints[:1] + np.array([0, 0, 0.5]), [box for box in boxes if box != TABLE]) > 0


def test_the_preview_shows_the_path(tmp_path):
    preview(SURVEYS["indoors"], planned("roam", 900), 900, tmp_path / "plan.png")
    red, green, blue = np.asarray(Image.open(tmp_path / "plan.png").convert("RGB"), int)[:, :800].T
    assert np.sum((red > 150) & (green < 90) & (blue > 90)) > 200  # the magenta of the path's middle frames
