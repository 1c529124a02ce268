import os
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner

import cli
from cubesplat.splatting.devices import why_not_cuda
from tests import room


@pytest.fixture(scope="session", autouse=True)
def private_state(tmp_path_factory):
    """For the key that signs checkpoints, and the locks on cores, which would make each worker wait for the others."""
    os.environ["TMPDIR"] = tempfile.tempdir = str(tmp_path_factory.mktemp("tmp"))
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def cubesplat():
    """Call the command line in this process. A traceback fails the test."""
    return lambda *args: CliRunner().invoke(cli.main, [str(arg) for arg in args], catch_exceptions=False)


@pytest.fixture(scope="session")
def sequence(tmp_path_factory):
    return room.write_sequence(tmp_path_factory.mktemp("data") / "a room é", 25)


@pytest.fixture(scope="session")
def finished_run(cubesplat, sequence, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "run"
    result = cubesplat("run", sequence, "--out", out, "--hold-out", 5, "--device", "cpu")
    assert result.exit_code == 0, result.output
    return out


@pytest.fixture(scope="session")
def reference_data():
    if "CUBESPLAT_TEST_DATA" not in os.environ:
        pytest.skip("CUBESPLAT_TEST_DATA does not name a folder of reference data")
    return Path(os.environ["CUBESPLAT_TEST_DATA"])


@pytest.fixture(scope="session")
def gpu():
    if reason := why_not_cuda():
        (pytest.fail if os.environ.get("CUBESPLAT_REQUIRE_CUDA") else pytest.skip)(reason)
