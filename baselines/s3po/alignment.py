"""Patch-wise alignment of a prior's scale to the map's, and the choice between the two depths."""

import numpy as np

PATCH, ROUNDS, SETTLED = 10, 4, 0.01
PATCH_TOLERANCE = 0.3  # of a patch's mean and of its deviation
PIXEL_TOLERANCE = 0.1  # in deviations of the patch
MIN_SHARE = 0.01  # of the pixels; with fewer that agree, the scale stays as it is
MAX_ERROR = 0.15


def _patches(depths: np.ndarray) -> np.ndarray:
    across = len(depths) // PATCH
    tiles = depths[: across * PATCH, : across * PATCH].reshape(across, PATCH, across, PATCH)
    return tiles.swapaxes(1, 2).reshape(across**2, PATCH**2)


def patch_scale(rendered: np.ndarray, prior: np.ndarray) -> float:
    """The factor that takes `prior` to `rendered`, where they agree in shape. Both are z [S, S], NaN if unknown."""
    both = np.stack([_patches(rendered), _patches(prior)])
    means, deviations = both.mean(axis=2, keepdims=True), both.std(axis=2, keepdims=True)
    shapes = (both - means) / (deviations + 1e-6)
    alike, scale = np.abs(shapes[0] - shapes[1]) < PIXEL_TOLERANCE, 1.0
    for _ in range(ROUNDS):
        agree = alike.copy()
        for of_rendered, of_prior in (means, deviations):
            agree &= np.abs(of_rendered - scale * of_prior) < PATCH_TOLERANCE * scale * of_prior
        if agree.mean() < MIN_SHARE:
            break
        previous, scale = scale, float(both[0, agree].mean() / both[1, agree].mean())
        if abs(scale - previous) < SETTLED:
            break
    return scale


def corrected(rendered: np.ndarray, prior: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """The rendered depth, except where it is unknown or far from what the scaled prior measured."""
    return np.where(np.isnan(rendered) | measured & (np.abs(rendered - prior) > MAX_ERROR * prior), prior, rendered)
