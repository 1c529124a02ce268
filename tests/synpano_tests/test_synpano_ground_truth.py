"""The files of a rendered classroom, checked against each other."""

import json

import numpy as np
import pytest
from plyfile import PlyData
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

from cubesplat.cameras.equirect import Equirect
from cubesplat.files import sha256
from cubesplat.geometry import exp, invert, transform_points
from cubesplat.sequences.trajectory import read_trajectory
from synpano.frame import read_frame

CAMERA = Equirect(128, 64)


@pytest.fixture(scope="module")
def frames(rendered):
    return [read_frame(rendered, index) for index in range(5)]


@pytest.fixture(scope="module")
def poses(rendered):
    return read_trajectory(rendered / "groundtruth.txt").world_from_camera


@pytest.fixture(scope="module")
def record(rendered):
    return json.loads((rendered / "sequence.json").read_text())


def points_of(frame, pose):
    return transform_points(pose, CAMERA.rays() * frame.range[..., None])[frame.range > 0]


def warp_errors(a, b, b_from_a):
    """The median error in range and the mean error in green, when a's pixels are looked up in b."""
    points = points_of(a, b_from_a)
    u, v = (CAMERA.project(points) - 0.5).T
    seen_range, seen_green = (
        map_coordinates(image.astype(float), [v, u], order=1, mode="nearest") for image in (b.range, b.colour[..., 1])
    )
    range_error = np.median(np.abs(seen_range - np.linalg.norm(points, axis=1)))
    return range_error, np.abs(seen_green - a.colour[a.range > 0, 1]).mean()


def test_frames_agree_through_range_and_poses(frames, poses):
    range_error, colour_error = warp_errors(frames[0], frames[4], invert(poses[4]) @ poses[0])
    assert range_error < 0.003
    assert colour_error < 8  # of 255: at this width, resampling alone blurs most edges


@pytest.mark.parametrize("fault", ["a frame early", "half a pixel of yaw", "Blender's axes"])
def test_frames_disagree_through_wrong_poses(frames, poses, fault):
    true, flip = invert(poses[4]) @ poses[0], np.diag([1, -1, -1, 1])
    wrong = {
        "a frame early": invert(poses[3]) @ poses[0],
        "half a pixel of yaw": exp(np.array([0, 0, 0, 0, np.pi / 128, 0])) @ true,
        "Blender's axes": flip @ true @ flip,
    }[fault]
    good, bad = (warp_errors(frames[0], frames[4], pose) for pose in (true, wrong))
    assert bad[0] > 2 * good[0]
    assert bad[1] > good[1]


def test_the_floor_lies_at_zero_even_at_its_edges(frames, poses, record):
    for frame, pose in zip(frames, poses, strict=True):
        names = np.array(list(record["classes"].values()))[frame.semantic[frame.range > 0]]
        assert (names == "floor").sum() > 300
        assert np.abs(points_of(frame, pose)[names == "floor", 2]).max() < 1e-3


def test_every_label_is_in_the_tables(frames, record):
    for frame in frames:
        assert [image.dtype for image in list(vars(frame).values())[:4]] == [np.uint8, np.float32, np.uint8, np.uint16]
        names = {record["classes"][str(label)] for label in np.unique(frame.semantic)}
        assert names >= {"floor", "wall", "ceiling", "desk", "chair", "board", "glass", "lamp"}
        np.testing.assert_array_equal(np.array(record["instance_classes"])[frame.instance], frame.semantic)
        np.testing.assert_array_equal(frame.range == 0, frame.instance == 0)


def test_nothing_is_nearer_than_the_clearance(frames):
    assert min(frame.range[frame.range > 0].min() for frame in frames) >= 0.5


def test_the_cloud_is_made_of_seen_points_and_covers_them(rendered, frames, poses):
    cloud = PlyData.read(rendered / "cloud.ply")["vertex"]
    xyz = np.stack([cloud[axis] for axis in "xyz"], axis=1)
    seen = np.concatenate([points_of(frame, pose) for frame, pose in zip(frames, poses, strict=True)])
    looks = np.concatenate([np.dstack([frame.colour, frame.semantic])[frame.range > 0] for frame in frames])
    distance, source = KDTree(seen).query(xyz)
    assert distance.max() < 1e-5
    np.testing.assert_array_equal(np.stack([cloud[key] for key in ("red", "green", "blue", "class")], 1), looks[source])
    assert len(xyz) < len(seen)
    assert KDTree(xyz).query(seen)[0].max() < 0.02 * np.sqrt(3)


def test_the_lists_run_at_30_hz_and_every_file_has_its_checksum(rendered, record):
    rows = [line.split() for line in (rendered / "rgb.txt").read_text().splitlines()[1:]]
    assert [path for _, path in rows] == [f"rgb/00000{index}.png" for index in range(5)]
    for stamps in ([float(stamp) for stamp, _ in rows], read_trajectory(rendered / "groundtruth.txt").timestamps):
        np.testing.assert_allclose(stamps, np.arange(5) / 30, atol=1e-9)
    files = {str(path.relative_to(rendered)): sha256(path) for path in rendered.rglob("[!.]*.*")}
    del files["sequence.json"]
    assert record["checksums"] == files
    assert record["format_version"] == 1
