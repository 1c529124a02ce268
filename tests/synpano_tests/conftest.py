import importlib.util
import shutil

import pytest

import synpano


@pytest.fixture(scope="session")
def tiny():
    """The arguments of the sequence that these tests share."""
    return {"frames": 5, "width": 128, "seed": 3}


@pytest.fixture(scope="session")
def rendered(tmp_path_factory, tiny):
    """Read only."""
    if not importlib.util.find_spec("bpy"):
        pytest.skip("bpy is not installed")
    return synpano.render("classroom", tmp_path_factory.mktemp("synpano") / "classroom", **tiny)


@pytest.fixture
def copied(rendered, tmp_path):
    return shutil.copytree(rendered, tmp_path / "copy")
