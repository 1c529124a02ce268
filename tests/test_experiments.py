from dataclasses import asdict
from pathlib import Path

import pytest

from cubesplat.errors import CubeSplatError
from cubesplat.files import write_json
from eval.datasets import Wanted, gather
from eval.experiment import SHIPPED, find_ablations, read_experiment
from eval.matrix import Matrix, rows_of
from eval.renders import Render, command_renders, experiment_render
from synpano.options import resolve
from tests import room


def experiment(folder, text):
    (folder / "mine.toml").write_text(text, encoding="utf-8")
    return read_experiment(folder / "mine.toml")


def expand(experiments, wanted, methods=("all",), seeds=1):
    matrix = Matrix()
    for each in experiments:
        matrix.add(each, rows_of(each, list(methods)), gather(each, wanted, print), seeds)
    return matrix


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("file", sorted(SHIPPED.glob("*.toml")), ids=lambda file: file.stem)
def test_shipped_experiments_name_real_methods_and_settings(file):
    assert rows_of(read_experiment(file), ["all"])


def test_the_tables_share_the_runs_that_resolve_alike():
    tables = [read_experiment(SHIPPED / "table1.toml"), *find_ablations("all")]
    matrix = expand(tables, Wanted(["classroom"], size="small"), ["cube-splat"])
    plain = {name for name, cells in matrix.cells.items() for cell in cells if cell.run.endswith("/cube-splat")}
    assert plain >= {"table1", "table2", "table3", "table4"}
    assert [cell.grid["tracking_iterations"] for cell in matrix.cells["table3"]] == [100, 50, 30, 20, 10, 5, 3, 2, 1]
    assert len({cell.run for cell in matrix.cells["table3"]}) == 9


def test_grids_globs_names_and_groups(tmp_path):
    for name in ("walk10", "walk2"):
        room.write_sequence(tmp_path / "root" / name, 4, 256)
    mine = experiment(
        tmp_path,
        """\ufeff
        [[variants]]
        name = "Mine"
        method = "cube-splat"
        settings = { face_size = 64 }
        grid = { mapping_iterations = [1, 2] }
        [[sequences]]
        path = ["walk*", "absent"]
        name = "my {stem}/"
        dataset = "Walks"
        indoor = false
        grid = { stride = [1, 2] }
        """,
    )
    cells = expand([mine], Wanted(root=tmp_path / "root"), seeds=2).cells["mine"]
    assert len({cell.run for cell in cells}) == len(cells) == 16
    assert [cell.sequence for cell in cells[::4]] == [f"my walk{n}/{s}" for s in ("", ",stride=2") for n in (2, 10)]
    assert cells[0].sequence_hash != cells[8].sequence_hash
    last = cells[-1]
    assert (last.grid, last.groups, last.seed) == ({"mapping_iterations": 2, "stride": 2}, ["Walks outdoors"], 1)
    assert last.run.split("/")[2:] == ["cube-splat,mapping_iterations=2,seed=1"]  # 64 is its default face size


def test_given_scenes_keep_a_stress_tables_grids(tmp_path):
    blocks = [f'[[sequences]]\nscene = "park"\ngrid = {{ {grid} }}\n' for grid in ("stride = [1, 3]", "noise = [0, 8]")]
    matrix = expand([experiment(tmp_path, "".join(blocks))], Wanted(["library"], size="small"), ["cube-splat"])
    assert [(cell.sequence, cell.grid) for cell in matrix.cells["mine"]] == [
        ("library-small", {"stride": 1}),
        ("library-small,stride=3", {"stride": 3}),
        ("library-small", {"noise": 0}),
        ("library-small-noise8", {"noise": 8}),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("title = ", "not TOML"),
        ("", "at least one"),
        ("titel = 'x'", "unknown key 'titel'"),
        ("[[variants]]\nname = 'x'", "variants 1 method"),
        ("[[variants]]\nmethod = 'orb'", "unknown method"),
        ("[[variants]]\nmethod = 'cube-splat'\nsettings = { speed = 1 }", "unknown setting 'speed'"),
        ("[[variants]]\nmethod = 'cube-splat'\ngrid = { seed = [] }", "at least 1"),
        (
            "[[variants]]\nmethod = 'all'\ngrid = { " + ", ".join(f"{k} = {[*range(99)]}" for k in "abc") + " }",
            "10,000",
        ),
        (
            "".join(f"[[variants]]\nname = 'A'\nmethod = 'cube-splat'\nsettings.face_size = {n}\n" for n in (64, 80)),
            "two variants",
        ),
        ("[[sequences]]\nstride = 2", "either 'scene' or 'path'"),
        ("[[sequences]]\nscene = 'moon'", "no scene 'moon'"),
        ("[[sequences]]\nscene = 'park'\nstride = 0", "stride"),
        ("[[sequences]]\nscene = 'park'\nnoise = 'much'", "noise must be"),
        ("[[sequences]]\npath = '.'\nnoise = 2", "unknown sequence option 'noise'"),
        ("[[sequences]]\npath = '*.bag'", "--root"),
    ],
)
def test_a_bad_experiment_is_refused_with_its_cause(tmp_path, text, words):
    with pytest.raises(CubeSplatError, match=words):
        expand([experiment(tmp_path, text)], Wanted(), ["cube-splat"] if "variants" not in text else ["all"])


def test_two_sequences_cannot_share_a_name(tmp_path):
    folders = [room.write_sequence(tmp_path / str(frames) / "walk", frames, 128) for frames in (2, 3)]
    with pytest.raises(CubeSplatError, match="share one name"):
        expand([read_experiment(SHIPPED / "table1.toml")], Wanted(data=folders))


def test_a_dry_run_lists_renders_and_jobs_and_writes_nothing(cubesplat, tmp_path):
    result = cubesplat("ablate", "iterations", "--size", "small", "--seeds", 2, "--dry-run", "--device", "cpu")
    assert "2 to render, 96 to run" in result.stdout
    assert "barbershop-small/monogs,seed=1,tracking_iterations=20" in result.stdout
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"mount": True, "passers": 1.0}, "park-small-mount-passers1"),
        ({"noise": 4.0, "renderer": "path-traced"}, "park-small-noise4-path-traced"),
        ({"flow": True, "imu_noise": 0.0}, "park-small"),
    ],
)
def test_a_users_own_render_never_blocks_the_benchmarks(options, name):
    (own,) = command_renders("park", None, {"size": "small", **options})
    assert own.folder == Path("data", name)
    settings = resolve(**own.options)
    camera = {"model": "equirect", **asdict(settings.camera)}
    record = {"generator": "synpano", "settings": asdict(settings), "camera": camera, "versions": {"blender": "5"}}
    write_json(own.folder / "sequence.json", record)
    plain = {"scene": "park", "size": "small"}
    assert experiment_render(plain).is_finished() == (name == "park-small")
    assert not Render(own.options | {"normals": True}, own.folder).is_finished()
