"""Random sample consensus, for any model."""

from collections.abc import Callable, Iterable

import numpy as np

MISS_CHANCE = 1e-2  # of never having drawn a clean sample


def ransac(
    solve: Callable[[np.ndarray], Iterable[np.ndarray]],  # the models through a sample of the data's numbers
    errors: Callable[[np.ndarray], np.ndarray],  # [count], in tolerances
    count: int,
    sample_size: int,
    rng: np.random.Generator,
    trials: int,
) -> np.ndarray | None:
    """The model of least truncated squared error, or None if none fits more data than its own sample."""
    best, least, inliers = None, float(count), 0
    for trial in range(trials if count > sample_size else 0):
        if (1 - (inliers / count) ** sample_size) ** trial < MISS_CHANCE:
            break
        for model in solve(rng.choice(count, sample_size, replace=False)):
            misfit = np.fmin(errors(model), 1)
            if (cost := misfit @ misfit) < least:
                best, least, inliers = model, cost, int((misfit < 1).sum())
    return best if inliers > sample_size else None
