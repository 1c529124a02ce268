"""What a range image says of the surface between its pixel centres."""

from typing import NamedTuple

import numpy as np


class Patches(NamedTuple):
    pixel: tuple[np.ndarray, np.ndarray]  # the row and column of the nearest pixel
    range: np.ndarray  # [N] along the ray that was asked for, to the patch's plane
    normal: np.ndarray  # [N, 3] of any length and sign
    bend: np.ndarray  # [N] how far the patch leaves its plane, as a share of its range; not finite beside the sky


def patches(rays: np.ndarray, ranges: np.ndarray, points: np.ndarray, directions: np.ndarray) -> Patches:
    """The planes through the 3×3 pixels about image `points` [N, 2], which unit `directions` [N, 3] project to.

    An edge shows as a large `bend`. On a flat patch the range is exact at any resolution.
    """
    height, width = ranges.shape
    column, row = points.astype(int).T
    rows = row.clip(1, height - 2)[:, None] + np.repeat([-1, 0, 1], 3)
    columns = (column[:, None] + np.tile([-1, 0, 1], 3)) % width
    corners = rays[rows, columns] * ranges[rows, columns][..., None]
    normal = np.cross(corners[:, 5] - corners[:, 3], corners[:, 7] - corners[:, 1])
    offset = (normal * corners[:, 4]).sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        bend = np.abs(offset[:, None] / np.einsum("nki,ni->nk", corners, normal) - 1).max(axis=1)
        distance = offset / (normal * directions).sum(axis=1)
    return Patches((row.clip(0, height - 1), columns[:, 4]), distance, normal, bend)
