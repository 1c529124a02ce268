import hashlib
import os

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from cubesplat.errors import CubeSplatError
from cubesplat.files import sha256
from cubesplat.geometry import exp, rigid
from cubesplat.sequences import scans
from cubesplat.sequences.images import read_image
from cubesplat.sequences.sequence import open_sequence
from cubesplat.sequences.trajectory import Trajectory, read_trajectory, write_trajectory
from cubesplat.sequences.truth import open_truth

POSES = "# timestamp tx ty tz qx qy qz qw\n0.5 1.25 -2 3 0 0 0.6 0.8\n1.5 4 5 6.5 0 0 0 1\n"
FRAMES = "# timestamp filename\n0.5 rgb/1.png\n1.5 rgb/2.png\n"
HABITS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "commas": lambda text: text[2:].replace(" ", ","),
    "tabs and blank rows": lambda text: text.replace(" ", "\t").replace("\n", "\t\n\n"),
    "decimal commas": lambda text: text.replace(" ", ";").replace(".png", "@").replace(".", ",").replace("@", ".png"),
    "title": lambda text: "Exported from the lab\n\n" + text[2:].upper().replace("RGB/", "rgb\\").replace("PNG", "png"),
    "quotes": lambda text: "\n".join(",".join(f'"{f}"' for f in line.split()) for line in text[2:].splitlines()),
    "reversed": lambda text: "\n".join(reversed(text.splitlines())),
}


def save(path, width=128, height=64, mode="RGB", level=0):
    path.parent.mkdir(exist_ok=True)
    Image.new(mode, (width, height), level).save(path)


@pytest.mark.parametrize("habit", HABITS.values(), ids=HABITS)
def test_text_files_as_people_save_them(tmp_path, habit):
    (tmp_path / "poses.txt").write_bytes(habit(POSES).encode())
    trajectory = read_trajectory(tmp_path / "poses.txt")
    assert trajectory.timestamps.tolist() == [0.5, 1.5]
    assert trajectory.world_from_camera[:, :3, 3].tolist() == [[1.25, -2, 3], [4, 5, 6.5]]
    np.testing.assert_allclose(trajectory.world_from_camera[0, :3, 0], [0.28, 0.96, 0])

    paths = (tmp_path / "rgb/1.png", tmp_path / "rgb/2.png")
    for path in paths:
        save(path)
    (tmp_path / "RGB.TXT").write_bytes(habit(FRAMES).encode())
    sequence = open_sequence(tmp_path)
    assert (sequence.timestamps, sequence.paths) == ((0.5, 1.5), paths)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (POSES.replace("1.25", "nan"), "line 2: 'nan' is not a finite number"),
        (POSES.replace("0.5", "#REF!"), "line 2: '#REF!' is not a number"),
        (POSES.replace("0.5", "n/a"), "line 2: 'n/a' is not a number"),
        (POSES.replace(" 6.5", ""), "line 3: found 7 values"),
        (POSES.replace("0.8", "8"), "no unit quaternion"),
        (POSES.replace("qx qy qz qw", "qw qx qy qz"), "another order"),
    ],
)
def test_broken_poses_are_named(tmp_path, text, message):
    (tmp_path / "poses.txt").write_text(text)
    with pytest.raises(CubeSplatError, match=message):
        read_trajectory(tmp_path / "poses.txt")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 a.png\n1.0 a.png", "line 2: the timestamp 1.0 is repeated"),
        ("1 b.png", "no file 'b.png'"),
        ("", "no frames"),
    ],
)
def test_broken_frame_lists_are_named(tmp_path, text, message):
    save(tmp_path / "a.png")
    (tmp_path / "rgb.txt").write_text(text)
    with pytest.raises(CubeSplatError, match=message):
        open_sequence(tmp_path)


@pytest.mark.parametrize(
    "names", [["2.png", "10.JPG"], ["shot.9.png", "Shot.10.png"], ["7.25.png", "7.5.png"], ["a-2.tif", "a-10.webp"]]
)
def test_loose_images_sort_as_numbers(tmp_path, names):
    for name in [*names, "._2.png"]:
        save(tmp_path / name)
    sequence = open_sequence(tmp_path)
    assert [path.name for path in sequence.paths] == names
    assert sequence.timestamps == (0, 1)


@pytest.mark.parametrize(("mode", "level"), [("L", 200), ("I;16", 200 * 257), ("RGBA", (200, 200, 200, 255))])
def test_grey_deep_and_alpha_images_become_rgb(tmp_path, mode, level):
    save(tmp_path / "a.png", mode=mode, level=level)
    assert np.array_equal(read_image(tmp_path / "a.png"), np.full((64, 128, 3), 200))


@pytest.mark.parametrize(("size", "message"), [((12400, 6200), "resize"), ((64, 32), "resize")])
def test_wrong_sizes_are_refused_from_the_header(tmp_path, size, message):
    save(tmp_path / "a.png", *size, mode="1")
    (tmp_path / "a.png").write_bytes((tmp_path / "a.png").read_bytes()[:50])
    with pytest.raises(CubeSplatError, match=message):
        read_image(tmp_path / "a.png")


def test_mixed_frame_sizes_are_named(tmp_path):
    save(tmp_path / "1.png")
    save(tmp_path / "2.png", 256, 128)
    with pytest.raises(CubeSplatError, match="256×128, but the first frame is 128×64"):
        open_sequence(tmp_path).read(1)


def test_written_quaternions_never_flip(tmp_path):
    poses = np.array([exp(np.array([1, 2, 3, 0.1, 1, 0]) * step / 4) for step in range(60)])
    write_trajectory(tmp_path / "t.txt", Trajectory(np.arange(60) / 30, poses))
    assert np.abs(np.diff(np.loadtxt(tmp_path / "t.txt")[:, 4:], axis=0)).max() < 0.2
    np.testing.assert_allclose(read_trajectory(tmp_path / "t.txt").world_from_camera, poses, atol=1e-8)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_a_truncated_frame_is_named(tmp_path, suffix):
    path = tmp_path / f"1{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 128, 3), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(CubeSplatError, match=f"cannot read .*1{suffix}"):
        read_image(path)


@pytest.mark.parametrize("options", [{"start": -1}, {"start": 1}, {"stride": 0}, {"stop": 0}])
def test_empty_selections_are_refused(tmp_path, options):
    save(tmp_path / "1.png")
    with pytest.raises(CubeSplatError, match="--start"):
        open_sequence(tmp_path, **options)


def test_a_plain_sequences_hash_is_of_its_times_and_files_alone(tmp_path):
    save(tmp_path / "1.png")
    expected = hashlib.sha256(f"0.000000000 {sha256(tmp_path / '1.png')}\n".encode()).hexdigest()
    assert (open_sequence(tmp_path).content_hash, open_sequence(tmp_path).options) == (expected, {})


def test_large_files_are_scanned_once_until_they_change(tmp_path, monkeypatch):
    monkeypatch.setattr(scans, "WORTH_KEEPING", 0)
    monkeypatch.setattr(scans, "user_cache_path", lambda name: tmp_path)
    file, counts = tmp_path / "large", iter(range(9))
    file.touch()
    assert [scans.remembered([file], lambda: next(counts)) for _ in range(2)] == [0, 0]
    os.utime(file, (1, 1))
    assert scans.remembered([file], lambda: next(counts)) == 1


def test_ranges_and_clean_frames_follow_the_selection(tmp_path):
    for index in range(3):
        save(tmp_path / f"rgb/{index}.png")
        save(tmp_path / f"clean/{index}.png", level=(index,) * 3)
        save(tmp_path / f"depth/{index}.tiff", mode="F", level=index + 0.5)
    truth = open_truth(open_sequence(tmp_path, start=1))
    assert (truth.ranges(1) == 2.5).all() and (truth.clean(1) == 2).all()
    assert (truth.trajectory, truth.cloud, truth.indoor, truth.dataset) == (None,) * 4


EUROC = "#timestamp [ns],p_RS_R_x [m],p_RS_R_y [m],p_RS_R_z [m],q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z []\n"


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("0.28 -0.96 0 1.25 0.96 0.28 0 -2 0 0 1 3", 0),
        ("2500000000,1.25,-2,3,0.8,0,0,0.6" + ",0.5" * 9, 2.5),
        (EUROC + "2500000000,1.25,-2,3,0.8,0,0,0.6", 2.5),
        ("7 0007.png 1.25 -2 3 0.8 0.6 0 0", 7),
        ("7 Frame_00007_FinalColor.png 1.25 -2 -3 0.8 0.6 0 0", 7),
    ],
    ids=["KITTI", "EuRoC state", "EuRoC Vicon", "SynPano", "360VO"],
)
def test_every_form_of_trajectory_gives_the_same_pose(tmp_path, text, time):
    (tmp_path / "poses").write_text(text)
    trajectory = read_trajectory(tmp_path / "poses")
    expected = [[0.28, -0.96, 0, 1.25], [0.96, 0.28, 0, -2], [0, 0, 1, 3], [0, 0, 0, 1]]
    np.testing.assert_allclose(trajectory.world_from_camera, [expected], atol=1e-12)
    assert trajectory.timestamps.tolist() == [time]


def test_poses_are_interpolated_but_not_across_gaps_or_past_the_ends():
    def poses(times):
        return rigid(Rotation.from_rotvec(np.outer(times, [3, 1, 2])).as_matrix(), np.outer(times, [1, 2, 3]))

    known = np.r_[0:50, 49, 60:100, 200] / 100
    served = Trajectory(known, poses(known)).at(np.array([-0.1, 0, 0.013, 0.49, 0.55, 0.6, 0.987, 1.5, 2, 2.1]))
    assert served.timestamps.tolist() == [0, 0.013, 0.49, 0.6, 0.987, 2]
    np.testing.assert_allclose(served.world_from_camera, poses(served.timestamps), atol=1e-12)
