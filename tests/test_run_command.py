import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from cubesplat.cameras.camera import RIG_FROM_PAL
from cubesplat.cameras.scaramuzza import PALVIO, write_calibration
from cubesplat.depth.stereo import Stereo
from cubesplat.files import sole_writer
from cubesplat.geometry import exp
from cubesplat.sequences.sequence import open_sequence
from cubesplat.sequences.trajectory import Trajectory, read_trajectory, write_trajectory
from cubesplat.splatting.cpu.backend import CpuRasterizer
from cubesplat.splatting.ply import read_map
from eval.trajectory_error import compare
from tests import room


@pytest.fixture
def run_on(cubesplat, tmp_path):
    """Run on a folder, or on a list of images; returns the command's result and `run.json`."""

    def call(source, *options):
        source = room.write_images(tmp_path / "frames", source) if isinstance(source, list) else source
        result = cubesplat("run", source, "--out", tmp_path / "run", "--device", "cpu", *options)
        record = tmp_path / "run/run.json"
        return result, json.loads(record.read_text()) if record.exists() else None

    return call


def ate(run_folder, poses):
    return compare(
        read_trajectory(run_folder / "trajectory.txt"), Trajectory(np.arange(len(poses), dtype=float), poses)
    ).error


def test_the_run_folder(finished_run, sequence):
    record = json.loads((finished_run / "run.json").read_text())
    assert (record["format_version"], record["status"], record["frames"], record["lost"]) == (1, "ok", 25, [])
    assert record["keyframes"][0] == 0
    assert not {4, 9, 14, 19, 24} & set(record["keyframes"])
    assert record["fps"] == pytest.approx(25 / record["seconds"])
    assert sum(record["stage_seconds"].values()) <= record["seconds"]
    assert record["config"]["face_size"] == 128
    assert len(read_map(finished_run / "map.ply").gaussians) == record["gaussians"]
    assert tuple(read_trajectory(finished_run / "trajectory.txt").timestamps) == open_sequence(sequence).timestamps


def test_a_bare_folder_with_no_ground_truth_gives_the_same_bits(run_on, finished_run, sequence, tmp_path):
    run_on(shutil.copytree(sequence / "rgb", tmp_path / "bare"), "--hold-out", 5)
    assert (tmp_path / "run/map.ply").read_bytes() == (finished_run / "map.ply").read_bytes()
    bare, listed = (np.loadtxt(folder / "trajectory.txt") for folder in (tmp_path / "run", finished_run))
    assert np.array_equal(bare, np.column_stack([np.arange(25), listed[:, 1:]]))


@pytest.mark.parametrize(("hold_out", "leaks"), [(3, False), (0, True)])
def test_held_out_frames_feed_neither_stereo_nor_the_map(run_on, tmp_path, monkeypatch, hold_out, leaks):
    images, used, stereo, step = room.panoramas(room.path(12)), set(), Stereo.__call__, CpuRasterizer.step
    fitted_to_magenta = []
    for image in images[2::3]:
        image[100:150, 230:280] = 255, 0, 255

    def watched(self, keyframe, others, *args):
        used.update(frame.index for frame in (keyframe, *others) if frame.faces.shape[1] == 128)
        return stereo(self, keyframe, others, *args)

    def watched_step(self, pose, target, *args):
        fitted_to_magenta.append((target == (255, 0, 255)).all(axis=-1).any())
        return step(self, pose, target, *args)

    monkeypatch.setattr(CpuRasterizer, "step", watched_step)
    monkeypatch.setattr(Stereo, "__call__", watched)
    assert run_on(images, "--hold-out", hold_out, "--set", "keyframe_parallax=0.001")[1]["lost"] == []
    assert any(index % 3 == 2 for index in used) == leaks
    assert any(fitted_to_magenta) == leaks


def test_the_adam_tracker(run_on, tmp_path):
    _, record = run_on(room.panoramas(room.path(14)), "--set", "tracker=adam")
    assert (record["status"], record["config"]["tracker"]) == ("ok", "adam")
    assert record["counts"]["tracking_renders"] > 10 * record["counts"]["tracker_calls"] > 0
    assert ate(tmp_path / "run", room.path(14)).ate_rmse < 0.003


def test_a_camera_that_waits_and_turns_before_it_travels(run_on, tmp_path):
    turning = [exp(np.array([0, 0, 0, 0.1, 1, 0]) * angle) for angle in np.linspace(-1.2, 0, 20)]
    poses = np.array(turning[:1] * 5 + turning + list(room.path(15)))
    _, record = run_on(room.panoramas(poses))
    assert (record["status"], record["lost"]) == ("ok", [])
    assert ate(tmp_path / "run", poses).ate_rmse < 0.002


def test_blank_frames_on_the_way_are_lost_and_have_no_row(run_on, tmp_path):
    images = room.panoramas(room.path(30))
    images[0], images[17], images[18] = (images[0] * 0,) * 3
    result, record = run_on(images)
    assert (result.exit_code, record["lost"]) == (0, [0, 17, 18])
    error = ate(tmp_path / "run", room.path(30))
    assert (error.matched_poses, error.ate_rmse < 0.002) == (27, True)


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (list, "holds no rgb.txt and no PNG"),
        (lambda: [np.zeros((128, 256, 3), np.uint8)] * 8, "not blank"),
        (lambda: room.panoramas(room.path(1)) * 8, "never moves"),
        (lambda: room.panoramas(room.path(1)), "never moves"),
    ],
)
def test_hopeless_input_ends_with_one_line(run_on, images, message):
    result, record = run_on(images())
    assert result.exit_code == 1
    assert message in result.stderr.splitlines()[-1]
    assert record is None or record["status"] == "failed"


def test_an_unreadable_frame_keeps_the_work_so_far(run_on, sequence, tmp_path):
    broken = shutil.copytree(sequence, tmp_path / "broken") / "rgb/12.png"
    broken.write_bytes(broken.read_bytes()[:3000])
    result, record = run_on(tmp_path / "broken")
    assert (result.exit_code, record["status"]) == (1, "partial")
    assert "12.png" in result.stderr.splitlines()[-1]
    assert len(read_trajectory(tmp_path / "run/trajectory.txt")) == 12
    assert len(read_map(tmp_path / "run/map.ply").gaussians) > 1000


def test_a_cut_to_another_place_is_flagged_as_lost(run_on):
    images = room.panoramas(room.path(14), 256)
    images[11:] = [np.roll(image[::-1, :, ::-1], 100, axis=1) for image in images[11:]]
    result, record = run_on(images)
    assert (result.exit_code, record["status"], record["lost"]) == (1, "failed", [11, 12, 13])


def test_eval_reopens_the_selection_and_the_lens_and_poses_are_the_lenss(run_on, cubesplat, tmp_path):
    lens, source = PALVIO.resized(400), tmp_path / "pal"
    poses = room.path(24) @ RIG_FROM_PAL
    room.write_images(source, [room.colours(lens.rays(), pose) * lens.mask()[..., None] for pose in poses])
    write_trajectory(source / "groundtruth.txt", Trajectory(np.arange(24.0), poses))
    write_calibration(tmp_path / "lens.txt", lens)
    options = "--calibration", tmp_path / "lens.txt", "--field", 40, 120, "--start", 2, "--stride", 2, "--face-size", 64
    assert run_on(source, *options, "--hold-out", 5)[1]["frames"] == 11
    metrics = json.loads(cubesplat("eval", tmp_path / "run", source, "--json").stdout)
    assert metrics["ate_rmse"] < 0.005 and metrics["trajectory"]["rotation_rmse_degrees"] < 2 and metrics["psnr"] > 22


def test_a_run_is_reused_and_replaced_only_on_request(run_on, finished_run, sequence, tmp_path):
    out = shutil.copytree(finished_run, tmp_path / "run")
    (out / "notes.txt").write_text("mine")
    before = json.loads((out / "run.json").read_text())
    assert run_on(sequence, "--hold-out", 5)[1] == before
    result, record = run_on(sequence, "--hold-out", 5, "--set", "seed=1")
    assert ("--overwrite" in result.stderr, record) == (True, before)
    with sole_writer(out):
        assert "another process" in run_on(sequence, "--overwrite")[0].stderr
    assert run_on(sequence, "--hold-out", 5, "--set", "seed=1", "--overwrite")[1]["config"]["seed"] == 1
    assert (out / "map.ply").read_bytes() != (finished_run / "map.ply").read_bytes()
    assert (out / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "traker=adam"], "unknown setting 'traker'"),
        (["--set", "tracker"], "key=value"),
        (["--face-size", "100"], "multiple of 16"),
        (["--depth", "lidar"], "stereo"),
        (["--depth", "ground-truth"], "has no true depth"),
        (["--depth", "depth-anywhere", "--depth-weights", "lost.pth"], "no file lost.pth"),
        (["--hold-out", "1"], "2 or more"),
        (["--method", "orb"], "unknown method 'orb'"),
    ],
)
def test_bad_options_are_named_before_anything_is_written(run_on, sequence, tmp_path, options, message):
    result, _ = run_on(sequence, *options)
    assert result.exit_code != 0
    assert message in result.stderr
    assert not (tmp_path / "run").exists()


def test_help_imports_nothing_heavy():
    check = "import cli, sys; sys.exit(bool({'numpy', 'numba', 'torch', 'rich', 'bpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-P", "-c", check]).returncode == 0


@pytest.mark.parametrize(
    ("method", "tracker"), [("cube-splat", "gauss-newton"), ("cube-splat", "adam"), ("cube-splat-plus", "gauss-newton")]
)
def test_a_whole_run_on_cuda(gpu, cubesplat, sequence, tmp_path, method, tracker):
    options = "--method", method, "--hold-out", 5, "--device", "cuda", "--set", f"tracker={tracker}"
    cubesplat("run", sequence, "--out", tmp_path, *options)
    metrics = json.loads(cubesplat("eval", tmp_path, sequence, "--json").stdout)
    stages = json.loads((tmp_path / "run.json").read_text())["stage_seconds"]
    print(f"\n{method}, {tracker}: {metrics['fps']:.1f} FPS;", ", ".join(f"{k} {v:.2f} s" for k, v in stages.items()))
    assert (metrics["status"], metrics["ate_rmse"] < 0.002, metrics["psnr"] > 30) == ("ok", True, True)
