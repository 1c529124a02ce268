import importlib.util
import shutil

import pytest

import synpano
from tests.synpano_tests import box_room


@pytest.fixture(scope="session")
def blender():
    if not importlib.util.find_spec("bpy"):
        pytest.skip("bpy is not installed")


@pytest.fixture(scope="session")
def tiny():
    """The arguments of the sequence that these tests share."""
    return {"frames": 5, "width": 128, "seed": 3}


@pytest.fixture(scope="session")
def rendered(blender, tmp_path_factory, tiny):
    """Read only."""
    return synpano.render("classroom", tmp_path_factory.mktemp("synpano") / "classroom", **tiny)


@pytest.fixture
def copied(rendered, tmp_path):
    return shutil.copytree(rendered, tmp_path / "copy")


@pytest.fixture(scope="session")
def room_options(tmp_path_factory):
    files = box_room.write_room(tmp_path_factory.mktemp("inputs"))
    return files | {"frames": 10, "width": 128, "normals": True, "flow": True, "imu": True}


@pytest.fixture(scope="session")
def panoramas(blender, room_options, tmp_path_factory):
    """The box room with all its ground truth. Read only."""
    return synpano.load(
        synpano.render(out=tmp_path_factory.mktemp("synpano") / "a room é", imu_noise=0, **room_options)
    )


@pytest.fixture(scope="session")
def lens_options(room_options):
    return room_options | {"camera": "palvio", "frames": 6, "noise": 3, "blur": 0.5, "exposure_drift": 1}


@pytest.fixture(scope="session")
def annuli(blender, lens_options, tmp_path_factory):
    """The same through a PAL, and degraded. Read only."""
    return synpano.load(synpano.render(out=tmp_path_factory.mktemp("synpano") / "annuli", **lens_options))
