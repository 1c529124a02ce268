"""A user's keyposes and TUM files."""

import numpy as np
import pytest

from cubesplat.errors import CubeSplatError
from cubesplat.sequences.trajectory import Trajectory, write_trajectory
from synpano.paths import frames_for, plan
from synpano.paths.bezier import aimed
from tests.synpano_tests.boxes import FLAT, survey_of

SURVEY = survey_of(FLAT)


def follow(folder, text, frames=None):
    file = folder / "path.txt"
    file.write_text(text)
    frames = frames or frames_for(file)
    path = plan(SURVEY, str(file), frames, 0)
    return path.poses(np.arange(frames)), path


def circling(seconds):
    places = np.c_[-3 + np.cos(seconds), -2 + np.sin(seconds), 1.5 + 0.1 * seconds]
    return aimed(places, np.c_[60 * seconds, 20 * np.sin(seconds), 10 * seconds])


@pytest.mark.parametrize(("hertz", "tolerance"), [(30, 1e-6), (200, 1e-6), (5, 5e-3)])
def test_a_tum_file_is_played_in_real_time(tmp_path, hertz, tolerance):
    seconds, file = np.arange(4 * hertz + 1) / hertz, tmp_path / "groundtruth.txt"
    write_trajectory(file, Trajectory(1.3e9 + seconds, circling(seconds)))
    assert frames_for(file) == 121
    for frames in (121, 40):
        path = plan(SURVEY, str(file), frames, 0)
        np.testing.assert_allclose(path.poses(np.arange(frames)), circling(np.arange(frames) / 30), atol=tolerance)
        assert not path.notes and len(path.keyposes) <= frames + 1
    with pytest.raises(CubeSplatError, match=r"lasts 4\.00 s"):
        plan(SURVEY, str(file), 122, 0)


def test_keyposes_are_passed_in_turn_at_a_walking_pace_facing_forwards(tmp_path):
    poses, path = follow(tmp_path, "-4 -3 1.5\n-1 -3 1.5\n-1 -3 1.5\n-1 1 1.8\n")
    places = [key.world_from_camera[:3, 3] for key in path.keyposes]
    np.testing.assert_allclose(places, [(-4, -3, 1.5), (-1, -3, 1.5), (-1, 1, 1.8)])
    np.testing.assert_allclose(poses[[0, -1], :3, 2], [(1, 0, 0), (0, 1, 0)], atol=1e-9)
    assert len(poses) == 176 and not path.notes


def test_keyposes_that_end_where_they_start_make_a_smooth_loop(tmp_path):
    poses, path = follow(tmp_path, "-4 -3 1.5\n-1 -3 1.5\n-2.5 -1 1.5\n-4 -3 1.5\n")
    for quantity in (path.poses, path.velocity, path.spin):
        np.testing.assert_allclose(*quantity(np.array([0, len(poses) - 1])), atol=1e-9)


def test_keyposes_with_angles_can_turn_on_the_spot(tmp_path):
    poses, _ = follow(tmp_path, "x;y;z;yaw;pitch;roll\r\n-3;-2;1,5;0;0;0\r\n-3;-2;1,5;90;0;0\r\n", frames=31)
    np.testing.assert_allclose(poses[15, :3, 2:].T, [(0.5**0.5, 0.5**0.5, 0), (-3, -2, 1.5)], atol=1e-9)


def test_broken_limits_become_notes(tmp_path):
    speed, clearance = follow(tmp_path, "-4 -3.84 1.5\n-1 -3.84 1.5\n", frames=11)[1].notes
    assert "30.0 cm a frame" in speed and "cm from a surface" in clearance


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("-1 0 1.5\n1 0 1.5\n", r"runs into the scene at frame .*, near \(-?0\.\d+, 0\.00, 1\.50\)"),
        ("", "holds 0 poses"),
        ("1 2 3 4\n1 2 3 5\n", "line 1: found 4 values"),
        ("1 2 3\n1 2 3 0 0 0\n", "line 2: found 6 values"),
        ("1 2 3\n1 nan 3\n", "line 2"),
        ("1 2 3\n1 2 3\n", "same place"),
        ("5 1 2 3 0 0 0 1\n5 1 2 4 0 0 0 1\n", "same time"),
        ("0 1 2 3 0 0 0 0\n1 1 2 4 0 0 0 0\n", "unit quaternion"),
        ("0 0 0\n1e300 0 0\n", "from the origin"),
        ("0 0 9\n9000 0 9\n-9000 0 9\n", "limit of 10000 m"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    with pytest.raises(CubeSplatError, match=message):
        follow(tmp_path, text)
