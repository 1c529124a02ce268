import numpy as np
import pytest
from scipy.linalg import expm

from cubesplat.geometry import adjoint, exp, interpolate, invert, log, skew

TWISTS = [np.random.default_rng(seed).uniform(-1, 1, 6) * size for seed in range(4) for size in (1, 1e-3, 1e-5, 1e-9)]


@pytest.mark.parametrize("twist", TWISTS)
def test_exp_is_the_matrix_exponential_and_log_undoes_it(twist):
    generator = np.zeros((4, 4))
    generator[:3, :3], generator[:3, 3] = skew(twist[3:]), twist[:3]
    np.testing.assert_allclose(exp(twist), expm(generator), atol=1e-13)
    np.testing.assert_allclose(log(exp(twist)), twist, atol=1e-13)
    np.testing.assert_allclose(exp(twist) @ invert(exp(twist)), np.eye(4), atol=1e-13)


@pytest.mark.parametrize("twist", TWISTS)
def test_adjoint_identity(twist):
    transform = exp(np.array([0.4, -2, 1, 0.9, -0.3, 1.7]))
    np.testing.assert_allclose(transform @ exp(twist), exp(adjoint(transform) @ twist) @ transform, atol=1e-13)


def test_repeated_extrapolation_stays_on_the_screw():
    step = np.array([0.03, 0, 0.01, 0.01, 0.05, 0])
    before, last = np.eye(4), exp(step)
    for _ in range(199):
        before, last = last, interpolate(before, last, 2)
    np.testing.assert_allclose(last, exp(200 * step), atol=1e-9)
