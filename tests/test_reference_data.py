"""Sequences, footage and trajectories that other people made. See the `reference_data` fixture."""

import json

import numpy as np
import pytest


@pytest.fixture
def score(cubesplat, reference_data, tmp_path):
    def call(name):
        cubesplat("run", reference_data / name, "--out", tmp_path, "--hold-out", 5)
        return json.loads(cubesplat("eval", tmp_path, reference_data / name, "--json").stdout)

    return call


@pytest.mark.parametrize(("name", "limit"), [("classroom-roam", 0.004), ("atrium-spiral", 0.008)])
def test_rendered_sequences(score, name, limit):
    metrics = score(f"sequences/{name}")
    assert (metrics["status"], metrics["coverage"]) == ("ok", 1)
    assert metrics["ate_rmse"] < limit
    assert metrics["trajectory"]["rotation_rmse_degrees"] < 0.2
    assert metrics["psnr"] > 30


def test_drone_footage_agrees_with_colmap(score, cubesplat, reference_data, tmp_path):
    metrics = score("samples/real/drone-towers")
    assert (metrics["status"], metrics["coverage"], metrics["psnr"] > 25) == ("ok", 1, True)
    colmap = reference_data / "samples/real/drone-towers-colmap.txt"
    error = json.loads(cubesplat("eval", tmp_path / "trajectory.txt", colmap, "--json").stdout)
    assert error["ate_rmse"] < 0.0015 * np.linalg.norm(np.diff(np.loadtxt(colmap)[:, 1:4], axis=0), axis=1).sum()


def test_a_passing_car_is_not_taken_for_parallax(score):
    metrics = score("samples/real/still-camera")
    assert (metrics["status"], "never moves" in metrics["reason"]) == ("failed", True)


def test_ate_equals_evos_command_line(cubesplat, reference_data):
    folder = reference_data / "samples/trajectories"
    pair = folder / "freiburg1_xyz-ORB_kf_mono.txt", folder / "freiburg1_xyz-groundtruth.txt"
    assert json.loads(cubesplat("eval", *pair, "--json").stdout)["ate_rmse"] == pytest.approx(0.009755, abs=5e-7)
