"""What the CUDA back end moves and waits for. None of it needs a GPU."""

import pickle
import threading
from collections import Counter

import gsplat
import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.rig import Rig
from cubesplat.plus.config import PlusConfig
from cubesplat.plus.system import PlusSlam
from cubesplat.slam.config import Config
from cubesplat.slam.frame import Frame
from cubesplat.slam.mapping import RATES, Mapper
from cubesplat.slam.system import Slam
from cubesplat.splatting.cpu.backend import CpuRasterizer
from cubesplat.splatting.cuda import GsplatRasterizer
from cubesplat.splatting.rasterizer import STEPS, MapState, Target
from tests import gsplat_stand_in, room, twin

RIG = Rig.cube(32)
RARELY = {"densify_every": 1000, "reset_opacity_every": 1000}


@pytest.fixture
def state(monkeypatch):
    gsplat_stand_in.replace_kernels(monkeypatch)
    return MapState.fresh(twin.random_gaussians(50, 0))


def targets():
    image, weights, valid = np.zeros((32, 32, 3), np.uint8), np.ones((32, 32), np.uint8), np.ones((32, 32), bool)
    return [Target(pose, image, weights, valid) for pose in RIG.face_poses(np.eye(4))]


class NoBlockingCopies(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        # A list as an index is a blocking copy from the host, which happens out of this mode's sight.
        assert operation.overloadpacket not in (torch.ops.aten.index, torch.ops.aten.index_put_)
        if operation is torch.ops.aten._to_copy.default and kwargs.get("device", args[0].device) != args[0].device:
            assert kwargs.get("non_blocking")
        elif len({leaf.device for leaf in torch.utils._pytree.tree_leaves(args) if torch.is_tensor(leaf)}) > 1:
            pytest.fail(f"{operation} copies from the host")
        return operation(*args, **kwargs)


def test_an_iteration_is_one_call_of_gsplat_and_never_waits_for_the_device(state, monkeypatch):
    """Tensors on `meta` hold no values, so reading one, copying it to the host or indexing by a mask raises."""
    splats, views, real = GsplatRasterizer("meta", state), [], gsplat.rasterization

    def counted(**arguments):
        views.append(len(gsplat_stand_in.checked_arguments(**arguments)["viewmats"]))
        return real(**arguments)

    monkeypatch.setattr(gsplat, "rasterization", counted)
    with NoBlockingCopies():
        splats._iterate(targets(), RATES, 0.02)
    assert views == [6]


def test_the_caller_goes_on_while_iterations_run_and_sees_them_all_done(state, monkeypatch):
    splats, gate, real = GsplatRasterizer("cpu", state), threading.Event(), gsplat.rasterization
    monkeypatch.setattr(gsplat, "rasterization", lambda **arguments: gate.wait(20) and real(**arguments))
    for _ in range(3):
        splats.fit(targets(), RATES, 0.02)
    gate.set()
    assert pickle.loads(pickle.dumps(splats)).download().usage[:, STEPS].max() == 3


def test_a_failed_iteration_is_raised_by_the_next_call(state):
    splats = GsplatRasterizer("cpu", state)
    splats.fit([targets()[0]._replace(weights=np.ones((8, 8), np.uint8))], RATES, 0.02)
    with pytest.raises(RuntimeError, match="size"):
        splats.painted()


def test_a_keyframe_is_uploaded_once_and_freed_when_it_retires(state, monkeypatch):
    splats, sent = GsplatRasterizer("cpu", state), Counter()
    send = splats._send

    def counted(array):
        if array.shape[:2] == (32, 32):
            sent[array.tobytes()] += 1
        return send(array)

    monkeypatch.setattr(splats, "_send", counted)
    rng, keyframes = np.random.default_rng(0), []
    mapper = Mapper(RIG, splats, Config(**RARELY), rng)
    for index in range(3):
        faces = rng.integers(256, size=(6, 32, 32, 3), dtype=np.uint8)
        keyframes.append(Frame(index, faces, valid=rng.random((6, 32, 32)) < 0.9))
        mapper.fit_newest(keyframes)
    mapper.close(keyframes)
    splats.wait()
    assert all(sent[face.tobytes()] for frame in keyframes for face in (*frame.faces, *frame.valid))
    assert set(sent.values()) == {1}

    held = len(splats._images)
    keyframes[0].retire(keyframes[1])
    mapper.close(keyframes[1:])
    splats.fit(targets(), RATES, 0.02)  # temporaries, which leave nothing behind
    splats._worker.shutdown()
    assert len(splats._images) == held - 12


@pytest.mark.parametrize(("system", "config"), [(Slam, Config), (PlusSlam, PlusConfig)])
def test_keyframes_never_copy_the_whole_map_except_to_control_its_density(system, config, monkeypatch):
    monkeypatch.setattr(CpuRasterizer, "download", lambda _: pytest.fail("the map was downloaded"))
    slam = system(Camera(Equirect(512, 256)), config(**RARELY))
    for image in room.panoramas(room.path(10)):
        slam.process(image)
    assert len(slam.keyframes) > 2
