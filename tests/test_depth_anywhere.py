import pickle
import zlib

import numpy as np
import pytest
import torch
from PIL import Image

from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import CUBE, Rig
from cubesplat.depth.anywhere import DepthAnywhere, Inputs
from cubesplat.depth.anywhere.checkpoint import load_network
from cubesplat.depth.anywhere.network import UniFuse
from cubesplat.errors import CubeSplatError
from cubesplat.geometry import normalise


def stand_in(name, shape):
    """A tensor drawn from its name, at a scale that keeps the activations alive."""
    z = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
    if len(shape) > 1:
        return z / np.sqrt(z[0].size)
    return 0.1 * z + name.endswith(("weight", "running_var"))


def save_stand_in(path, shapes, grids):
    arrays = {name: stand_in(name, shape) for name, shape in shapes.items() if shape and name not in grids}
    tensors = {name: torch.tensor(array, dtype=torch.float32) for name, array in (arrays | dict(grids)).items()}
    torch.save({"model": tensors | {"max_depth": torch.tensor(10.0)}}, path)
    return path


@pytest.fixture(scope="module")
def shapes():
    with torch.device("meta"):
        return {name: tuple(tensor.shape) for name, tensor in UniFuse().state_dict().items()}


def colour_of(rays):
    return 127.5 + 127.5 * np.sin(normalise(rays) @ [[9, 2, 5], [3, 11, -4], [-6, 4, 8]])


def painted(size):
    return colour_of(Rig.cube(size).rays()).round().astype(np.uint8)


def test_it_matches_the_original_network(reference_data, shapes, tmp_path):
    folder = reference_data / "depth-anywhere"
    rows = [line.split("\t") for line in (folder / "tensors.tsv").read_text().splitlines()[1:]]
    assert {name: tuple(int(n) for n in shape.split(",") if n) for name, shape in rows} == shapes
    weights = save_stand_in(tmp_path / "stand-in.pth", shapes, np.load(folder / "sample_grids.npz"))
    panorama, strip = (np.array(Image.open(folder / f"{name}_input.png")) for name in ("panorama", "cube"))
    faces = np.stack(np.split(strip, 6, axis=1))
    output = load_network(weights)(torch.tensor(panorama), torch.tensor(faces)).numpy()
    assert np.abs(output[::4, ::4] - np.load(folder / "expected.npy")).max() < 1e-3

    # From our own faces, every face must come out the same way up, and the result near the original's.
    resample = Resampler(Camera(Equirect(1024, 512)), Rig.cube(256))
    assert np.abs(Inputs()(resample(panorama))[1] - faces).mean(axis=(1, 2, 3)).max() < 2.5
    error = np.abs(DepthAnywhere(weights)(resample(panorama)) - resample(output)).mean()
    assert error < 0.02


@pytest.mark.parametrize("size", [192, 256, 512])
def test_the_inputs_are_a_panorama_and_faces_from_edge_to_edge(size):
    panorama, faces = Inputs()(painted(size))
    assert np.abs(panorama - colour_of(Equirect(1024, 512).rays())).max() < 2
    x, y = np.meshgrid(*[np.linspace(-1, 1, 256)] * 2)
    rays = np.stack([x, y, np.ones_like(x)], axis=-1) @ np.array(list(CUBE.values()))[:, None]
    assert np.abs(faces - colour_of(rays)).mean() < 0.3 < np.abs(painted(256) - colour_of(rays)).mean()


def test_the_result_lies_on_our_faces_and_a_pickle_holds_no_weights(shapes, tmp_path):
    """Weights that pass the panorama's red through the finest skip connection, and nothing else."""
    tensors = {name: torch.zeros(shape) for name, shape in shapes.items()}
    for name in ("equi_encoder.bn1.weight", "equi_encoder.bn1.running_var", "max_depth"):
        tensors[name] += 1
    tensors["equi_encoder.bn1.bias"] += 3
    tensors["equi_encoder.conv1.weight"][0, 0, 3:5, 3:5] = 0.25
    tensors["equi_decoder.11.conv.weight"][0, 0] = 2  # the gate halves it
    for layer, source in (("12.conv", 32), ("13.conv", 0), ("14.conv", 0), ("15", 0)):
        tensors[f"equi_decoder.{layer}.conv.weight"][0, source, 1, 1] = 1
    tensors["equi_decoder.15.conv.bias"] -= 3
    torch.save({"state_dict": tensors}, tmp_path / "red é.pth")

    pickled = pickle.dumps(DepthAnywhere(tmp_path / "red é.pth"))
    assert len(pickled) < 1000
    faces = painted(64)
    expected = 1 / (1 + np.exp(-(faces[..., 0] / 255 - 0.485) / 0.229))
    assert np.abs(pickle.loads(pickled)(faces) - expected).max() < 0.03


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"equi_decoder.15.conv.bias": None}, "no tensor 'equi_decoder.15.conv.bias'"),
        ({"equi_encoder.conv1.weight": torch.zeros(64, 4, 7, 7)}, r"\[64, 4, 7, 7\], not \[64, 3, 7, 7\]"),
        ({"max_depth": torch.tensor(np.nan)}, "NaN or infinity in 'max_depth'"),
        ({"fc.weight": torch.zeros(1)}, "unknown entry 'fc.weight'"),
        ({"max_depth": Equirect(2, 1)}, "holds more than PyTorch tensors"),
    ],
)
def test_another_checkpoint_is_refused(shapes, tmp_path, change, message):
    torch.save({name: torch.zeros(()).expand(shape) for name, shape in shapes.items()} | change, tmp_path / "other.pth")
    with pytest.raises(CubeSplatError, match=message):
        DepthAnywhere(tmp_path / "other.pth")


def test_a_damaged_or_missing_file_is_refused(tmp_path):
    path = tmp_path / "weights.pth"
    with pytest.raises(CubeSplatError, match="there is no file"):
        DepthAnywhere(path)
    torch.save({"max_depth": torch.zeros(1000)}, path)
    for content in (path.read_bytes()[:2000], b"", b"<!DOCTYPE html><html>Quota exceeded</html>"):
        path.write_bytes(content)
        with pytest.raises(CubeSplatError, match="is damaged"):
            DepthAnywhere(path)
