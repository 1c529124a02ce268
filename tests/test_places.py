import pickle

import numpy as np
import pytest

from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import Rig
from cubesplat.depth.prior import Depth
from cubesplat.geometry import exp, invert, log, transform_points
from cubesplat.places import memory
from cubesplat.places.chain import Chain
from cubesplat.places.index import Index
from cubesplat.places.memory import Places
from cubesplat.sequences.sequence import open_sequence
from cubesplat.sequences.trajectory import read_trajectory
from cubesplat.slam.similarity import fit_similarity, rigid_pose, scale_of
from tests import room

RIG = Rig.cube(128)
RAYS = RIG.rays()
BLACK = np.zeros((*RAYS.shape[:3], 3), np.uint8)
KEYFRAMES = {0: (-1.2, 0, -1.5, 0, 0, 0), 7: (1.3, 0.1, 1.6, 0, 0.3, 0)}


def pose(*values):
    """world_from_camera from a position and a rotation vector."""
    return exp(np.array([*values[:3], 0, 0, 0], float)) @ exp(np.array([0, 0, 0, *values[3:]], float))


def depth_at(world_from_camera, scale=1):
    ranges = scale * room.ranges(RAYS, world_from_camera)
    return Depth(1 / (ranges * np.random.default_rng(0).normal(1, 0.02, ranges.shape)), np.ones(ranges.shape, bool))


def misfit(camera_from_other, world_from_camera, world_from_other):
    return np.abs(log(camera_from_other @ invert(world_from_other) @ world_from_camera)).max()


@pytest.fixture
def places():
    places = Places()
    for key, values in KEYFRAMES.items():
        places.add(key, places.describe(room.colours(RAYS, pose(*values))), depth_at(pose(*values)))
    return pickle.loads(pickle.dumps(places))


@pytest.mark.parametrize(
    ("size", "turn"), [(64, (0, 0.8, 0)), (128, (0, 3, 0)), (128, (1.4, -1, 2)), (256, (0.4, 2, 0))]
)
def test_a_frame_is_located_however_it_is_turned_and_exposed(size, turn):
    places, rays, keyframe, lost = Places(), Rig.cube(size).rays(), pose(*KEYFRAMES[7]), pose(1, 0, 1.4, *turn)
    places.add(3, places.describe(room.colours(rays, keyframe)), depth_at(keyframe))
    found = places.locate(places.describe((0.7 * room.colours(rays, lost)).astype(np.uint8)))
    assert found.key == 3 and misfit(found.camera_from_keyframe, lost, keyframe) < 0.02


def test_masked_pixels_do_not_count(places):
    lost, valid = pose(-1, 0.1, -1.3, 0, 2, 0), np.abs(RAYS[..., 1] + 0.2) < 0.6
    faces = room.colours(RAYS, lost)
    black, white = (places.describe(np.where(valid[..., None], faces, np.uint8(fill)), valid) for fill in (0, 255))
    assert np.abs(black.features.bearings[:, 1] + 0.2).max() < 0.6
    for view in (black, white):
        found = places.locate(view)
        assert found.key == 0 and found.agreement > 0.9
        assert misfit(found.camera_from_keyframe, lost, pose(*KEYFRAMES[0])) < 0.02


@pytest.mark.filterwarnings("error")
def test_black_and_strange_frames_are_nowhere(places):
    mirrored = room.colours(RAYS * (-1, 1, 1), pose(*KEYFRAMES[0]))
    assert places.locate(places.describe(BLACK)) is None
    assert places.locate(places.describe(mirrored)) is None
    places.add(9, places.describe(BLACK), depth_at(np.eye(4)))
    assert places.loop(9, 9) is None


def test_a_loop_gives_the_drift_in_scale_and_heeds_age_rescaling_and_removal(places):
    again = pose(-1, 0.1, -1.7, 0.1, 2.5, 0)
    places.add(20, places.describe(room.colours(RAYS, again)), depth_at(again, 1.4))
    key, new_from_old, *_ = places.loop(20, 10)
    assert key == 0 and scale_of(new_from_old) == pytest.approx(1.4, rel=0.01)
    assert misfit(rigid_pose(new_from_old), again, pose(*KEYFRAMES[0])) < 0.02
    assert places.loop(20, 0) is None
    places.rescale(0, 2)
    np.testing.assert_allclose(places.loop(20, 10)[1] @ np.diag([2, 2, 2, 1]), new_from_old, atol=1e-3)
    places.remove(0)
    assert places.loop(20, 7) is None


def test_a_room_that_repeats_one_wall_is_no_loop(places, monkeypatch):
    twin = pose(*KEYFRAMES[0])
    faces = np.where(RAYS[..., :1] < -0.3, room.colours(RAYS, twin), room.colours(RAYS, twin)[..., [1, 2, 0]][::-1])
    places.add(20, places.describe(faces), depth_at(twin))
    assert places.loop(20, 10) is None
    monkeypatch.setattr(memory, "MIN_AGREEMENT", 0)
    assert places.loop(20, 10).inliers > 100  # its keypoints alone would pass


def test_the_same_picture_on_another_shape_is_no_loop(places):
    twin = pose(*KEYFRAMES[0])
    places.add(20, places.describe(room.colours(RAYS, twin)), depth_at(np.eye(4)))
    assert places.loop(20, 10) is None


def test_the_index_finds_noisy_descriptors_among_thousands_of_keyframes_and_reuses_its_room():
    rng, index = np.random.default_rng(0), Index()
    held = rng.integers(256, size=(2000, 100, 32), dtype=np.uint8)
    for owner, descriptors in enumerate(held):
        index.add(owner, descriptors)
    for owner in (0, 1000, 1999):
        owners, votes = index.votes(held[owner] ^ np.packbits(rng.random((100, 256)) < 0.12, axis=1))
        assert owners.tolist() == [owner] and votes[0] > 30

    small = Index()
    size = len(pickle.dumps(small))
    for owner in range(200):
        small.add(owner, held[owner])
        small.remove(owner - 10)
    assert len(pickle.dumps(small)) < size + 100
    assert small.votes(held[185:195].reshape(-1, 32))[0].tolist() == [190, 191, 192, 193, 194]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("with_depth", [False, True])
def test_uneven_strides_keep_one_scale_past_a_black_frame_and_a_turn_on_the_spot(with_depth):
    first, *rest = (
        pose(-1, 0, -1.2, 0, 0, 0),
        pose(-1, 0, -1.2, 0, 1, 0),
        pose(-0.6, 0.1, -0.9, 0.2, 2, 0),
        pose(-0.5, 0, -0.1, 0, -1, 0.3),
        pose(-0.2, 0, 0, 0, 3, 0),
    )
    chain = Chain(room.colours(RAYS, first), None, depth_at(first) if with_depth else 2.0)
    found = []
    for truth in rest:
        assert chain.add(BLACK) is None
        found.append(chain.add(room.colours(RAYS, truth)))
        chain = pickle.loads(pickle.dumps(chain))
    scale = np.linalg.norm(found[1][:3, 3]) / np.linalg.norm(rest[1][:3, 3] - first[:3, 3])
    assert scale == pytest.approx(
        1 if with_depth else 2 / np.percentile(room.ranges(RAYS, first), 25), rel=0.02 if with_depth else 0.2
    )
    for camera_from_anchor, truth in zip(found, rest, strict=True):
        camera_from_anchor[:3, 3] /= scale
        assert misfit(camera_from_anchor, truth, first) < 0.015
    bearings, inverse_ranges = chain.landmarks()
    assert np.median(np.abs(inverse_ranges * scale * room.ranges(bearings, first) - 1)) < 0.02


def test_real_stills_a_stride_apart_agree_with_colmap(reference_data):
    stills = open_sequence(reference_data / "samples/real/flat-stills")
    theirs = read_trajectory(reference_data / "samples/real/flat-stills-colmap.txt").world_from_camera[:, :3, 3]
    first, *rest = map(Resampler(Camera(Equirect(1920, 960)), Rig.cube(192)), map(stills.read, range(11)))
    chain = Chain(first, None, 2.0)
    ours = invert(np.array([np.eye(4), *map(chain.add, rest)]))[:, :3, 3]
    errors = np.linalg.norm(transform_points(fit_similarity(ours, theirs), ours) - theirs, axis=1)
    assert errors.max() < 0.002 * np.linalg.norm(theirs[-1] - theirs[0])
