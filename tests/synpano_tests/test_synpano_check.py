"""`cubesplat synpano check` on sound sequences, and on ones that were spoilt and given fresh checksums."""

import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image

import synpano
from cubesplat.files import sha256
from cubesplat.geometry import exp
from cubesplat.sequences.trajectory import Trajectory, write_trajectory

FLIP = np.diag([1.0, -1, -1, 1])


def nudge(*twist):
    return exp(np.array(twist, float))


def resealed_problems(folder):
    record = json.loads((folder / "sequence.json").read_text())
    record["checksums"] = {name: sha256(folder / name) for name in record["checksums"]}
    (folder / "sequence.json").write_text(json.dumps(record))
    return "\n".join(synpano.check(folder).problems)


def edit_image(path, change):
    Image.fromarray(change(np.array(Image.open(path)))).save(path)


@pytest.fixture
def spoilable(panoramas, tmp_path):
    return shutil.copytree(panoramas.folder, tmp_path / "copy")


def test_sound_sequences_pass(cubesplat, rendered, panoramas, annuli):
    for folder, pairs in ((rendered, 5), (panoramas.folder, 11), (annuli.folder, 6)):
        result = cubesplat("synpano", "check", folder)
        assert (result.exit_code, f"{pairs} pair(s) of frames agree" in result.stdout) == (0, True), result.output


@pytest.mark.parametrize("name", ["panoramas", "annuli"])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda poses: np.concatenate([poses[1:], poses[-1:] @ np.linalg.inv(poses[-2]) @ poses[-1]]), "surfaces lie"),
        (lambda poses: np.concatenate([poses[:3], nudge(0.002, 0, 0, 0, 0, 0) @ poses[3:]]), "frames 2 and 3"),
        (lambda poses: np.concatenate([poses[:3], poses[3:] @ nudge(0, 0, 0, 0, 0.001, 0)]), "frames 2 and 3"),
        (lambda poses: nudge(0.05, 0, 0, 0, 0, 0) @ poses, "does not lie on cloud.ply"),
        (lambda poses: poses @ FLIP, "disagree"),
        (np.linalg.inv, "disagree"),
    ],
    ids=["a frame early", "2 mm", "0.06°", "all moved alike", "Blender's axes", "camera-from-world"],
)
def test_wrong_poses_fail(request, tmp_path, name, spoil, message):
    sequence = request.getfixturevalue(name)
    copy = shutil.copytree(sequence.folder, tmp_path / "copy")
    write_trajectory(copy / "groundtruth.txt", Trajectory(sequence.timestamps, spoil(sequence.world_from_camera)))
    assert message in resealed_problems(copy)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("rgb/000004.png", lambda pixels: np.roll(pixels, 2, axis=1), "match .* better when moved"),
        ("rgb/000004.png", np.zeros_like, "colours differ"),
        ("rgb/000004.png", lambda pixels: pixels[:32], "frame 4: .* wrong size"),
        ("depth/000004.tiff", lambda pixels: pixels * np.float32(1.001), "surfaces lie 0.1"),
        ("depth/000004.tiff", lambda pixels: np.where(pixels > 0, pixels, np.float32(1e10)), "where the sky is"),
        ("depth/000004.tiff", lambda pixels: pixels * np.float32("nan"), "not finite"),
        ("semantic/000004.png", lambda pixels: pixels | 128, "not in the tables"),
        ("semantic/000004.png", lambda pixels: np.roll(pixels, 1, axis=1), "not that of its instance"),
    ],
)
def test_wrong_pixels_fail(spoilable, file, change, message):
    edit_image(spoilable / file, change)
    assert re.search(message, resealed_problems(spoilable))


def test_a_frame_list_out_of_step_fails(spoilable):
    (spoilable / "rgb.txt").write_text((spoilable / "rgb.txt").read_text().replace("0.100000000", "0.110000000"))
    assert "timestamps in rgb.txt" in resealed_problems(spoilable)


@pytest.mark.parametrize("file", ["rgb/000001.png", "flow/000001.flo", "normals/000001.png", "cloud.ply", "imu.csv"])
def test_damaged_and_missing_files_are_named(cubesplat, spoilable, file):
    (spoilable / file).write_bytes((spoilable / file).read_bytes()[:100])
    result = cubesplat("synpano", "check", spoilable)
    assert (result.exit_code, f"{file} does not match its checksum" in result.stdout) == (1, True)
    (spoilable / file).unlink()
    assert synpano.check(spoilable).problems[0] == f"{file} is missing"


def test_what_is_no_finished_sequence_is_an_error(cubesplat, spoilable, tmp_path):
    (spoilable / "sequence.json").rename(spoilable / "unfinished.json")
    for folder, message in ((spoilable, "unfinished"), (tmp_path / "nowhere", "has no sequence.json")):
        result = cubesplat("synpano", "check", folder)
        assert (result.exit_code, message in result.stderr) == (1, True)
