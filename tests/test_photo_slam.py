"""Photo-SLAM as a whole, on the ray-cast room."""

import pickle

import numpy as np
import pytest

from baselines.photo_slam import system as photo_slam
from baselines.photo_slam.system import Config, PhotoSlam
from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import Rig
from cubesplat.geometry import exp, invert, normalise, rigid, transform_points
from cubesplat.sequences.sequence import open_sequence
from cubesplat.sequences.trajectory import read_trajectory
from cubesplat.splatting.cpu.backend import CpuRasterizer
from cubesplat.splatting.rasterizer import MapState
from tests import room

LENS = Equirect(512, 256)
AHEAD = np.s_[56:200, 184:328]  # the part of a panorama that the front face reads
RAYS = LENS.rays()[AHEAD]
PATH = room.path(60)


def panorama(pose):
    image = np.zeros((LENS.height, LENS.width, 3), np.uint8)
    image[AHEAD] = room.colours(RAYS, pose)
    return image


def fed(images, hold_out=False, **settings):
    system = PhotoSlam(Camera(LENS), Config(**{"mapping_steps": 1, "features": 1000} | settings))
    for index, image in enumerate(images):
        system.process(image, hold_out and index % 5 == 4)
    return system


def length(poses):
    return np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1).sum()


def draw(system, camera_from_world):
    splats = CpuRasterizer()
    splats.upload(MapState.fresh(system.gaussians()))
    return splats.render(camera_from_world[None], 128).colour[0]


@pytest.fixture(scope="module")
def images():
    return [panorama(pose) for pose in PATH]


@pytest.fixture(scope="module")
def finished(images):
    system = fed(images, hold_out=True, features=Config().features, mapping_steps=12)
    system.finish()
    return system


def test_every_frame_is_tracked_within_one_percent_of_the_path(finished):
    assert list(finished.poses()) == list(range(len(PATH)))
    assert room.ate(finished.poses(), PATH) < 0.01 * length(PATH)
    assert finished.counts["loops"] == 0


def test_the_map_shows_the_frames_that_were_held_out(finished, images):
    held_out, resample = range(4, len(PATH), 5), Resampler(Camera(LENS), Rig.of(("front",), 128))
    assert not set(held_out) & set(finished.keyframe_indices())
    errors = [draw(finished, invert(finished.poses()[i])) - resample(images[i])[0] / 255 for i in held_out]
    assert -10 * np.log10(np.mean(np.square(errors))) > 25


def test_gaussians_follow_their_keyframes(finished):
    system, pose = pickle.loads(pickle.dumps(finished)), invert(finished.poses()[20])
    move = exp(np.array([1, 2, -1, 0.5, -1, 0.3])) @ rigid(np.eye(3) * 1.7)
    system._mapper.follow_loop(dict.fromkeys(system.keyframe_indices(), move))
    moved = rigid(np.eye(3) * 1.7) @ pose @ np.linalg.inv(move)
    assert np.abs(draw(system, moved) - draw(finished, pose)).mean() < 1e-4


def test_a_held_out_frame_leaves_the_map_alone(finished, images):
    system = pickle.loads(pickle.dumps(finished))
    system.process(images[-1], held_out=True)
    assert len(PATH) in system.poses()
    assert np.array_equal(system._map.points, finished._map.points)


def test_blank_frames_are_lost_and_a_jump_is_relocalised(finished, images):
    system, frames = pickle.loads(pickle.dumps(finished)), len(PATH)
    for image in (images[0] * 0, images[0] * 0 + 200, images[4], images[5]):
        system.process(image)
    poses = system.poses()
    assert list(poses)[frames:] == [frames + 2, frames + 3]
    truth = np.concatenate([PATH, PATH[2:6]])
    assert room.ate({i: poses[i] for i in (0, 20, 40, frames + 2, frames + 3)}, truth) < 0.02 * length(PATH)


def test_a_loop_closes(monkeypatch):
    """Once round the room, facing the walls."""
    turns = np.radians(np.arange(0, 410, 7))
    truth = np.array([exp(np.array([0, 0, 0, 0, turn, 0])) @ rigid(np.eye(3), (0, 0, 1.1)) for turn in turns])
    close_loop, closures = photo_slam.close_loop, []

    def watched(sparse, keyframe, rng):
        before = {index: invert(sparse.pose(index)) for index in sparse.ties}
        if moves := close_loop(sparse, keyframe, rng):
            closures.append((keyframe.index, before, {index: invert(sparse.pose(index)) for index in before}, moves))
        return moves

    monkeypatch.setattr(photo_slam, "close_loop", watched)
    system = fed(map(panorama, truth))
    [(at, before, after, moves)] = closures
    assert turns[at] > np.radians(270)
    assert room.ate(after, truth) < room.ate(before, truth) / 2
    for index, move in moves.items():
        np.testing.assert_allclose(transform_points(move, before[index][:3, 3]), after[index][:3, 3], atol=1e-6)
    assert len(system.poses()) == len(truth)
    assert room.ate(system.poses(), truth) < 0.01 * length(truth)


@pytest.mark.parametrize("turn", [0, 0.03])
def test_a_camera_that_does_not_travel_never_starts(turn):
    system = fed(panorama(exp(np.array([0, 0, 0, 0.2, 1, 0]) * turn * i)) for i in range(6))
    system.finish()
    assert (system.poses(), len(system.gaussians())) == ({}, 0)


def test_it_starts_before_a_flat_wall():
    truth = np.array([rigid(np.eye(3), (0.04 * i, 0, 1.9)) for i in range(8)])
    poses = fed(map(panorama, truth)).poses()
    assert len(poses) == len(truth)
    assert poses[7][0, 3] > 0.99 * np.linalg.norm(poses[7][:3, 3])


def test_a_young_map_that_is_lost_gives_way_to_a_new_one(images):
    assert len(fed(images[:6]).poses()) == 6
    system = fed([*images[:6], *images[:-9:-1]])
    assert list(system.poses()) == list(range(6, 14))
    assert min(system.keyframe_indices()) == 6


def test_it_starts_the_right_way_from_a_narrow_band_of_corners(reference_data):
    """Here the essential matrix and the homography both lead far from the true motion."""
    folder = reference_data / "sequences/classroom-pal"
    sequence = open_sequence(folder, calibration=reference_data / "samples/pal/mindvision.yaml", field=(40, 120))
    system = PhotoSlam(sequence.camera, Config())
    for index in range(12):
        system.process(sequence.read(index))
    truth = read_trajectory(folder / "groundtruth.txt").world_from_camera @ invert(sequence.camera.rig_from_camera)
    found, true = (normalise((invert(poses[0]) @ poses[11])[:3, 3]) for poses in (system.poses(), truth))
    assert found @ true > np.cos(np.radians(20))
