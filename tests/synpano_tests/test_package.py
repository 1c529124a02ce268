"""The package as it is published: an sdist, and the wheel that is built from it."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = ("baselines", "blender_scenes", "cubesplat", "eval", "synpano")


def files_in(folder):
    paths = (path.relative_to(folder) for package in PACKAGES for path in (folder / package).rglob("*.*"))
    return {path for path in paths if "__pycache__" not in path.parts}


def python(*arguments, **options):
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Built in a copy, because setuptools writes into the tree that it builds."""
    work = tmp_path_factory.mktemp("package")
    clutter = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "data", "dist", "results", "venv")
    source = shutil.copytree(ROOT, work / "source", ignore=clutter)
    python("-c", "from setuptools import build_meta; build_meta.build_sdist('..')", cwd=source)
    with tarfile.open(next(work.glob("*.tar.gz"))) as sdist:
        sdist.extractall(work / "sdist", filter="data")
    python("-c", "from setuptools import build_meta; build_meta.build_wheel('../..')", cwd=next(work.glob("sdist/*")))
    options = "--no-deps", "--no-index", "--no-compile", "--target", work / "site"
    python("-m", "pip", "--isolated", "install", *options, next(work.glob("*.whl")))
    return work / "site"


def test_the_wheel_holds_every_file_of_the_packages_and_nothing_else(installed):
    assert files_in(installed) == files_in(ROOT)
    assert {path.name for path in installed.iterdir() if path.suffix != ".dist-info"} == {*PACKAGES, "cli.py", "bin"}


def test_the_command_and_its_children_pass_over_a_users_own_modules(blender, installed, tmp_path):
    for name in ("cli", *PACKAGES):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('a decoy was imported')")
    environment = os.environ | {"PYTHONPATH": str(installed)}
    arguments = "synpano", "render", "--scene", "classroom", "--frames", "2", "--width", "32", "--out", "data/tiny"
    python(installed / "bin/cubesplat", *arguments, "--renderer", "path-traced", cwd=tmp_path, env=environment)
    assert (tmp_path / "data/tiny/sequence.json").exists()
