"""Each data set's layout gives back the frames and the poses, rotations included, that were written in it."""

import json
from functools import partial

import numpy as np
import pytest

import synpano
from cubesplat.cameras.scaramuzza import PALVIO
from cubesplat.errors import CubeSplatError
from cubesplat.geometry import exp
from cubesplat.sequences.sequence import open_sequence
from cubesplat.sequences.truth import open_truth
from tests import layouts, room

POSES = exp(np.array([0.3, 0.2, -0.4, 0.5, -0.7, 0.9])) @ room.path(12)
WRITERS = {
    "SynPano (released)": layouts.synpano,
    "360VO": layouts.vo360,
    "OmniBlender": layouts.omniblender,
    "OpenMVG": layouts.openmvg,
    "OpenMVG, one file": partial(layouts.openmvg, one_file=True),
}


@pytest.fixture(scope="module")
def images():
    return room.panoramas(POSES, 128)


@pytest.fixture(scope="module")
def annulus():
    return layouts.through_lens(PALVIO.resized(160), np.eye(4)).repeat(8, axis=0).repeat(8, axis=1)


@pytest.mark.parametrize("dataset", WRITERS)
def test_frames_and_poses_come_back_and_the_frames_need_no_poses(tmp_path, images, dataset):
    folder = tmp_path / "сцена 1"
    WRITERS[dataset](folder, images, POSES)
    sequence = open_sequence(folder, start=1, stride=5)
    truth = open_truth(sequence)
    assert (sequence.name, sequence.timestamps, truth.dataset) == ("сцена 1", (1, 6, 11), dataset.split(",")[0])
    assert truth.indoor is (True if dataset == "OmniBlender" else None)
    np.testing.assert_array_equal([sequence.read(index) for index in range(3)], images[1::5])
    np.testing.assert_allclose(truth.trajectory.at(sequence.timestamps).world_from_camera, POSES[1::5], atol=1e-9)

    hashes = sequence.content_hash, truth.content_hash
    for path in folder.glob("*.*"):
        path.unlink()
    bare = open_sequence(folder, **json.loads(json.dumps(sequence.options)))
    assert bare.content_hash == hashes[0]
    assert open_truth(bare).trajectory is None and open_truth(bare).content_hash != hashes[1]


@pytest.mark.parametrize("layout", ["synpano", "omniblender"])
def test_the_exporters_output_reads_back(tmp_path, layout):
    synpano.export(room.write_sequence(tmp_path / "room", 3, 128), tmp_path / "out", layout)
    poses = open_truth(open_sequence(tmp_path / "out")).trajectory.world_from_camera
    np.testing.assert_allclose(poses, room.path(3), atol=1e-7)


def test_a_view_without_a_pose_is_a_frame_without_ground_truth(tmp_path, images):
    layouts.openmvg(tmp_path, images, POSES, one_file=True)
    content = json.loads((tmp_path / "sfm_data.json").read_text())
    del content["extrinsics"][4]
    (tmp_path / "sfm_data.json").write_text(json.dumps(content))
    sequence = open_sequence(tmp_path)
    known = open_truth(sequence).trajectory.at(sequence.timestamps)
    assert set(sequence.timestamps) - set(known.timestamps) == {4}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[[1.0", "[[NaN", r"0\.png: the pose is not finite"),
        ("[[1.0", "[[-1.0", "not a rotation"),
        ("0.0, 1.0]]", "2.5, 1.0]]", "last row is not 0 0 0 1"),
        ("transform_matrix", "matrix", "lacks 'transform_matrix'"),
        ("0.png", "other.png", "images such as 'other'"),
        ("}]}", "", "is not JSON"),
    ],
)
def test_broken_json_is_named(tmp_path, images, old, new, message):
    layouts.omniblender(tmp_path, images[:1], [np.eye(4)])
    (tmp_path / "transform.json").write_text((tmp_path / "transform.json").read_text().replace(old, new))
    with pytest.raises(CubeSplatError, match=message):
        _ = open_truth(open_sequence(tmp_path)).trajectory


def test_a_palvio_bag_needs_no_calibration_and_its_frames_need_no_poses(tmp_path, annulus):
    frames = [annulus, annulus // 2, annulus // 3]
    sequence = open_sequence(layouts.palvio(tmp_path / "ID01.bag", frames, POSES))
    truth = open_truth(sequence)
    assert (sequence.name, sequence.camera.lens, truth.dataset) == ("ID01", PALVIO, "PALVIO")
    np.testing.assert_allclose(np.array(sequence.timestamps) - layouts.EPOCH, np.arange(3) / 15, atol=1e-6)
    np.testing.assert_array_equal(sequence.read(2), frames[2][..., [1, 1, 1]])
    np.testing.assert_allclose(truth.trajectory.at(sequence.timestamps).world_from_camera, POSES[1:6:2], atol=1e-5)

    bare = open_sequence(layouts.palvio(tmp_path / "bare.bag", frames, []))
    assert (bare.content_hash, open_truth(bare).trajectory) == (sequence.content_hash, None)


@pytest.mark.parametrize("encoding", ["rgb8", "bgr8", "bgra8", "png", "mono16", "bayer_rggb8", "bayer_grbg8"])
def test_a_bags_encodings_become_rgb(tmp_path, encoding):
    colour = np.full((64, 128, 3), (200, 90, 30), np.uint8)
    pixels = {
        "rgb8": colour,
        "bgra8": colour[..., [2, 1, 0, 0]],
        "mono16": np.full((64, 128), 200 * 256 + 7, "<u2"),
        "bayer_rggb8": np.tile(np.uint8([[200, 90], [90, 30]]), (32, 64)),
        "bayer_grbg8": np.tile(np.uint8([[90, 200], [30, 90]]), (32, 64)),
    }.get(encoding, colour[..., ::-1])
    bag = layouts.write_bag(tmp_path / "a.bag", {"/erp": [layouts.image_message(5, pixels, encoding)]})
    np.testing.assert_array_equal(open_sequence(bag).read(0), 200 if encoding == "mono16" else colour)


def test_unusable_bags_are_named(tmp_path, images):
    frames = [layouts.image_message(5, images[0], "rgb8")]
    with pytest.raises(CubeSplatError, match="one image topic, and has /left, /right"):
        open_sequence(layouts.write_bag(tmp_path / "a.bag", {"/left": frames, "/right": frames}))
    with pytest.raises(CubeSplatError, match="encoded as 'yuv422'"):
        open_sequence(layouts.write_bag(tmp_path / "b.bag", {"/erp": [layouts.image_message(5, images[0], "yuv422")]}))
    whole = layouts.write_bag(tmp_path / "c.bag", {"/erp": frames}).read_bytes()
    for length in (0, 10, 100, len(whole) // 2, len(whole) - 5):
        (tmp_path / "c.bag").write_bytes(whole[:length])
        with pytest.raises(CubeSplatError, match="cannot read"):
            open_sequence(tmp_path / "c.bag")
