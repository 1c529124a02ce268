import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from baselines import find_method
from baselines.outside.definition import Definition
from baselines.outside.staging import stage
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.rig import Rig
from cubesplat.cameras.scaramuzza import PALVIO, write_calibration
from cubesplat.errors import CubeSplatError
from cubesplat.geometry import exp, invert
from cubesplat.runs.runner import Job, run
from cubesplat.sequences.sequence import open_sequence
from cubesplat.sequences.trajectory import Trajectory, read_trajectory, write_trajectory
from cubesplat.splatting.gaussians import Gaussians
from cubesplat.splatting.ply import SplatMap, read_map, write_map
from eval.trajectory_error import compare
from tests import room

DOCS = Path(__file__).parents[1] / "docs"
POSES = room.path(10)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return open_sequence(room.write_sequence(tmp_path_factory.mktemp("secret") / "room", len(POSES), 256))


@pytest.fixture(scope="module")
def pal(tmp_path_factory):
    """A PAL's frames, with the poses of its lens."""
    folder, lens = tmp_path_factory.mktemp("pal"), PALVIO.resized(400)
    write_calibration(folder / "lens.txt", lens)
    poses = room.path(24)[::4] @ invert(Rig.of(("up",), 64).face_from_camera[0])
    room.write_images(folder / "rgb", [room.colours(lens.rays(), pose) * lens.mask()[..., None] for pose in poses])
    return open_sequence(folder / "rgb", folder / "lens.txt", field=(40, 120)), poses


@pytest.fixture
def define(tmp_path):
    def write(*command, more=""):
        (tmp_path / "mine.toml").write_text(f"command = {json.dumps(command)}\n{more}", encoding="utf-8")
        return find_method(tmp_path / "mine.toml")

    return write


@pytest.fixture
def replay(define, small, tmp_path):
    """Run a command that gives back whatever the test has put in `tmp_path/canned`."""
    (tmp_path / "canned").mkdir()
    return lambda more="": run(
        Job(small, define("cp", "-r", "canned/.", "{output}", more=more), {}, 5), tmp_path / "run", overwrite=True
    )


def test_the_worked_example(cubesplat, sequence, tmp_path):
    result = cubesplat("run", sequence, "--out", tmp_path, "--hold-out", 5, "--method", DOCS / "examples/odometry.toml")
    record = json.loads((tmp_path / "run.json").read_text())
    assert (result.exit_code, record["lost"], record["faces"]) == (0, [], ["front"])
    assert "held-out frames" in record["unverified"][0]
    metrics = json.loads(cubesplat("eval", tmp_path, sequence, "--json").stdout)
    assert metrics["ate_rmse"] < 0.01 and metrics["psnr"] > 14


def test_the_files_on_the_page_are_valid(tmp_path):
    blocks = [block.partition("```")[0] for block in (DOCS / "your-method.md").read_text().split("```toml\n")[1:]]
    assert blocks[0] == (DOCS / "examples/odometry.toml").read_text()
    for block in blocks[1:]:
        (tmp_path / "theirs.toml").write_text(block)
        assert "(original)" in find_method(tmp_path / "theirs.toml").label


def test_colmap_on_panoramas(tmp_path):
    poses = room.path(20)[::4]
    sequence = open_sequence(room.write_images(tmp_path / "frames", room.panoramas(poses, 384)))
    record = run(Job(sequence, find_method("colmap"), {}), tmp_path / "run")
    assert (record.status, record.lost, record.faces, (tmp_path / "run/map.ply").exists()) == ("ok", [], [], False)
    error = compare(read_trajectory(tmp_path / "run/trajectory.txt"), Trajectory(np.arange(5.0), poses)).error
    assert error.ate_rmse < 0.003 and error.rotation_rmse_degrees < 1


def test_colmap_on_a_pal_gives_the_poses_of_the_lens(pal, tmp_path):
    assert run(Job(pal[0], find_method("colmap"), {}), tmp_path).lost == []
    error = compare(read_trajectory(tmp_path / "trajectory.txt"), Trajectory(np.arange(6.0), pal[1])).error
    assert error.ate_rmse < 0.005 and error.rotation_rmse_degrees < 1


@pytest.mark.parametrize("kind", ["pinhole", "equirect"])
def test_the_staged_pictures_agree_with_their_camera(pal, tmp_path, kind):
    stage(tmp_path, Definition(name="a", command=["a"], input=kind), pal[0], [4], 96, lambda *_: None)
    camera = json.loads((tmp_path / "camera.json").read_text())
    if kind == "pinhole":
        x, y = np.meshgrid((np.arange(96) - camera["cx"]) / camera["fx"], (np.arange(96) - camera["cy"]) / camera["fy"])
        rays, pixel = np.dstack([x, y, np.ones_like(x)]), 1 / camera["fx"]
    else:
        rays, pixel = Equirect(camera["width"], camera["height"]).rays(), 2 * np.pi / camera["width"]
    valid, image = (np.asarray(Image.open(tmp_path / name)) for name in ("mask.png", "rgb/000001.png"))

    def error(turn):
        expected = room.colours(rays, room.path(5)[4] @ exp(np.array([0, 0, 0, *turn])))
        return np.abs(image - expected.astype(float))[valid > 0].mean()

    assert 0.3 < (valid > 0).mean() < 0.9
    assert all(error((0, 0, 0)) < error(turn) for turn in 0.4 * pixel * np.vstack([np.eye(3)[:2], -np.eye(3)[:2]]))


def test_a_command_is_given_frames_and_nothing_that_leads_to_ground_truth(define, small, tmp_path, monkeypatch):
    monkeypatch.setenv("PWD", str(small.source))
    script = 'cp -a "$1" seen; env > seen/env; printf "%s\\n" "$@" > seen/arguments'
    more = 'dummy_truth = true\nframe_rate = 10\nenvironment.N = "{n}"\nsettings.n = 3\nfiles."a/b" = "{width} {{n}}"'
    method = define("sh", "-c", script, "sh", "{input}", "$HOME; é *", "{seed}", more=more)
    record = run(Job(small, method, {"n": "7", "seed": 2}, hold_out=5), tmp_path / "run")
    assert (record.status, "wrote no trajectory.txt" in record.reason) == ("failed", True)

    seen = tmp_path / "seen"
    given, *arguments = (seen / "arguments").read_text().splitlines()
    assert (arguments, Path(given).exists(), (seen / "a/b").read_text()) == (["$HOME; é *", "2"], False, "256 {n}")
    assert "N=7" in (seen / "env").read_text().splitlines()
    assert (seen / "held_out.txt").read_text() == "4\n9\n"
    assert (seen / "rgb.txt").read_text().splitlines()[4] == "0.100000000 rgb/000001.png"
    assert np.array_equal(Image.open(seen / "rgb/000003.png"), small.read(3))
    assert not any(path.is_symlink() or (path.is_file() and b"secret" in path.read_bytes()) for path in seen.rglob("*"))
    dummy = read_trajectory(seen / "groundtruth.txt")
    assert compare(dummy, Trajectory(dummy.timestamps, POSES)).error.ate_rmse > 0.7 * POSES[:, 0, 3].std()


def write_monogs(folder, ids, poses):
    (folder / "plot").mkdir(parents=True)
    (folder / "plot/trj_final.json").write_text(json.dumps({"trj_id": ids, "trj_est": poses.tolist()}))


def test_monogs_output_is_marked_as_keyframes_alone(replay, small, tmp_path):
    ids, canned = [0, 2, 4, 8], tmp_path / "canned"
    write_monogs(canned / "run-9", [0], POSES[:1])
    write_monogs(canned / "run-10", ids, POSES[ids])
    rows = Gaussians.create(np.eye(3), np.ones((3, 3)), np.eye(4)[:3], 0.5, np.full((3, 3), -0.2)).rows
    rows[1, 0] = np.nan
    write_map(canned / "cloud.ply", SplatMap(Gaussians(rows)))
    record = replay('trajectory = "*/plot/trj_final.json"\nmap = "{output}/cloud.ply"')
    assert (record.status, record.keyframes_only, record.keyframes, record.tracked) == ("ok", True, ids, ids)
    assert record.unverified == ["it made keyframes of 1 of the 2 held-out frames"]
    written = read_trajectory(tmp_path / "run/trajectory.txt")
    assert np.allclose(written.timestamps, np.array(small.timestamps)[ids], rtol=0, atol=1e-9)
    assert np.allclose(written.world_from_camera, POSES[ids], atol=1e-8)
    assert np.allclose(read_map(tmp_path / "run/map.ply").gaussians.colours, np.zeros((2, 3)), atol=1e-6)


@pytest.mark.parametrize(
    ("ids", "poses", "message"),
    [
        ([0, 1, 2], POSES[:3], "span only 3 of 10"),
        ([0, 5, 10], POSES[:3], "the id 10"),
        ([0, 5, 9], POSES[:2], "a 4×4 pose for each id"),
        ([0, 5, 9], POSES[:3] * np.nan, "frame 0: the pose is not finite"),
        ([], POSES[:0], "found no poses"),
    ],
)
def test_bad_monogs_output_fails_with_its_reason(replay, tmp_path, ids, poses, message):
    write_monogs(tmp_path / "canned", ids, poses)
    record = replay('trajectory = "plot/trj_final.json"')
    assert (record.status, message in record.reason) == ("failed", True)


@pytest.mark.parametrize(
    ("count", "shift", "reason"), [(9, 0.001, None), (8, 0, "only 8 of 10 frames"), (10, -100, "no frame's time")]
)
def test_tum_rows_are_matched_to_frames(replay, small, tmp_path, count, shift, reason):
    times = np.array(small.timestamps[:count]) + shift
    write_trajectory(tmp_path / "canned/trajectory.txt", Trajectory(times, POSES[:count]))
    record = replay()
    assert (record.status, record.lost) == ("ok", [9]) if reason is None else reason in record.reason


def test_memory_is_the_commands_own(define, small, tmp_path):
    def peak(megabytes):
        method = define("{python}", "-S", "-c", f"b'x' * ({megabytes} << 20)")
        return run(Job(small, method, {}), tmp_path / "run", overwrite=True).peak_memory_bytes >> 20

    assert peak(0) < 60 and 120 < peak(120) < 180


def still_running(pids):
    return [pid for pid in map(int, pids.read_text().split()) if psutil.pid_exists(pid)]


# One helper stays in the command's process group, and one leaves it as a daemon does.
HELPERS = "sleep 600 & a=$!; setsid sleep 600 & echo $$ $a $! > pids.new; mv pids.new pids; "


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("echo 'out of memory' >&2; exit 3", "status 3 (out of memory)"),
        ("kill -SEGV $$", "Segmentation fault"),
        ("wait", "stopped after 1 s"),
    ],
)
def test_a_command_that_dies_or_hangs_fails_and_leaves_no_process(define, small, tmp_path, ending, message):
    method = define("sh", "-c", HELPERS + ending, more="timeout = 1" if ending == "wait" else "")
    record = run(Job(small, method, {}), tmp_path / "run")
    assert (record.status, message in record.reason, still_running(tmp_path / "pids")) == ("failed", True, [])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_command_and_its_files_go_when_we_are_killed(define, small, tmp_path, number):
    method, scratch = define("sh", "-c", HELPERS + "wait"), tmp_path / "scratch"
    scratch.mkdir()
    command = [sys.executable, "-P", "-c", "import cli; cli.main()", "run", small.source, "--method", method.address]
    with subprocess.Popen([*command, "--out", tmp_path / "run"], env=os.environ | {"TMPDIR": str(scratch)}) as ours:
        while ours.poll() is None and not (tmp_path / "pids").exists():
            time.sleep(0.02)
        [guard] = psutil.Process(ours.pid).children()
        ours.send_signal(number)
    for _ in range(3000):
        if not guard.is_running() or not any(scratch.iterdir()):
            break
        time.sleep(0.02)
    assert (ours.returncode != 0, still_running(tmp_path / "pids"), list(scratch.iterdir())) == (True, [], [])


def test_a_run_is_stale_when_its_script_changes_but_not_when_it_moves(small, tmp_path):
    def work(folder):
        return Job(small, find_method(folder / "odometry.toml"), {}).work()

    copy = shutil.copytree(DOCS / "examples", tmp_path / "copy")
    assert work(copy) == work(DOCS / "examples")
    (copy / "odometry.py").write_text("pass")
    assert work(copy) != work(DOCS / "examples")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('command = "slam {input}"', "list of arguments"),
        ('comand = ["slam"]', "unknown key 'comand'"),
        ('command = ["slam", "{groundtruth}"]', "{groundtruth} is none of input"),
        ('command = ["slam", "{fx}"]', "{fx} is none of"),
        ('command = ["slam"]\nmap = "../map.ply"', "bad map: it must be a relative path"),
        ('command = ["slam"]\nname = "colmap"', "built-in"),
        ('command = ["slam"]\nname = "../up"', "name must be"),
        ('command = ["slam"]\nsettings.seed = 1', "'seed' has a name that is taken"),
        ("command = [“slam”]", "not valid TOML"),
        ('command = ["./no-such-program"]', "cannot start"),
    ],
)
def test_a_bad_file_is_explained(small, tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    with pytest.raises(CubeSplatError) as error:
        run(Job(small, find_method(tmp_path / "mine.toml"), {}), tmp_path / "run")
    assert message in str(error.value)
