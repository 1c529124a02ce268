import csv
import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from torchmetrics.functional.image import structural_similarity_index_measure

from cubesplat.errors import CubeSplatError
from cubesplat.geometry import exp, rigid
from cubesplat.sequences.trajectory import Trajectory
from cubesplat.splatting.gaussians import Gaussians
from cubesplat.splatting.ply import read_ply, write_ply
from eval.image_quality import psnr, ssim
from eval.trajectory_error import compare
from tests import room


def along(positions):
    return Trajectory(np.arange(len(positions)) / 30, rigid(np.tile(np.eye(3), (len(positions), 1, 1)), positions))


def test_alignment_removes_a_similarity_and_leaves_its_inputs_alone():
    reference = Trajectory(np.arange(40) / 30, room.path(40))
    moved = exp(np.array([1, 2, 3, 0.5, -1, 2])) @ reference.world_from_camera
    moved[:, :3, 3] *= 4
    estimate = Trajectory(reference.timestamps, moved.copy())
    error = compare(estimate, reference).error
    assert (error.ate_rmse, error.rpe_rmse, error.scale) == pytest.approx((0, 0, 0.25), abs=1e-9)
    assert error.rotation_rmse_degrees < 1e-5
    assert np.array_equal(estimate.world_from_camera, moved)


def test_straight_still_and_short_paths_get_a_stated_result():
    line, still = np.outer(np.arange(4.0), [1, 2, 2]) / 3, np.ones((4, 3))
    wobbly = line + np.outer([1, -1, -1, 1], [0, 0.1, -0.1])
    straight = compare(along(np.outer(np.arange(4.0), [0, -5, 0])), along(wobbly)).error
    assert (straight.ate_rmse, straight.rotation_rmse_degrees) == (pytest.approx(0.1 * np.sqrt(2)), None)
    assert compare(along(still), along(line)).error.ate_rmse == pytest.approx(np.arange(4).std())
    assert "does not move" in compare(along(line), along(still)).error.alignment
    assert compare(along(line[:2]), along(line)).error.ate_rmse is None
    with pytest.raises(CubeSplatError, match="clocks"):
        compare(along(line), Trajectory(np.arange(4) + 50.0, along(line).world_from_camera))


def test_image_metrics_match_their_references():
    rng = np.random.default_rng(0)
    image = room.panoramas(room.path(1), 128)[0] / np.float32(255)
    noisy = (image + rng.normal(0, 0.05, image.shape)).astype(np.float32)
    tensors = (torch.tensor(array).permute(2, 0, 1)[None] for array in (image, noisy))
    _, index = structural_similarity_index_measure(*tensors, data_range=1.0, return_full_image=True)
    assert ssim(image, noisy) == pytest.approx(index[..., 5:-5, 5:-5].mean().item(), abs=1e-4)
    assert psnr(0.001) == pytest.approx(30)


def test_eval_scores_the_stored_map_and_draws_it(cubesplat, finished_run, sequence, tmp_path):
    run = shutil.copytree(finished_run, tmp_path / "run")
    assert "ATE" in cubesplat("eval", run, sequence).stdout
    metrics = json.loads((run / "metrics.json").read_text())
    assert (metrics["status"], metrics["coverage"], metrics["images"]["frames"]) == ("ok", 1, [4, 9, 14, 19, 24])
    assert metrics["ate_rmse"] < 0.002
    assert metrics["trajectory"]["rotation_rmse_degrees"] < 0.3
    assert metrics["psnr"] > 30
    assert metrics["images"]["ws_psnr"] < 20  # four faces leave the poles empty
    assert all(np.asarray(Image.open(run / name)).std() > 10 for name in ("trajectory.png", "comparison.png"))
    files = cubesplat("eval", run / "trajectory.txt", sequence / "groundtruth.txt", "--json")
    assert json.loads(files.stdout)["ate_rmse"] == metrics["ate_rmse"]

    write_ply(run / "map.ply", Gaussians(read_ply(run / "map.ply").rows[::8]))
    rows = (run / "trajectory.txt").read_text().splitlines()
    (run / "trajectory.txt").write_text("\n".join(rows[:-3]))
    damaged = json.loads(cubesplat("eval", run, sequence, "--json").stdout)
    assert (damaged["status"], damaged["coverage"], damaged["psnr"] < 25) == ("failed", 22 / 25, True)


def test_eval_refuses_another_sequence(cubesplat, finished_run, tmp_path):
    result = cubesplat("eval", finished_run, room.write_sequence(tmp_path / "other", 2, 128))
    assert (result.exit_code, "was not made from" in result.stderr) == (1, True)


def test_bench_prints_the_table_survives_a_failure_and_reuses_runs(cubesplat, sequence, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "eval.py").write_text("raise SystemExit('the working folder shadowed the package')")
    still = room.write_images(tmp_path / "=[still]", room.panoramas(room.path(1)) * 3)
    command = ["bench", "--methods", "all", "--data", sequence, "--data", still, "--device", "cpu"]
    result = cubesplat(*command)
    assert result.exit_code == 0
    assert all(word in result.stdout for word in ("ATE", "PSNR", "SSIM", "FPS", "=[still]", "never moves"))
    table = (tmp_path / "results/local/runs.csv").read_text()
    good, failed = csv.DictReader(table.splitlines())
    assert (good["sequence"], float(good["ate_m"]) < 0.002, float(good["psnr_db"]) > 30) == (sequence.name, True, True)
    assert (failed["sequence"], failed["status"], failed["fps"]) == ("'=[still]", "failed", "")

    cubesplat(*command)
    assert (tmp_path / "results/local/runs.csv").read_text() == table
    (still / "2.png").unlink()
    assert "other frames" in cubesplat(*command).stderr
