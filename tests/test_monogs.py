import pickle

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from baselines import find_method
from baselines.monogs import window
from baselines.s3po.alignment import corrected, patch_scale
from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.rig import RING, Rig
from cubesplat.errors import CubeSplatError
from cubesplat.geometry import exp, invert, rigid
from cubesplat.slam.adam_tracker import RATES, PoseAdam
from cubesplat.splatting.cpu import backend
from cubesplat.splatting.devices import create_rasterizer
from tests import room

LENS = Equirect(256, 128)
TIMES = 0.03 * np.arange(70)  # about 4 cm and 0.3° a frame
POSES = rigid(
    Rotation.from_rotvec(np.column_stack([0.05 * np.sin(2 * TIMES), 0.15 * TIMES, 0 * TIMES])).as_matrix(),
    np.column_stack([TIMES - 0.6, 0.15 * np.sin(3 * TIMES), 0.3 * TIMES**2]),
)
BRIEF = {"initial_iterations": 120, "mapping_iterations": 15, "background_iterations": 1, "closing_iterations": 2}
BRIEF |= {"tracking_iterations": 40}
BOTH = pytest.mark.parametrize("name", ["monogs", "s3po-gs"])


@pytest.fixture(scope="module")
def images():
    return room.panoramas(POSES, LENS.width)


def create(name, mask=None, **settings):
    method = find_method(name)
    return method.create(Camera(LENS, mask), method.defaults.updated(settings), "cpu")


def run(system, images, start=0, ranges=lambda index: None):
    for index, image in enumerate(images, start):
        system.process(image, index % 5 == 4, ranges(index))
    system.finish()
    return system


def result(system):
    return np.array(list(system.poses().values())).tobytes(), system.gaussians().rows.tobytes()


def length(poses):
    return np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1).sum()


@BOTH
def test_a_gentle_sequence_is_tracked_to_a_hundredth_of_its_length(images, name):
    system = run(create(name), images)
    assert list(system.poses()) == list(range(len(POSES)))
    assert room.ate(system.poses(), POSES) < 0.01 * length(POSES)
    assert len(system.keyframe_indices()) > window.SIZE
    assert not any(index % 5 == 4 for index in system.keyframe_indices())


@BOTH
def test_only_the_unmasked_front_crop_counts_on_any_number_of_cores_and_after_a_pause(images, name, monkeypatch):
    mask, rays = np.ones((LENS.height, LENS.width), bool), LENS.rays()
    mask[70:80, 120:140] = False
    hidden = ~mask | (np.abs(rays[..., :2]).max(axis=-1) > 1.1 * rays[..., 2])
    monkeypatch.setattr(backend, "THREADS", 1)
    plain = run(create(name, mask, **BRIEF), images[:14])
    assert len(plain.keyframe_indices()) > 1

    monkeypatch.setattr(backend, "THREADS", 3)
    system, spoilt = create(name, mask, **BRIEF), [np.where(hidden[..., None], ~image, image) for image in images[:14]]
    for index, image in enumerate(spoilt[:12]):
        system.process(image, index % 5 == 4)
    assert result(run(pickle.loads(pickle.dumps(system)), spoilt[12:], start=12)) == result(plain)


@pytest.mark.parametrize("faces", [1, 4])
def test_four_mapping_faces_fill_the_ring_and_one_leaves_the_back_empty(images, faces):
    system = run(create("monogs", mapping_faces=faces, **BRIEF), images[:14])
    views = Rig.of(RING, 64).face_poses(invert(system.poses()[9]))
    front, _, back, _ = create_rasterizer("cpu", system.gaussians()).render(views, 64).opacity.mean(axis=(1, 2))
    assert system.faces == RING[:faces]
    assert front > 0.8
    assert back > 0.8 if faces == 4 else back == 0
    assert system.counts["tracking_renders"] == system.counts["tracking_iterations"] <= 13 * 40


def test_true_depth_gives_s3po_the_rooms_shape_in_any_unit(images):
    def ranges(index):
        return None if index % 5 == 4 else 100 * room.ranges(LENS.rays(), POSES[index]).astype(np.float32)

    def misfit(system):
        drawn = create_rasterizer("cpu", system.gaussians()).render(np.eye(4)[None], 64).depth[0]
        rays = Rig.of(RING, 64).face_rays
        return np.log(drawn / (room.ranges(rays, POSES[0]) * rays[..., 2]))[8:-8, 8:-8].std()

    with_truth = run(create("s3po-gs", depth="ground-truth"), images[:8], ranges=ranges)
    assert misfit(with_truth) < 0.5 * misfit(run(create("s3po-gs", depth="none"), images[:8]))


@BOTH
def test_blank_frames_get_no_pose_and_a_still_camera_stays_put(images, name):
    blank = np.zeros_like(images[0])
    nothing = run(create(name, **BRIEF), [blank] * 3)
    assert (nothing.poses(), nothing.keyframe_indices(), len(nothing.gaussians())) == ({}, [], 0)
    poses = run(create(name, **BRIEF), [blank, images[0], images[0], blank, images[0]]).poses()
    assert list(poses) == [1, 2, 4]
    assert np.abs(poses[4] - np.eye(4)).max() < 0.02


def test_other_numbers_of_mapping_faces_are_refused():
    with pytest.raises(CubeSplatError, match="1 for the front face or 4"):
        create("monogs", mapping_faces=2)


def keyframes(places):
    return [window.Keyframe(-i, np.empty(0), False, rigid(np.eye(3), [x, 0, 0])) for i, x in enumerate(places)]


@pytest.mark.parametrize(
    ("members", "translation", "shared", "expected"),
    [(8, 0.09, 100, True), (8, 0.06, 95, False), (8, 0.06, 85, True), (8, 0.04, 85, False), (7, 0, 85, True)],
)
def test_keyframes_come_from_translation_and_covisibility(members, translation, shared, expected):
    frame, *others = keyframes([2 * translation, *range(members)])
    assert window.is_keyframe(frame, others, np.arange(100) < [[100], [shared]], 2.0, 1) == expected


def test_the_window_drops_a_frame_without_overlap_or_else_a_crowded_one():
    members, seen = keyframes([0, 1, 2, 3, 4, 5, 5.1, 7, 8]), np.ones((9, 10), bool)
    assert window.trimmed(members[:8], seen[:8]) == members[:8]
    assert set(members) - set(window.trimmed(members, seen)) == {members[6]}
    seen[0, 5:] = seen[[1, 3], :4] = False
    assert set(members) - set(window.trimmed(members, seen)) == {members[3]}


def test_patches_find_a_priors_scale_despite_wrong_and_empty_parts():
    rows, columns = np.indices((64, 64))
    truth = 2 + rows / 30 + np.sin(columns / 5)
    rendered = np.where(columns < 15, np.nan, np.where(rows < 20, 0.5 + columns / 60, truth))
    assert patch_scale(rendered, truth / 1.2) == pytest.approx(1.2)
    assert patch_scale(rendered * np.nan, truth) == 1
    chosen = corrected(np.array([np.nan, 1.1, 1.2, 1.2]), np.ones(4), np.array([False, True, True, False]))
    assert chosen.tolist() == [1, 1.1, 1, 1.2]


def test_a_poses_first_adam_step_is_a_twist_of_the_rates_on_the_left():
    gradient, exposure = np.array([1.0, -2, 3, -4, 5, 6, -7, 8]), np.zeros(2)
    pose, step = exp(np.array([1, 2, 3, 0.3, 0.2, 0.1])), -RATES * np.sign(gradient)
    moved, size = PoseAdam(RATES).step(gradient, pose, exposure)
    assert moved == pytest.approx(exp(step[:6]) @ pose, abs=1e-5)
    assert [size, *exposure] == pytest.approx([np.linalg.norm(step[:6]), *step[6:]])
