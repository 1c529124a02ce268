"""Each export, read back as its own users would."""

import hashlib
import json
import shutil
import tarfile

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import synpano
from cubesplat.errors import CubeSplatError
from cubesplat.geometry import normalise, rigid, transform_points
from tests.synpano_tests import box_room


def poses_of(rows):
    return rigid(Rotation.from_quat(rows[:, 3:]).as_matrix(), rows[:, :3])


def assert_blender_poses(poses, sequence):
    """A Blender camera looks along its −z, with y up."""
    np.testing.assert_allclose(poses * (1, -1, -1, 1), sequence.world_from_camera, atol=1e-8)


def test_the_released_synpano_layout(cubesplat, panoramas, tmp_path):
    assert cubesplat("export", panoramas.folder, "--format", "synpano", "--out", tmp_path).exit_code == 0
    assert (tmp_path / "groundtruth.txt").read_text().startswith("# frame_id image_name x y z qx qy qz qw\n0 0000.png ")
    table = np.loadtxt(tmp_path / "groundtruth.txt", str, delimiter=" ", skiprows=1)
    assert table[:, 0].astype(int).tolist() == list(range(10))
    assert_blender_poses(poses_of(table[:, 2:].astype(float)), panoramas)
    np.testing.assert_array_equal(Image.open(tmp_path / "images" / table[7, 1]), panoramas[7].colour)


def test_the_omniblender_layout(panoramas, tmp_path):
    synpano.export(panoramas.folder, tmp_path, "omniblender")
    content = json.loads((tmp_path / "transform.json").read_text())
    assert content["indoor"] is panoramas.record["indoor"]
    assert_blender_poses(np.array([frame["transform_matrix"] for frame in content["frames"]]), panoramas)
    np.testing.assert_array_equal(Image.open(tmp_path / "images/7.png"), panoramas[7].colour)
    train, test = ((tmp_path / name).read_text().split() for name in ("train.txt", "test.txt"))
    assert sorted(f"{stem}.png" for stem in train + test) == [frame["file_path"] for frame in content["frames"]]


@pytest.mark.parametrize("face", ["front", "left", "down"])
def test_a_tum_crop_has_the_z_and_colour_that_its_poses_and_intrinsics_imply(panoramas, tmp_path, face):
    synpano.export(panoramas.folder, tmp_path, "tum", face=face, face_size=48)
    camera, table = json.loads((tmp_path / "camera.json").read_text()), np.loadtxt(tmp_path / "groundtruth.txt")
    rows = [(tmp_path / f"{kind}.txt").read_text().splitlines()[3 + 4].split() for kind in ("rgb", "depth")]
    assert float(rows[0][0]) == float(rows[1][0]) == table[4, 0]
    colour, depth = (cv2.imread(str(tmp_path / name), cv2.IMREAD_UNCHANGED) for _, name in rows)

    u, v = np.meshgrid(np.arange(48), np.arange(48))
    rays = normalise(np.dstack([(u - camera["cx"]) / camera["fx"], (v - camera["cy"]) / camera["fy"], np.ones_like(u)]))
    pose = poses_of(table[:, 1:])[4]
    z = np.nan_to_num(box_room.seen_from(pose, rays)[0], posinf=0) * rays[..., 2]
    assert (np.abs(depth / camera["depth_scale"] - z) < 5e-4).mean() > 0.7
    in_panorama = rays @ pose[:3, :3].T @ panoramas.world_from_camera[4, :3, :3]
    column, row = np.moveaxis(panoramas.camera.project(in_panorama).astype(int), -1, 0)
    assert np.median(np.abs(colour[..., ::-1].astype(int) - panoramas[4].colour[row, column])) <= 3
    ranges = depth / camera["depth_scale"] / rays[..., 2]
    on_surface = box_room.distance_to_surface(transform_points(pose, rays * ranges[..., None])) < 0.01
    nearby = [panoramas[4].range[row, (column + step) % 128] for step in (-1, 0, 1)]
    assert (on_surface | (np.abs(ranges - nearby).min(axis=0) < 1e-3)).all()  # never a blend


def test_any_posed_tum_folder_exports(panoramas, tmp_path):
    plain = shutil.copytree(panoramas.folder, tmp_path / "plain", ignore=shutil.ignore_patterns("sequence.json"))
    out = synpano.export(plain, tmp_path / "tum", "tum")
    assert (out / "rgb/000009.png").exists() and not (out / "depth.txt").exists()
    (plain / "groundtruth.txt").write_text("".join((plain / "groundtruth.txt").read_text().splitlines(True)[:-1]))
    with pytest.raises(CubeSplatError, match=r"no pose for the frame at 0\.3 s"):
        synpano.export(plain, tmp_path / "other", "synpano")


def test_an_archive_is_repeatable_and_unpacks_to_a_sound_sequence_with_its_card(annuli, tmp_path):
    copy = shutil.copytree(annuli.folder, tmp_path / "annuli", copy_function=shutil.copyfile)
    (copy / "private.txt").write_text("mine")
    first, second = (
        synpano.export(folder, tmp_path / name, "archive", license="CC BY 4.0") / "annuli.tar.gz"
        for folder, name in ((annuli.folder, "first"), (copy, "second"))
    )
    assert first.read_bytes() == second.read_bytes()
    digest = hashlib.sha256(first.read_bytes()).hexdigest()
    assert first.with_name("annuli.tar.gz.sha256").read_text() == f"{digest}  annuli.tar.gz\n"
    with tarfile.open(first) as archive:
        archive.extractall(tmp_path / "unpacked", filter="data")
    unpacked = tmp_path / "unpacked/annuli"
    assert not synpano.check(unpacked).problems
    card = (unpacked / "README.md").read_text(encoding="utf-8")
    assert all(text in card for text in ("CC BY 4.0", "6 of 128×96", "`imu.csv`", "pillar", "room.obj"))
    assert str(tmp_path.parent) not in card + (unpacked / "sequence.json").read_text(encoding="utf-8")

    (copy / "imu.csv").write_text("edited")
    with pytest.raises(CubeSplatError, match=r"not fit to publish .imu\.csv"):
        synpano.export(copy, tmp_path / "third", "archive")


def test_only_an_earlier_export_is_ever_replaced(panoramas, tmp_path):
    synpano.export(panoramas.folder, tmp_path, "omniblender")
    (tmp_path / "images/mine.png").write_text("mine")
    (tmp_path / "rgb.txt").write_text("mine")
    with pytest.raises(CubeSplatError, match="--overwrite"):
        synpano.export(panoramas.folder, tmp_path, "synpano")
    with pytest.raises(CubeSplatError, match=r"rgb\.txt is in the way"):
        synpano.export(panoramas.folder, tmp_path, "tum", overwrite=True)
    assert (tmp_path / "transform.json").exists()
    synpano.export(panoramas.folder, tmp_path, "synpano", overwrite=True)
    names = {path.name for path in tmp_path.rglob("[!.]*.*")}
    assert names == {"mine.png", "rgb.txt", "groundtruth.txt", *(f"{index:04d}.png" for index in range(10))}


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("annuli", ["--format", "tum"], "needs panoramas"),
        ("panoramas", ["--format", "synpano", "--face", "left"], "takes no --face"),
        ("panoramas", ["--format", "tum", "--face", "top"], "no face 'top'"),
        ("panoramas", ["--format", "tum", "--face-size", "0"], "from 16 to 4096"),
    ],
)
def test_bad_requests_get_one_line(cubesplat, request, tmp_path, name, arguments, message):
    result = cubesplat("export", request.getfixturevalue(name).folder, "--out", tmp_path, *arguments)
    assert (result.exit_code, message in result.stderr, result.stderr.count("\n")) == (1, True, 1)
    assert not list(tmp_path.glob("[!.]*"))
