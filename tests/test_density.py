import numpy as np
import pytest

from cubesplat.cameras.rig import Rig
from cubesplat.slam.config import Config
from cubesplat.slam.density import RESET_OPACITY, densify_and_prune, reset_opacity
from cubesplat.slam.frame import Frame
from cubesplat.slam.mapping import JUDGED, Mapper
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.gaussians import TAG, Gaussians
from cubesplat.splatting.rasterizer import MapState

# opacity, longest σ, then usage: steps, summed screen gradient, visits, peak weight
CASES = {
    "settled": (0.9, 0.1, 9, 0.1, 5, 4),
    "faint": (0.01, 0.1, 9, 0.1, 5, 4),
    "hidden": (0.9, 0.1, 9, 0.1, 5, 0.05),
    "out of sight": (0.9, 0.1, 9, 0, 0, 0),
    "pulled and large": (0.9, 0.1, 9, 50, 5, 4),
    "pulled and small": (0.75, 0.001, 9, 50, 5, 4),
    "oversized": (0.9, 0.5, 9, 0.1, 5, 4),
}


@pytest.fixture
def state():
    table, count = np.array(list(CASES.values())), len(CASES)
    colours = np.arange(count)[:, None] * np.ones(3)  # to tell the descendants apart
    means, quats = np.tile([0, 0, 2.0], (count, 1)), np.tile([1.0, 0, 0, 0], (count, 1))
    state = MapState.fresh(Gaussians.create(means, table[:, 1:2] * [0.5, 1, 0.1], quats, table[:, 0], colours))
    state.usage[:] = table[:, 2:]
    return state


def test_clone_split_and_prune(state):
    after = densify_and_prune(state, np.zeros(3), 128, np.random.default_rng(0))
    of = {name: Gaussians(after.rows[after.gaussians.colours[:, 0] == i]) for i, name in enumerate(CASES)}
    assert [len(descendants) for descendants in of.values()] == [1, 0, 0, 1, 2, 2, 2]
    np.testing.assert_allclose(of["pulled and large"].means, [[0, 0.06, 2], [0, -0.06, 2]], atol=1e-6)
    np.testing.assert_allclose(of["pulled and large"].scales, [[0.05, 0.0625, 0.01]] * 2, rtol=1e-5)
    np.testing.assert_allclose(of["pulled and small"].opacities, 0.5, rtol=1e-5)
    assert after.usage[0].tolist() == [9, 0, 0, 0]


def test_opacity_reset_spares_what_could_not_recover(state):
    expected = [RESET_OPACITY, 0.01, RESET_OPACITY, 0.9, *[RESET_OPACITY] * 3]
    np.testing.assert_allclose(reset_opacity(state).gaussians.opacities, expected, rtol=1e-5)


def test_what_old_keyframes_seeded_is_not_pruned_from_afar(state):
    hidden = MapState(*(part[[list(CASES).index("hidden")] * 2] for part in state))
    hidden.rows[:, TAG] = 0, 1
    splats, faces = create_rasterizer(), np.zeros((6, 64, 64, 3), np.uint8)
    splats.upload(hidden)
    mapper = Mapper(Rig.cube(64), splats, Config(densify_every=1, mapping_iterations=1), np.random.default_rng(0))
    mapper.fit_newest([Frame(index, faces) for index in range(JUDGED + 1)])
    assert splats.download().rows[:, TAG].tolist() == [0]
