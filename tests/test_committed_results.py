"""Results that are built up by several commands, of which only the files that git keeps travel on."""

import csv
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from cubesplat.splatting.gaussians import Gaussians
from cubesplat.splatting.ply import SplatMap, write_map
from eval.ledger import OUTDATED
from tests import puppet, room

_VARIANT = '[[variants]]\nname = "{0}"\nmethod = "puppet.toml"\nsettings.fate = "{0}"\n'


def stand_ins(patch):
    """For VGG16 and for drawing plots, which other tests cover."""
    network = SimpleNamespace(distances=lambda real, images, valid: [np.abs(real - i).mean() for i in images])
    patch.setattr("eval.perceptual.Perceptual", lambda: network)

    def save(plot, png, pdf):
        png.parent.mkdir(exist_ok=True)
        for path in (png, pdf):
            Image.new("P", (1, 1)).save(path, "PNG")

    patch.setattr("eval.report.plots._save", save)


def bench(cubesplat, experiment, sequences, *more):
    data = [word for name in sequences for word in ("--data", f"data/{name}")]
    return cubesplat("bench", "--experiment", f"{experiment}.toml", *data, "--device", "cpu", "--out", "results", *more)


def done(result):
    return [line.split()[1].strip(":") for line in result.stderr.splitlines() if line.endswith(": ok")]


def table(number):
    return list(csv.DictReader(Path(f"results/table{number}.csv").read_text(encoding="utf-8").splitlines()))


def contents(folder="results"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*.*") if path.name != ".lock"}


@pytest.fixture(scope="module")
def committed(cubesplat, tmp_path_factory):
    """Table 1 on `first`, and Table 4 on it and on `large`, less all that the project's .gitignore names."""
    folder = tmp_path_factory.mktemp("checkout")
    for name, frames, width in (("first", 5, 128), ("second", 6, 128), ("large", 5, 256)):
        room.write_sequence(folder / "data" / name, frames, width)
    puppet.write(folder)
    write_map(
        folder / "given.ply", SplatMap(Gaussians.create(np.eye(3), np.full((3, 3), 20), np.eye(4)[:3], 0.5, np.eye(3)))
    )
    with (folder / "puppet.py").open("a") as script, (folder / "puppet.toml").open("a") as definition:
        script.write('(output / "map.ply").write_bytes(Path("given.ply").read_bytes())')
        definition.write('\nmap = "map.ply"')
    (folder / "one.toml").write_text("table = 1\n" + _VARIANT.format("fine"))
    (folder / "four.toml").write_text("table = 4\nlpips = false\n" + _VARIANT.format("fine") + _VARIANT.format("other"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        stand_ins(patch)
        assert len(done(bench(cubesplat, "four", ["first", "large"]))) == 4
        assert not list(folder.rglob("lpips.json"))
        assert done(bench(cubesplat, "one", ["first"])) == []
    shutil.copy(Path(__file__).parents[1] / ".gitignore", folder)
    for command in (["init", "-q"], ["clean", "-qfX", "results"]):
        subprocess.run(["git", "-C", folder, *command], check=True)
    assert not list(folder.glob("results/runs/*/*/map.ply"))
    return folder


@pytest.fixture(autouse=True)
def clone(committed, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(committed, tmp_path / "clone"))
    stand_ins(monkeypatch)


def test_the_report_is_rebuilt_without_maps_or_data(cubesplat):
    before = contents()
    shutil.rmtree("data")
    Path("results/table4.csv").unlink()
    assert cubesplat("report").stdout == "results/report.html\n"
    assert contents() == before
    assert [(row["group"], row["attempts"], row["lpips"]) for row in table(4)] == [
        (name, "1", "") for name in ("first", "first", "large", "large")
    ]
    assert "LPIPS" not in Path("results/table4.csv").read_text(encoding="utf-8")


def test_later_commands_run_only_what_the_small_files_cannot_give(cubesplat):
    kept = contents("results/runs/first") | contents("results/renders")
    assert "0 to run, 0 to score, 4 done" in bench(cubesplat, "four", ["first", "large"], "--dry-run").stdout
    assert "large/puppet lacks its picture" in bench(cubesplat, "one", ["large"], "--dry-run", "--no-lpips").stderr
    result = bench(cubesplat, "one", ["second", "first", "large"])
    assert done(result) == ["runs/second/puppet", "runs/large/puppet"]
    assert "large/puppet lacks LPIPS" in result.stderr
    assert kept.items() <= contents().items()
    assert len(contents("results/renders")) == 2
    assert [(row["group"], row["successes"], bool(row["lpips"]), row["partial_means"]) for row in table(1)] == [
        ("Other, 128×64", "2", True, ""),
        ("Other, 256×128", "1", True, ""),
    ]

    truth = Path("data/first/groundtruth.txt")
    truth.write_text("".join(truth.read_text().splitlines(True)[:-1]))
    plan = bench(cubesplat, "one", ["first"], "--dry-run")
    assert ("1 to run, 0 to score" in plan.stdout, "lacks current scores" in plan.stderr) == (True, True)


def test_new_frames_replace_one_sequences_cells_in_every_table(cubesplat):
    before, others = contents(), contents("results/runs/large")
    shutil.copy("data/first/rgb/0.png", "data/first/rgb/1.png")
    assert "--replace" in bench(cubesplat, "one", ["first"]).stderr
    assert contents() == before
    result = bench(cubesplat, "one", ["first"], "--replace")
    assert (done(result), "Run four again" in result.stderr) == (["runs/first/puppet"], True)
    assert [cell.failure for cell in puppet.cells("results", "four")] == [None, OUTDATED, None, None]
    assert done(bench(cubesplat, "four", ["large", "first"])) == ["runs/first/puppet,fate=other"]
    assert [(row["group"], row["successes"]) for row in table(4)] == [("first", "1")] * 2 + [("large", "1")] * 2
    assert contents("results/runs/large") == others


@pytest.mark.parametrize("inside", [".", "results"])
def test_commands_that_do_not_name_the_results_leave_them_alone(cubesplat, monkeypatch, inside):
    root = Path.cwd()
    before, run = contents(root / "results"), root / "results/runs/first/puppet"
    monkeypatch.chdir(inside)
    monkeypatch.setattr("eval.workers.Local.perform", lambda *_: None)
    assert cubesplat("report").exit_code == (0 if inside == "." else 2)
    cubesplat("bench", "--experiment", root / "one.toml", "--data", root / "data/first", "--no-lpips", "--overwrite")
    assert cubesplat("report").stdout == "results/local/report.html\n"
    assert "has no map.ply" in cubesplat("eval", run, root / "data/first").stderr
    assert before.items() <= contents(root / "results").items()
