"""Bad arguments and broken machines. None of this needs bpy."""

import shutil
import subprocess
import sys
from importlib import metadata

import pytest

import cli
import synpano
from cubesplat.errors import CubeSplatError
from synpano.options import RENDERERS, resolve


@pytest.fixture
def pretend_bpy(monkeypatch):
    monkeypatch.setattr("synpano.record.blender_version", lambda: "5.0.1")


def test_importing_is_light():
    code = "import sys, synpano; sys.exit(len({'bpy', 'torch', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-P", "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scene": "moon"}, "no scene 'moon': choose from .*classroom"),
        ({"size": "huge"}, "small, standard, paper"),
        ({"trajectory": "zigzag"}, "choose from roam"),
        ({"width": 513}, "even"),
        ({"width": 0}, "32 to 8192"),
        ({"width": 100_000}, "32 to 8192"),
        ({"frames": 1}, "2 to 5000"),
        ({"frames": 10**9}, "2 to 5000"),
        ({"frames": 2.5}, "whole number"),
        ({"seed": -1}, "seed must be"),
        ({"scene": __file__}, "cannot use .* as a scene"),
        ({"trajectory": __file__}, "holds 0 poses"),
        ({"classes": __file__}, "classroom has its own classes"),
        ({"renderer": "eevee"}, "fast, path-traced"),
        ({"width": 2562}, "--renderer path-traced"),
        ({"camera": "pinhole"}, "choose from equirect, palvio, or give a file"),
        ({"field": (40, 120)}, "drop --field"),
        ({"camera": "palvio", "field": (120, 40)}, "at least 10° more"),
        ({"camera": "palvio", "field": (165, 180)}, "sees next to nothing"),
        ({"noise": float("nan")}, "noise must be a number from 0 to 50"),
        ({"blur": 2}, "from 0 to 1"),
        ({"imu_noise": -1}, "IMU noise must be"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(tmp_path, arguments, message):
    with pytest.raises(CubeSplatError, match=message):
        synpano.render(**{"scene": "classroom", "out": tmp_path / "out"} | arguments)
    assert not any(tmp_path.iterdir())


def test_missing_bpy_gives_the_install_line(tmp_path, monkeypatch):
    real = metadata.version
    monkeypatch.setattr(metadata, "version", lambda name: real("no-such-package" if name == "bpy" else name))
    with pytest.raises(CubeSplatError, match=r'pip install "bpy>=5,<6" with Python 3.11 or 3.13'):
        synpano.render("classroom", tmp_path)


@pytest.mark.parametrize(
    ("bpy", "message"),
    [
        (
            "raise ImportError('libXi.so.6: cannot open shared object file')",
            "libXi.so.6: run sudo apt install .*libxi6",
        ),
        ("import os; os.kill(os.getpid(), 9)", "signal 9"),
        ("print('chatter'); raise RuntimeError('out of luck')", "status 1 .RuntimeError: out of luck"),
    ],
)
def test_a_failing_blender_gives_one_line(tmp_path, monkeypatch, capfd, pretend_bpy, bpy, message):
    (tmp_path / "bpy.py").write_text(bpy)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(CubeSplatError, match=message) as error:
        synpano.render("classroom", tmp_path / "out")
    assert "\n" not in str(error.value)
    assert capfd.readouterr() == ("", "")


def test_a_file_in_place_of_the_folder(tmp_path, pretend_bpy):
    (tmp_path / "out").touch()
    with pytest.raises(CubeSplatError, match="cannot write"):
        synpano.render("classroom", tmp_path / "out")


def test_a_render_that_would_not_fit_on_the_disk_never_starts(tmp_path, monkeypatch, pretend_bpy):
    usage = shutil.disk_usage(tmp_path)._replace(free=10**8)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    monkeypatch.setattr("synpano.session.WORKER", ("-c", "raise SystemExit(1)"))
    with pytest.raises(CubeSplatError, match=r"needs about .* GB, but .* has 100 MB free"):
        synpano.render("classroom", tmp_path, size="paper")


def test_the_command_line_offers_what_the_library_does():
    def choices(command, name):
        return next(tuple(option.type.choices) for option in command.params if option.name == name)

    assert tuple(synpano.FORMATS) == cli.SEQUENCE_FORMATS
    assert choices(cli.render, "renderer") == RENDERERS
    defaults = {option.name: option.default for option in cli.render.params}
    assert defaults["renderer"] == resolve("classroom").renderer
