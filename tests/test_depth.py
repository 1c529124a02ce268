import numpy as np

from cubesplat.cameras.rig import RING, Rig
from cubesplat.depth.stereo import Stereo
from tests import room

RIG, WHOLE, POSES = Rig.of(RING, 128), Rig.cube(128), room.path(16)[::3]


def stereo(roofless):
    frames = room.posed_frames(WHOLE, POSES, roofless)
    return Stereo(RIG)(frames[-1], frames[:-1], 2.0), frames[-1].faces[:4]


def test_stereo_finds_range_in_the_poses_own_scale():
    depth, _ = stereo(roofless=False)
    errors = depth.inverse_range * room.ranges(RIG.rays(), POSES[-1]) - 1
    assert depth.measured.mean() > 0.7
    assert abs(np.median(errors)) < 0.005
    assert np.percentile(np.abs(errors[depth.measured]), 90) < 0.04


def test_a_blank_sky_is_at_infinity_and_the_walls_are_not():
    depth, faces = stereo(roofless=True)
    sky = (faces == room.SKY).all(axis=-1)
    assert sky.mean() > 0.2
    assert (depth.inverse_range[sky] == 0).mean() > 0.99
    assert (depth.inverse_range[~sky] == 0).mean() < 0.01
