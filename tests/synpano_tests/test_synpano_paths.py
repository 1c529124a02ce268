"""Curves and free space, in rooms of boxes whose distances are known."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from blender_scenes import CLASSES
from cubesplat.errors import CubeSplatError
from cubesplat.geometry import exp
from synpano.bezier import Keypose, poses_at
from synpano.free_space import FreeSpace
from synpano.roam import roam
from synpano.survey import Survey

ROOM = (-5, -4, 0), (5, 4, 3)
BLOCK = (2, 1, 0), (5, 4, 3)  # hollow, with room for a camera inside
POLE = (-1.01, -0.01, 0), (-0.99, 0.01, 3)


def survey_of(*boxes):
    """The first box is the room."""
    corners = [np.stack(np.meshgrid(*zip(*box, strict=True)), axis=-1).reshape(8, 3).astype(float) for box in boxes]
    triangles = np.concatenate([points[ConvexHull(points).simplices] for points in corners])
    classes = np.where((triangles[..., 2] == 0).all(axis=1), CLASSES.index("floor"), CLASSES.index("wall"))
    return Survey(triangles, classes, np.zeros(1), "")


def clearance(points):
    walls = np.minimum(points - ROOM[0], ROOM[1] - points).min(axis=1)
    return np.min([walls, *(np.linalg.norm(points - np.clip(points, *box), axis=1) for box in (BLOCK, POLE))], axis=0)


def motion(poses):
    """The steps in position and rotation, [N − 1, 6]."""
    rotations = Rotation.from_matrix(poses[:, :3, :3])
    return np.hstack([np.diff(poses[:, :3, 3], axis=0), (rotations[1:] * rotations[:-1].inv()).as_rotvec()])


@pytest.fixture(scope="module")
def space():
    return FreeSpace(survey_of(ROOM, BLOCK, POLE))


@pytest.mark.parametrize("seed", range(5))
def test_the_curve_meets_each_keypose_with_its_velocity_from_both_sides(seed):
    rng = np.random.default_rng(seed)
    keys = [Keypose(frame, exp(rng.normal(size=6)), *rng.normal(0, 0.05, (2, 3))) for frame in (0, 17, 60)]
    poses = poses_at(keys, 17 + np.array([-1e-5, 0, 1e-5]))
    np.testing.assert_allclose(motion(poses) / 1e-5, [np.r_[keys[1].velocity, keys[1].spin]] * 2, atol=1e-6)
    np.testing.assert_allclose(poses_at(keys, np.array([0, 17, 60])), [k.world_from_camera for k in keys], atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_a_path_keeps_its_clearance_and_limits_and_uses_six_degrees_of_freedom(space, seed):
    keys = roam(space, 400, np.random.default_rng(seed))
    assert clearance(poses_at(keys, np.arange(0, 399, 0.05))[:, :3, 3]).min() >= 0.5
    poses = poses_at(keys, np.arange(400))
    steps = motion(poses)
    metres, degrees = np.linalg.norm(steps[:, :3], axis=1), np.degrees(np.linalg.norm(steps[:, 3:], axis=1))
    assert metres.min() >= 0.02 and metres.max() <= 0.06 and degrees.max() <= 5
    assert np.linalg.norm(np.diff(steps[:, :3], axis=0), axis=1).max() <= 0.004
    roll, upright, pitch, height = poses[:, 2].T
    assert np.ptp(height) > 0.3 and np.ptp(pitch) > 0.2 and np.ptp(roll) > 0.2
    assert upright.max() < -0.8


@pytest.mark.parametrize("frames", [2, 60])
def test_fewer_frames_make_a_shorter_path(space, frames):
    short, long = (roam(space, count, np.random.default_rng(0)) for count in (frames, 300))
    assert len(short) < len(long)
    np.testing.assert_array_equal(poses_at(short, np.arange(frames)), poses_at(long, np.arange(frames)))


def test_places_are_in_the_room_and_not_inside_a_solid(space):
    assert clearance(space.places).min() > 0.5


def test_a_thin_pole_between_two_clear_ends_is_found(space):
    line = np.linspace((-2, 0, 1.5), (0, 0, 1.5), 200)
    assert not space.holds(line) and not space.holds(line[[0, -1]])
    assert space.holds(line + np.array([0, 0.6, 0]))


@pytest.mark.parametrize(("side", "message"), [(1.0, "no place"), (1.8, "too cramped")])
def test_a_cupboard_is_refused(side, message):
    with pytest.raises(CubeSplatError, match=message):
        roam(FreeSpace(survey_of(((0, 0, 0), (side, side, 3)))), 60, np.random.default_rng(0))
