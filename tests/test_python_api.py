import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cubesplat as api
from baselines import METHODS
from cubesplat.cameras.rig import Rig
from cubesplat.geometry import invert
from cubesplat.runs.record import read_record
from tests import room

PAGE = Path(__file__).parents[1] / "docs/python.md"
FRAME = np.full((128, 256, 3), 90, np.uint8)


@pytest.fixture(scope="module")
def examples(sequence, tmp_path_factory):
    """The names that the page's examples leave behind, and the folder that they ran in."""
    home, names = tmp_path_factory.mktemp("examples"), {}
    (home / "data").mkdir()
    (home / "data/classroom-small").symlink_to(sequence)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        patch.setattr("cubesplat.splatting.devices.why_not_cuda", lambda: "the command's run is on the CPU")
        for block in re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL):
            exec(block, names)
    return names, home


def test_the_api_gives_the_bits_of_the_command(examples, finished_run):
    saved = examples[1] / "runs/classroom"
    for name in ("map.ply", "trajectory.txt"):
        assert (saved / name).read_bytes() == (finished_run / name).read_bytes()
    ours, theirs = read_record(saved), read_record(finished_run)
    assert (ours.status, ours.sequence_hash, ours.config) == ("ok", theirs.sequence_hash, theirs.config)
    assert np.allclose(examples[0]["pose"], examples[0]["poses"][24], atol=0.01)


def test_renders_show_a_held_out_frame_and_its_ranges(examples):
    names, truth, ring = examples[0], room.path(25), slice(100, 156)
    error = names["panorama"].colour[ring] - room.panoramas(truth[4:5])[0][ring].astype(float)
    assert np.sqrt(np.mean(error**2)) < 8
    rays = Rig.cube(64).rays()
    assert np.abs(names["faces"].colour[:4] - room.colours(rays, truth[4])[:4].astype(float)).mean() < 8
    scale = np.linalg.norm(names["poses"][24][:3, 3]) / np.linalg.norm((invert(truth[0]) @ truth[24])[:3, 3])
    assert np.median(np.abs(names["faces"].range[:4] / room.ranges(rays, truth[4])[:4] / scale - 1)) < 0.03


def test_the_saved_map_alone_draws_the_same_view(examples):
    names = examples[0]
    assert np.abs(names["again"].colour.astype(int) - names["panorama"].colour).mean() < 0.01
    with pytest.raises(api.CubeSplatError, match="4×4"):
        names["run"].map.panorama(None)


def test_saving_replaces_only_its_own_work(examples):
    names, home = examples
    assert names["live"].save(home / "runs/live").status == "ok"
    with pytest.raises(api.CubeSplatError, match="overwrite=True"):
        names["live"].save(home / "runs/classroom")
    with pytest.raises(api.CubeSplatError, match="not the frames of"):
        names["live"].save(home / "runs/other", names["sequence"])
    with pytest.raises(api.CubeSplatError, match="is finished"):
        names["live"].process(FRAME)


def test_grey_frames_in_a_reused_buffer_with_a_mask(tmp_path):
    mask = np.full((128, 256), 255, np.uint8)
    mask[60:, 100:150] = 0
    Image.fromarray(mask).save(tmp_path / "mask.png")
    slam, buffer = api.Slam(method="cube-splat", mask=tmp_path / "mask.png", device="cpu"), mask.copy()
    for image in room.panoramas(room.path(10), 256):
        buffer[:] = np.where(mask, image[..., 1], 255)
        slam.process(buffer)
    before = slam.map()
    rows = before.gaussians.rows.copy()
    assert slam.save(tmp_path / "run").status == "partial"
    slam.finish()
    assert np.array_equal(before.gaussians.rows, rows) and not np.array_equal(slam.map().gaussians.rows, rows)
    assert (slam.save(tmp_path / "run").status, len(slam.poses())) == ("ok", 10)
    assert slam.map().panorama(slam.poses()[5]).colour[64:90, 110:140].mean() < 150  # the white patch is not in it


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"image": FRAME / 255}, "must be uint8"),
        ({"image": FRAME.transpose(2, 0, 1)}, "must be uint8"),
        ({"image": FRAME[:64, :128]}, "one size"),
        ({"image": FRAME, "timestamp": 0}, "later than the one before"),
        ({"image": FRAME, "timestamp": np.nan}, "later than the one before"),
        ({"image": FRAME, "ranges": np.ones((128, 256))}, "only with depth="),
    ],
)
def test_a_refused_frame_changes_nothing(tmp_path, given, message):
    slam = api.Slam(device="cpu")
    assert slam.process(FRAME) is None
    with pytest.raises(api.CubeSplatError, match=message):
        slam.process(**given)
    assert slam.save(tmp_path).frames == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.Slam(method="orb"), "must be one of"),
        (lambda: api.Slam(method=METHODS["colmap"]), "single frames"),
        (lambda: api.Slam(hold_out=1), "2 or more"),
        (lambda: api.Slam("walk.mp4"), "a sequence's camera"),
        (lambda: api.Slam().poses(), "no frames yet"),
        (lambda: api.Slam().process(FRAME[:, :128]), "not 2:1"),
        (lambda: api.Slam(depth="ground-truth").process(FRAME), "needs finite ranges"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(api.CubeSplatError, match=message):
        call()


def test_importing_the_package_loads_nothing_heavy():
    check = "import cubesplat, sys; sys.exit(bool({'numpy', 'numba', 'pydantic'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-P", "-c", check]).returncode == 0
