import json
import shutil
import subprocess
import sys
import tempfile
import threading

import pytest

from cubesplat.files import sole_writer
from eval.cores import own_cores
from tests import puppet, room

COMMAND = [sys.executable, "-P", "-c", "import cli; cli.main()"]


@pytest.fixture(autouse=True)
def apart(tmp_path, monkeypatch):
    """In a folder of its own, with locks of its own."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setattr(tempfile, "tempdir", None)


@pytest.fixture
def bench(cubesplat, monkeypatch):
    monkeypatch.setattr("eval.bench.build_report", lambda out: out)  # drawing it would be most of these tests' time
    return lambda *args: cubesplat("bench", "--device", "cpu", "--no-lpips", "--out", "out", *args)


@pytest.fixture
def walk(tmp_path):
    return room.write_sequence(tmp_path / "walk", 5, 128)


def test_bench_prints_the_table_survives_a_lost_track_and_shares_its_run(
    cubesplat, sequence, finished_run, tmp_path, monkeypatch
):
    (tmp_path / "eval.py").write_text("raise SystemExit('the working folder shadowed the package')")
    still = room.write_images(tmp_path / "=[still]", room.panoramas(room.path(1)) * 3)
    method = json.loads((finished_run / "run.json").read_text())["method"]
    options = ["--data", sequence, "--data", still, "--device", "cpu", "--no-lpips"]
    result = cubesplat("bench", "--methods", method, *options)
    assert result.exit_code == 0
    assert all(word in result.stdout for word in ("ATE", "PSNR", "SSIM", "FPS", "never moves"))
    results = tmp_path / "results/local"
    good, failed = puppet.cells(results, "table1")
    assert (good.sequence, good.failure, failed.sequence) == (sequence.name, None, "=[still]")
    assert (results / good.run / "trajectory.txt").read_bytes() == (finished_run / "trajectory.txt").read_bytes()
    assert (results / "report.html").exists()

    monkeypatch.setattr("eval.bench.build_report", lambda out: out)
    (tmp_path / "same.toml").write_text(
        f'[[variants]]\nmethod = "{method}"\nsettings = {{ seed = 0, face_size = 128 }}'
    )
    again = cubesplat("bench", "--experiment", "same.toml", *options)
    assert "1/" not in again.stderr
    assert [(cell.run, cell.failure) for cell in puppet.cells(results, "same")] == [
        (cell.run, cell.failure) for cell in (good, failed)
    ]
    assert "from stored runs" in cubesplat("bench", "--methods", method, *options, "--seeds", 2, "--dry-run").stdout


def test_each_way_to_fail_is_a_cell_and_only_interrupted_jobs_run_again(bench, walk, tmp_path):
    command = ["--experiment", puppet.write(tmp_path, "exit", "SIGSEGV", "SIGKILL", "SIGINT", "fine"), "--data", walk]
    assert bench(*command).exit_code == 0
    *failures, fine = (cell.failure for cell in puppet.cells("out"))
    for failure, words in zip(failures, ("3", "Segmentation fault", "SIGKILL", "interrupted"), strict=True):
        assert words in failure
    assert fine is None
    crashed = tmp_path / "out/runs/walk/puppet,fate=SIGSEGV"
    assert "Segmentation fault" in (crashed / "job.log").read_text()
    assert json.loads((crashed / "job.json").read_text())["peak_memory_bytes"] > 2**20

    bench(*command)
    assert [fate for fate, _ in puppet.calls(tmp_path)[5:]] == ["SIGKILL", "SIGINT"]
    assert "4 to run, 0 to score, 1 done" in bench(*command, "--retry", "--dry-run").stdout
    puppet.wait_until(lambda: all(puppet.is_gone(process) for _, process in puppet.calls(tmp_path)))


def test_a_timeout_kills_the_whole_job_and_holds_until_it_is_raised(bench, walk, tmp_path):
    command = ["--experiment", puppet.write(tmp_path, "hang"), "--data", walk, "--timeout"]
    result = bench(*command, 2)
    assert (result.exit_code, "timed out after 2 s" in result.stdout) == (1, True)
    puppet.wait_until(lambda: all(puppet.is_gone(process) for _, process in puppet.calls(tmp_path)))
    assert "0 to run" in bench(*command, 2, "--dry-run").stdout
    assert "1 to run" in bench(*command, 3, "--dry-run").stdout


def test_only_stale_work_is_redone_and_tables_grow_but_never_mix(bench, walk, tmp_path, monkeypatch):
    command = ["--experiment", puppet.write(tmp_path, "fine"), "--data"]
    bench(*command, walk)
    other = shutil.copytree(walk, tmp_path / "other")
    bench(*command, other, "--seeds", 2)
    assert [(cell.sequence, cell.seed) for cell in puppet.cells("out")] == [("walk", 0), ("other", 0), ("other", 1)]

    def plan():
        return bench(*command, walk, "--dry-run").output

    assert "0 to run, 0 to score, 1 done" in plan()
    (walk / "groundtruth.txt").write_text("".join((walk / "groundtruth.txt").read_text().splitlines(True)[:-1]))
    assert "0 to run, 1 to score" in plan()
    with (tmp_path / "puppet.py").open("a") as script:
        script.write("# changed")
    assert "1 to run" in plan()
    with monkeypatch.context() as patch:
        patch.setattr("cubesplat.runs.provenance.hardware", lambda device: "an abacus")
        assert "not an abacus" in plan()

    shutil.copy(walk / "rgb/0.png", walk / "rgb/1.png")
    before = puppet.cells("out")
    assert "other frames under the name 'walk'" in bench(*command, walk).stderr
    assert puppet.cells("out") == before
    assert bench(*command, walk, "--overwrite").exit_code == 0
    hashes = {cell.sequence: cell.sequence_hash for cell in puppet.cells("out")}
    assert hashes["walk"] != hashes["other"] == before[0].sequence_hash


def test_a_killed_command_leaves_no_job_and_no_lock(walk, tmp_path):
    arguments = [
        "bench",
        "--experiment",
        puppet.write(tmp_path, "hang"),
        "--data",
        walk,
        "--out",
        "out",
        "--device",
        "cpu",
    ]
    with subprocess.Popen([*COMMAND, *arguments]) as command:
        try:
            puppet.wait_until(lambda: puppet.calls(tmp_path))
            waiting, inside = threading.Event(), threading.Event()

            def another_benchmark():
                with own_cores(lambda line: waiting.set()):
                    inside.set()

            threading.Thread(target=another_benchmark, daemon=True).start()
            puppet.wait_until(lambda: waiting.is_set() or inside.is_set())
            assert not inside.is_set()
        finally:
            command.kill()
    puppet.wait_until(inside.is_set)
    puppet.wait_until(lambda: puppet.is_gone(puppet.calls(tmp_path)[0][1]))
    (cell,) = puppet.cells("out")
    assert "not finished" in cell.failure
    with sole_writer(tmp_path / "out"), sole_writer(tmp_path / "out" / cell.run):
        assert not (tmp_path / "out" / cell.run / "job.json").exists()


def test_help_and_a_local_benchmark_import_nothing_heavy():
    script = (
        "import sys, cli; assert 'numpy' not in sys.modules; import eval.bench, eval.table;"
        "assert not {'dask', 'distributed', 'evo', 'torch', 'matplotlib', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-P", "-c", script], check=True)
