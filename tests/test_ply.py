import numpy as np
import pytest
from plyfile import PlyData, PlyElement

from cubesplat.errors import CubeSplatError
from cubesplat.splatting.ply import read_map, write_map

BASE = "x y z f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3"


def write(path, rest, base=BASE):
    names = base.split() + [f"f_rest_{index}" for index in range(rest)]
    table = np.random.default_rng(0).normal(size=(50, len(names))).astype(np.float32)
    vertices = table.view([(name, "<f4") for name in names])[:, 0]
    PlyData([PlyElement.describe(vertices, "vertex")]).write(path)
    return table


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_view_dependent_colour_matches_gsplat_and_survives_a_rewrite(tmp_path, degree):
    import torch
    from gsplat.cuda._torch_impl import _spherical_harmonics

    count, centre = (degree + 1) ** 2 - 1, np.array([0.3, -0.2, 0.5], np.float32)
    table = write(tmp_path / "theirs.ply", 3 * count)
    by_channel = table[:, 14:].reshape(-1, 3, count)
    coefficients = np.concatenate([table[:, None, 3:6], by_channel.transpose(0, 2, 1)], axis=1)
    expected = _spherical_harmonics(degree, torch.tensor(table[:, :3] - centre), torch.tensor(coefficients)) + 0.5
    write_map(tmp_path / "ours.ply", read_map(tmp_path / "theirs.ply"))
    assert np.allclose(read_map(tmp_path / "ours.ply").seen_from(centre).colours, expected.clamp(min=0), atol=1e-5)


@pytest.mark.parametrize(("rest", "base", "message"), [(0, "x y z", "no scale_0"), (7, BASE, "7 f_rest values")])
def test_other_ply_files_are_refused(tmp_path, rest, base, message):
    write(tmp_path / "cloud.ply", rest, base)
    with pytest.raises(CubeSplatError, match=message):
        read_map(tmp_path / "cloud.ply")
