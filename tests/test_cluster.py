"""A real scheduler and two worker processes on loopback."""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from tests import puppet, room


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """Its address and its workers, whose working folder is not the command's."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    file = tmp_path / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    with ExitStack() as stack:

        def start(*arguments):
            process = subprocess.Popen([sys.executable, "-P", "-m", "dask", *arguments, *common], cwd=tmp_path)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        puppet.wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        (tmp_path / "work").mkdir()
        monkeypatch.chdir(tmp_path / "work")
        yield json.loads(file.read_text())["address"], workers


def test_rows_equal_a_local_runs_though_a_worker_is_killed_midway(cubesplat, cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("eval.bench.build_report", lambda out: out)
    address, workers = cluster
    room.write_sequence(tmp_path / "work/walk", 10, 256)
    experiment = puppet.write(tmp_path, "hang")
    experiment.write_text(experiment.read_text() + '[[variants]]\nmethod = "cube-splat"\n')
    command = ["bench", "--experiment", experiment, "--data", "walk", "--device", "cpu", "--no-lpips"]

    def kill_the_busy_worker():
        try:
            puppet.wait_until(lambda: puppet.calls(tmp_path))
            above = {process.pid for process in psutil.Process(puppet.calls(tmp_path)[0][1]).parents()}
        finally:
            (tmp_path / "release").touch()
        (busy,) = (worker for worker in workers if worker.pid in above)
        busy.kill()

    with ThreadPoolExecutor() as pool:
        killing = pool.submit(kill_the_busy_worker)
        assert cubesplat(*command, "--out", "far", "--scheduler", address).exit_code == 0
        killing.result()
    (_, orphan), _ = puppet.calls(tmp_path)
    assert puppet.is_gone(orphan)
    assert [cell.failure for cell in puppet.cells("far")] == [None, None]

    cubesplat(*command, "--out", "near", "--methods", "cube-splat")
    (near,), far = puppet.cells("near"), puppet.cells("far")[1]
    assert near == far
    folders = [tmp_path / "work" / out / near.run for out in ("near", "far")]
    for name in ("trajectory.txt", "map.ply"):
        assert len({(folder / name).read_bytes() for folder in folders}) == 1
    timed = {"fps": None, "fingerprint": None}
    ours, theirs = (json.loads((folder / "metrics.json").read_text()) | timed for folder in folders)
    assert ours == theirs
    assert ours["ate_rmse"] < 0.01


def test_an_address_that_is_no_scheduler_gets_one_line(cubesplat, tmp_path):
    result = cubesplat("synpano", "render", "--scene", "park", "--out", tmp_path, "--scheduler", "pigeon://127.0.0.1")
    assert (result.exit_code, "no Dask scheduler" in result.stderr) == (1, True)
