"""What cube-splat-plus adds, each against the same run without it where that can be had quickly."""

import pickle

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.rig import Rig
from cubesplat.geometry import exp, invert, rigid, transform_points
from cubesplat.plus.atlas import Atlas
from cubesplat.plus.config import PlusConfig
from cubesplat.plus.system import PlusSlam
from cubesplat.slam.frame import Frame
from cubesplat.splatting.devices import create_rasterizer
from tests import room, twin

POSES = room.path(20)
IMAGES = room.panoramas(POSES)
QUICK = {"mapping_iterations": 3, "closing_iterations": 0, "masking": False}


def start(width=512, **settings):
    return PlusSlam(Camera(Equirect(width, width // 2)), PlusConfig(**QUICK | settings))


def run(images, **settings):
    slam = start(images[0].shape[1], **settings)
    for image in images:
        slam.process(image)
    slam.finish()
    return slam


def circle(frames, per_lap, radius=1.2):
    angles = 2 * np.pi * np.arange(frames) / per_lap
    centres = radius * np.column_stack([np.cos(angles), 0.1 * np.sin(2 * angles), np.sin(angles)])
    return rigid(Rotation.from_rotvec(-angles[:, None] * [0, 0.5, 0]).as_matrix(), centres)


def test_the_poles_are_mapped_and_every_frame_is_refined():
    slam, plain = run(IMAGES), run(IMAGES, polar_faces=False, refine_frames=False, global_pass=False)

    def poles(system):
        poses = Rig.of(("up", "down"), 64).face_poses(invert(system.pose(10)))
        return (create_rasterizer("cpu", system.gaussians()).render(poses, 64).opacity > 0.5).mean()

    assert poles(slam) > 0.995 > 0.9 > poles(plain)
    assert room.ate(slam.poses(), POSES) < min(0.0003, 0.7 * room.ate(plain.poses(), POSES))


def test_a_tumbling_camera():
    poses = POSES @ rigid(Rotation.from_rotvec(np.arange(20)[:, None] * [0.1, 0, 0.05]).as_matrix())
    slam = run(room.panoramas(poses))
    assert len(slam.poses()) == 20
    assert room.ate(slam.poses(), poses) < 0.0005


@pytest.mark.parametrize("spoil", [np.zeros_like, lambda image: cv2.GaussianBlur(image, (0, 0), 12)])
def test_after_spoilt_frames_and_a_jump_it_is_found_in_the_same_map(spoil):
    poses = np.concatenate([POSES[:14], POSES[2:8] @ exp(np.array([0.1, 0, 0.2, 0.3, 2.4, 0]))])
    images = [spoil(image) if 11 <= i < 14 else image for i, image in enumerate(room.panoramas(poses))]
    slam = run(images)
    assert sorted(slam.poses()) == [*range(11), *range(14, 20)]
    assert room.ate(slam.poses(), poses) < 0.0005
    assert sorted(run(images, recovery=False).poses()) == [*range(11)]


def test_wide_steps_from_the_first_frame():
    poses = circle(5, 9) @ rigid(Rotation.from_rotvec(np.arange(5)[:, None] ** 2 * [0, 0.9, 0]).as_matrix())
    slam = run(room.panoramas(poses))
    assert len(slam.poses()) == 5
    assert room.ate(slam.poses(), poses) < 0.005


def test_a_loop_takes_out_drift_in_pose_and_scale():
    """The first third of a lap is bent and stretched after the fact, as a long way round would leave it."""
    poses = circle(66, 60, radius=1.9)
    errors = {}
    for loops in (True, False):
        slam = start(256, loops=loops, global_pass=False, local_keyframes=40, keyframe_parallax=0.1)
        for index, image in enumerate(room.panoramas(poses, 256)):
            if index == 45:
                _drift(slam)
            slam.process(image)
        errors[loops] = room.ate(slam.poses(), poses)
        assert slam.counts["loops"] == loops
    assert errors[True] < 0.2 * errors[False]


def _drift(slam):
    for host in slam._refiner.hosts:
        share = max(1 - host.frame.index / 35, 0)
        host.frame.camera_from_world = host.frame.camera_from_world @ exp(share * np.array([0.3, 0.1, 0, 0, 0.15, 0]))
        host.frame.camera_from_world[:3, 3] *= 1 + 0.1 * share
        host.inverse_ranges /= 1 + 0.1 * share
        slam._places.rescale(host.frame.index, 1 + 0.1 * share)


def test_a_second_and_third_lap_take_no_more_memory():
    poses, slam, sizes = circle(180, 45, radius=0.7), start(256, local_keyframes=40, keyframe_parallax=0.045), []
    lap = room.panoramas(poses[:90], 256)  # the heading repeats every second lap
    for index in range(180):
        slam.process(lap[index % 90])
        if index in (119, 179):
            sizes.append(len(pickle.dumps(slam)))
    slam.finish()
    assert len(slam.keyframe_indices()) > 2 * len(slam.keyframes)
    assert sizes[1] < 1.1 * sizes[0]
    assert len(slam.poses()) == 180
    assert room.ate(slam.poses(), poses) < 0.002


def test_a_moved_map_looks_the_same_from_the_moved_camera():
    gaussians, motion = twin.random_gaussians(300, 0, 0.2), exp(np.array([1, -2, 0.5, 0.4, 1.1, -0.7]))
    similarity = motion @ np.diag([1.5, 1.5, 1.5, 1])
    moved = gaussians.moved(similarity)
    before, after = (
        create_rasterizer("cpu", splats).render(Rig.cube(32).face_poses(pose), 32).colour
        for splats, pose in ((gaussians, np.eye(4)), (moved, invert(motion)))
    )
    np.testing.assert_allclose(after, before, atol=5e-3)


def test_gaussians_follow_their_keyframe_at_rest_and_in_use():
    splats, keyframes = create_rasterizer(), [Frame(index, np.empty(0)) for index in range(2)]
    atlas, parts = Atlas(splats, 64), [twin.random_gaussians(50, seed, 0.2) for seed in range(2)]
    for keyframe, part in zip(keyframes, parts, strict=True):
        atlas.add(keyframe, part)
        atlas.focus([keyframe], 2.0)
    assert len(splats.download().rows) == 50
    keyframes[0].camera_from_world = motion = exp(np.array([0.1, 0, 0.2, 0, 0.3, 0]))
    expected = np.concatenate([parts[1].means, transform_points(invert(motion), parts[0].means)])
    np.testing.assert_allclose(atlas.gaussians().means, expected, atol=1e-5)
    atlas.focus(keyframes, 2.0)
    np.testing.assert_allclose(splats.download().gaussians.means, expected, atol=1e-5)
    atlas.bequeath(0, 1)
    keyframes[1].camera_from_world = motion
    atlas.focus(keyframes[1:], 2.0)
    np.testing.assert_allclose(atlas.gaussians().means, transform_points(invert(motion), expected), atol=1e-5)
