"""Sequences, footage and trajectories that other people made. See the `reference_data` fixture."""

import json

import numpy as np
import pytest


@pytest.fixture
def score(cubesplat, reference_data, tmp_path):
    def call(name, *options):
        cubesplat("run", reference_data / name, "--out", tmp_path, "--hold-out", 5, *options)
        return json.loads(cubesplat("eval", tmp_path, reference_data / name, "--json").stdout)

    return call


@pytest.mark.parametrize(
    ("name", "method", "limit"),
    [("classroom-roam", "cube-splat-plus", 0.00086), ("atrium-spiral", "cube-splat", 0.008)],
)
def test_rendered_sequences(score, name, method, limit):
    metrics = score(f"sequences/{name}", "--method", method)
    assert (metrics["status"], metrics["coverage"]) == ("ok", 1)
    assert metrics["ate_rmse"] < limit
    assert metrics["trajectory"]["rotation_rmse_degrees"] < 0.2
    assert metrics["psnr"] > 30


def test_a_pal_lens(score, reference_data):
    lens = reference_data / "samples/pal/mindvision.yaml"
    metrics = score("sequences/classroom-pal", "--calibration", lens, "--face-size", 256, "--stop", 40)
    assert (metrics["status"], metrics["coverage"]) == ("ok", 1)
    assert metrics["ate_rmse"] < 0.01
    assert metrics["trajectory"]["rotation_rmse_degrees"] < 0.2


@pytest.fixture
def from_colmap(cubesplat, reference_data, tmp_path):
    """The run's ATE against COLMAP's poses, as a share of the path."""

    def call(name):
        colmap = reference_data / f"{name}-colmap.txt"
        error = json.loads(cubesplat("eval", tmp_path / "trajectory.txt", colmap, "--json").stdout)
        return error["ate_rmse"] / np.linalg.norm(np.diff(np.loadtxt(colmap)[:, 1:4], axis=0), axis=1).sum()

    return call


def test_drone_footage_agrees_with_colmap(score, from_colmap):
    metrics = score("samples/real/drone-towers", "--method", "cube-splat")
    assert (metrics["status"], metrics["coverage"], metrics["psnr"] > 25) == ("ok", 1, True)
    assert from_colmap("samples/real/drone-towers") < 0.0015


def test_the_drone_itself_is_found_and_the_scores_say_so(score, from_colmap):
    metrics = score("samples/real/drone-towers")
    assert (metrics["status"], metrics["coverage"], metrics["images"]["ring"]["psnr"] > 25) == ("ok", 1, True)
    assert any("mount" in note for note in metrics["notes"])
    assert from_colmap("samples/real/drone-towers") < 0.0015


def test_stills_a_step_apart_all_get_poses(score, from_colmap):
    assert score("samples/real/flat-stills", "--face-size", 256)["coverage"] == 1
    assert from_colmap("samples/real/flat-stills") < 0.0015


def test_a_passing_car_is_not_taken_for_parallax(score):
    metrics = score("samples/real/still-camera")
    assert (metrics["status"], "never moves" in metrics["reason"]) == ("failed", True)


def test_ate_equals_evos_command_line(cubesplat, reference_data):
    folder = reference_data / "samples/trajectories"
    pair = folder / "freiburg1_xyz-ORB_kf_mono.txt", folder / "freiburg1_xyz-groundtruth.txt"
    assert json.loads(cubesplat("eval", *pair, "--json").stdout)["ate_rmse"] == pytest.approx(0.009755, abs=5e-7)
