"""Runs that stop early: what they keep, and how they go on."""

import os
import pickle
import resource
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from baselines import METHODS
from cubesplat.errors import CubeSplatError
from cubesplat.runs import checkpoint, provenance, stopping
from cubesplat.runs.runner import Job, run
from cubesplat.sequences.sequence import open_sequence
from cubesplat.sequences.trajectory import read_trajectory
from cubesplat.splatting.cpu.backend import CpuRasterizer
from cubesplat.splatting.ply import read_map
from tests import room

FRAMES = 14
RESULTS = ("map.ply", "trajectory.txt")


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    source = room.write_sequence(tmp_path_factory.mktemp("small") / "room", FRAMES, 256)
    return Job(open_sequence(source), METHODS["cube-splat"], {"mapping_iterations": 2}, hold_out=5)


@pytest.fixture(scope="module")
def unbroken(job, tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    assert run(job, out).status == "ok"
    return out


@pytest.fixture(scope="module")
def interrupted(job, tmp_path_factory):
    out = tmp_path_factory.mktemp("interrupted")
    run(job, out, on_frame=signal_after(10))
    return out


def signal_after(frames, number=signal.SIGINT):
    return lambda done, total: done == frames and signal.raise_signal(number)


def results(folder):
    return [(folder / name).read_bytes() for name in RESULTS]


def frames_fed(job, out, **options):
    fed = []
    assert run(job, out, observe=lambda system, index: fed.append(index), **options).status == "ok"
    return fed


@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if method.resumable])
def test_a_run_that_is_stopped_twice_gives_the_same_bits(job, tmp_path, name):
    job = replace(job, method=METHODS[name], settings=METHODS[name].quick)
    whole, out = run(job, tmp_path / "whole"), tmp_path / "broken"
    run(job, out, on_frame=signal_after(3))  # before there is a map
    second = run(job, out, on_frame=signal_after(11, signal.SIGTERM))
    assert second.reason == "interrupted after 11 frames: run the same command to resume"
    fed = []
    last = run(job, out, observe=lambda system, index: fed.append(index))
    assert (fed, last.counts, last.keyframes) == ([11, 12, 13], whole.counts, whole.keyframes)
    assert results(out) == results(tmp_path / "whole") and whole.gaussians > 0
    assert last.seconds > second.seconds
    assert sorted(path.name for path in out.glob("[!.]*")) == ["map.ply", "run.json", "trajectory.txt"]


@pytest.mark.parametrize(("signals", "then"), [(1, "resume"), (2, "start over")])
def test_ctrl_c_in_a_mapping_step(job, unbroken, tmp_path, monkeypatch, signals, then):
    step, reached, handler = CpuRasterizer.step, [], signal.getsignal(signal.SIGINT)

    def pressed(self, *args):
        if max(reached) >= 9:
            monkeypatch.setattr(CpuRasterizer, "step", step)
            for _ in range(signals):
                signal.raise_signal(signal.SIGINT)
        return step(self, *args)

    monkeypatch.setattr(CpuRasterizer, "step", pressed)
    monkeypatch.setattr(stopping, "ECHO_SECONDS", 0)
    record = run(job, tmp_path, on_frame=lambda done, total: reached.append(done))
    assert (record.status, record.reason.endswith(then), signal.getsignal(signal.SIGINT)) == ("partial", True, handler)
    assert 9 <= len(read_trajectory(tmp_path / "trajectory.txt")) == len(record.tracked) < FRAMES
    assert len(read_map(tmp_path / "map.ply").gaussians) == record.gaussians > 1000
    run(job, tmp_path)
    assert results(tmp_path) == results(unbroken)


_KILLED = """
import os, sys
from pathlib import Path
from baselines import METHODS
from cubesplat.runs import checkpoint, runner
from cubesplat.sequences.sequence import open_sequence

checkpoint.LEAST_SECONDS, checkpoint.SHARE = 0, float("inf")
job = runner.Job(open_sequence(sys.argv[1]), METHODS["cube-splat"], {"mapping_iterations": 2}, hold_out=5)

def die_in_the_next_checkpoint(done, total):
    assert "torch" not in sys.modules, "a run on the CPU needs no torch, and so no gsplat and no compiler"
    if done == 9:
        checkpoint.pickle.dump = lambda *args, **options: os.kill(os.getpid(), 9)

runner.run(job, Path(sys.argv[2]), on_frame=die_in_the_next_checkpoint)
"""


def test_a_run_killed_while_it_writes_a_checkpoint_resumes_from_the_one_before(job, unbroken, tmp_path):
    assert subprocess.run([sys.executable, "-P", "-c", _KILLED, job.sequence.source, tmp_path]).returncode == -9
    assert list(tmp_path.glob(".checkpoint.*"))
    with pytest.raises(CubeSplatError, match="holds a different run"):
        run(replace(job, hold_out=0), tmp_path)
    assert frames_fed(job, tmp_path, overwrite=True) == list(range(9, FRAMES))
    assert results(tmp_path) == results(unbroken)
    assert not list(tmp_path.glob("*checkpoint*"))


@pytest.mark.parametrize("change", ["another user's", "another NumPy's", "edited", "cut short", "unwanted"])
def test_only_our_own_whole_checkpoint_is_unpickled(job, interrupted, tmp_path, monkeypatch, change):
    file = shutil.copytree(interrupted, tmp_path / "run") / "checkpoint.bin"
    content = file.read_bytes()
    if change == "another user's":
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "theirs"))
        checkpoint.Checkpoint(tmp_path, job.work()).save("so that they have a key")
    elif change == "another NumPy's":
        monkeypatch.setitem(provenance.versions(), "numpy", "0.1")
    elif change == "edited":
        file.write_bytes(content[:32] + pickle.dumps("something else") + content[-32:])
    elif change == "cut short":
        file.write_bytes(content[:-1000])
    monkeypatch.setattr(pickle, "loads", pytest.fail)
    record = run(job, tmp_path / "run", on_frame=signal_after(1), resume=change != "unwanted")
    assert record.reason.startswith("interrupted after 1 frames")


def test_the_key_is_private(interrupted):
    assert Path(os.environ["XDG_STATE_HOME"], "cubesplat/checkpoint.key").stat().st_mode & 0o077 == 0


def test_a_method_that_does_not_opt_in_starts_again(job, tmp_path):
    job = replace(job, method=replace(job.method, resumable=False))
    assert run(job, tmp_path, on_frame=signal_after(2)).reason.endswith("start over")
    assert run(job, tmp_path, on_frame=signal_after(1)).reason.startswith("interrupted after 1 frames")


def test_a_full_disk_is_named_and_loses_no_earlier_run(job, unbroken, tmp_path, monkeypatch):
    out = shutil.copytree(unbroken, tmp_path / "run")
    before, limits = {path: path.read_bytes() for path in out.iterdir()}, resource.getrlimit(resource.RLIMIT_FSIZE)
    monkeypatch.setattr(checkpoint, "LEAST_SECONDS", 0)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, limits[1]))  # room for all but the map and the checkpoints
    try:
        with pytest.raises(CubeSplatError, match=f"the disk that holds {out} is full"):
            run(replace(job, hold_out=0), out, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: path.read_bytes() for path in out.iterdir()} == before
