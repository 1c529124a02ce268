import importlib
import os
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from baselines import METHODS
from cubesplat.runs import code_hash
from cubesplat.runs.method import Method
from cubesplat.runs.record import read_record
from cubesplat.runs.runner import Job, run
from cubesplat.sequences.sequence import open_sequence
from cubesplat.settings import Settings
from cubesplat.slam.config import Config
from cubesplat.splatting.gaussians import Gaussians
from cubesplat.stopwatch import Stopwatch
from tests import room


class Listener:
    """A system that notes what it is given."""

    faces = ("front",)

    def __init__(self, camera, config, device):
        self.stopwatch, self.counts, self.given = Stopwatch(), Counter(), []

    def process(self, image, held_out=False, ranges=None):
        self.given.append((image[0, 0, 0], held_out, ranges if ranges is None else ranges[0, 0]))

    finish, poses, keyframe_indices, gaussians = dict, dict, list, Gaussians.empty


@pytest.mark.parametrize(("depth", "ranges"), [("stereo", [None] * 3), ("ground-truth", [2, None, 4])])
def test_true_ranges_come_only_on_request_and_never_for_held_out_frames(generated_stub, tmp_path, depth, ranges):
    seen, ticks = [], []
    job = Job(open_sequence(generated_stub), Method("listener", "", Config(), Listener), {"depth": depth}, hold_out=2)
    run(job, tmp_path / "run", False, lambda *tick: ticks.append(tick), lambda system, i: seen.append(system.given[i]))
    assert seen == list(zip([0, 1, 2], [False, True, False], ranges, strict=True))
    assert ticks == [(0, 3), (1, 3), (2, 3), (3, 3)]


@pytest.mark.parametrize("ahead", [1, 4])
def test_frames_decoded_ahead_come_in_order_up_to_a_damaged_one(tmp_path, monkeypatch, ahead):
    monkeypatch.setattr("cubesplat.runs.frames.AHEAD", ahead)
    room.write_images(tmp_path / "rgb", [np.full((64, 128, 3), level, np.uint8) for level in range(12)])
    (tmp_path / "rgb/9.png").write_bytes(b"damaged")
    seen, job = [], Job(open_sequence(tmp_path / "rgb"), Method("listener", "", Config(), Listener), {})
    record = run(job, tmp_path / "run", observe=lambda system, i: seen.append(system.given[i][0]))
    assert seen == list(range(9))
    assert "9.png" in record.reason


@pytest.fixture
def generated_stub(tmp_path):
    """Three flat frames of levels 0, 1 and 2, with ranges of 2, 3 and 4."""
    room.write_images(tmp_path / "stub/rgb", [np.full((64, 128, 3), level, np.uint8) for level in range(3)])
    (tmp_path / "stub/depth").mkdir()
    (tmp_path / "stub/sequence.json").write_text('{"format_version": 1, "generator": "synpano"}')
    for index in range(3):
        Image.fromarray(np.full((64, 128), 2 + index, np.float32)).save(tmp_path / f"stub/depth/{index}.tiff")
    return tmp_path / "stub"


def test_a_source_whose_name_is_not_utf8_is_saved_and_found_again(generated_stub, tmp_path):
    source = generated_stub.rename(tmp_path / os.fsdecode("café".encode("latin-1")))
    run(Job(open_sequence(source, stop=np.int64(2)), Method("listener", "", Config(), Listener), {}), tmp_path / "run")
    assert (tmp_path / "run" / read_record(tmp_path / "run").source_path).samefile(source)


def test_weights_count_by_their_content(sequence, tmp_path):
    def work(name, content):
        (tmp_path / name).write_bytes(content)
        settings = {"depth": "depth-anywhere", "depth_weights": tmp_path / name}
        return Job(open_sequence(sequence), METHODS["cube-splat"], settings).work()

    assert work("a.pth", b"one") == work("b.pth", b"one") != work("b.pth", b"another")


def test_a_methods_hash_covers_what_it_imports_and_no_other_method(tmp_path, monkeypatch):
    package = tmp_path / "theirs"
    package.mkdir()
    texts = {"__init__": "", "a": "def create():\n    from . import (\n        b,  # c\n    )\n", "c": "", "d": ""}
    for name, text in (texts | {"b": "import json, theirs.d\nfrom cubesplat.geometry import exp\n"}).items():
        (package / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    method = Method("theirs", "", Settings(), importlib.import_module("theirs.a").create)

    def hash_after_editing(name):
        (package / f"{name}.py").write_text("edited = True")
        code_hash._text.cache_clear(), code_hash._hash_of.cache_clear()
        return code_hash.code_hash(method)

    assert code_hash.code_hash(method) == hash_after_editing("c") != hash_after_editing("d")
    ours = code_hash.sources("cubesplat.runs.runner", METHODS["cube-splat"].create.__module__)
    assert {"cubesplat.kernels.simd", "cubesplat.splatting.cuda", "cubesplat.sequences.video"} <= set(ours)
    assert not [name for name in ours if name.startswith(("baselines", "cubesplat.viewer", "cubesplat.api"))]
