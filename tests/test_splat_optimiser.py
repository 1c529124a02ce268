import numpy as np
import pytest
import torch

from baselines.splats.growth import on_points
from baselines.splats.optimiser import RATES, Optimiser
from cubesplat.geometry import exp
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.gaussians import COLOUR, LOG_SCALE, Gaussians
from cubesplat.splatting.rasterizer import View
from tests import twin
from tests.test_rasterizer import whole


def views():
    def view(twist, size):
        upstream = np.random.default_rng(size).normal(size=(size, size, 5)) / size**2
        return View(exp(np.array(twist)), size, lambda rendering: upstream)

    return [view([0, 0, 0, 0, 0, 0], 32), view([0.1, 0, 0, 0, 0.4, 0], 16), view([0, 0.1, 0, 0, 2.0, 0], 48)]


def optimiser_of(gaussians):
    optimiser = Optimiser("cpu", np.random.default_rng(0))
    optimiser.add(gaussians, 7)
    return optimiser


def test_steps_equal_torchs_adam_on_the_summed_losses_and_the_isotropy_term():
    gaussians = twin.random_gaussians(300, 0, 0.3)
    optimiser, rows = optimiser_of(gaussians), torch.tensor(gaussians.rows, requires_grad=True)
    adam, rates = torch.optim.Adam([rows], lr=1, eps=1e-15), torch.tensor(RATES.row())
    for _ in range(4):
        before = rows.detach().clone()
        splats = create_rasterizer("cpu", Gaussians(before.numpy()))
        rows.grad = torch.tensor(sum(whole(gradients, 300) for gradients in splats.gradients(views())))
        scales = rows[:, LOG_SCALE].exp()
        (0.5 * (scales - scales.mean(dim=1, keepdim=True)).abs().mean()).backward()
        adam.step()
        rows.data = before + rates * (rows.data - before)
        rows.data[:, COLOUR].clamp_(min=0)
        optimiser.step(views(), RATES, isotropy=0.5)
    errors = np.abs(optimiser.gaussians.rows - rows.detach().numpy())[:, :14] / RATES.row()[:14]
    assert np.percentile(errors, 99, axis=0).max() < 0.02


def test_densifying_clones_the_small_splits_the_large_and_prunes_the_faint():
    means = np.array([[-0.5, 0, 2], [0.5, 0, 2], [0, 0.5, 2], [0, 5, 0]])  # the last is out of every view
    scales, opacities = np.array([[0.05], [0.2], [0.05], [0.05]]), np.array([0.9, 0.9, 0.1, 0.9])
    rows = Gaussians.create(means, scales, np.array([1, 0, 0, 0]), opacities, np.ones(3)).rows
    optimiser = Optimiser("cpu", np.random.default_rng(0))
    for tag, row in enumerate(rows):
        optimiser.add(Gaussians(row[None]), tag)
    optimiser.step(views(), RATES)
    optimiser.densify(1e-9, split_above=0.1, min_opacity=0.5)
    order = np.argsort(optimiser.tags)
    assert optimiser.tags[order].tolist() == [0, 0, 1, 1, 3]
    assert optimiser.gaussians.scales[order, 0] == pytest.approx([0.05, 0.05, 0.125, 0.125, 0.05], rel=0.01)
    optimiser.densify(1e-9, split_above=0.1, min_opacity=0.5, max_scale=0.1)  # nothing has pulled since
    assert sorted(optimiser.tags) == [0, 0, 3]
    optimiser.reset_opacity(0.4, optimiser.tags == 3)
    assert sorted(optimiser.gaussians.opacities) == pytest.approx([0.4, 0.9, 0.9], abs=0.01)


def test_an_empty_map_takes_steps():
    optimiser = optimiser_of(on_points(np.ones((1, 3)), np.ones((1, 3)), 0.5))
    assert not optimiser.step(views(), RATES, isotropy=10)[0].camera.any()
    optimiser.densify(1e-4, 0.1, 0.5)
    assert len(optimiser.gaussians) == 0


def test_seeds_are_as_wide_as_their_three_neighbours_are_far():
    points = np.array([[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 2], [9, 9, 9]])
    assert on_points(points, np.ones((5, 3)), 0.5, spread=0.1).scales[0] == pytest.approx([0.1 * 3**0.5] * 3)
