"""Merging a frame's samples with its neighbours', which fall elsewhere on the same surfaces and so smooth its edges."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cubesplat.cameras.equirect import Equirect
from cubesplat.geometry import invert
from cubesplat.kernels.threads import each

_FILTER = np.array([0.0258, 0.2419, 0.4646, 0.2419, 0.0258])  # Cycles' Blackman-Harris filter, at half-pixel steps
_TOLERANCE = 0.25  # pixels of likely misalignment at which a neighbour counts for half
_SLIP, _TRACED_SLIP = 0.02, 0.4  # the share of a surface's parallax by which its highlights, or reflections, slide


@dataclass(frozen=True)
class Exposure:
    """A panorama at half-pixel steps, [2H − 1, 2W], so that it can be resampled. The even places are pixel centres."""

    world_from_camera: np.ndarray
    image: np.ndarray  # radiance and nearness, which is 1 / range, through the pixel filter
    doubt: np.ndarray  # the variance of the nearness that moves what the pixel shows


def expose(world_from_camera: np.ndarray, radiance: np.ndarray, ranges: np.ndarray, traced: np.ndarray) -> Exposure:
    nearness = 1 / ranges
    image = _filtered(np.dstack([radiance, nearness]))
    slip = np.where(traced, np.float32(_TRACED_SLIP), np.float32(_SLIP))
    return Exposure(world_from_camera, image, _filtered(nearness**2 * (1 + slip**2)) - image[..., 3] ** 2)


def merge(own: Exposure, neighbours: Sequence[Exposure], rays: np.ndarray) -> np.ndarray:
    """[H, W, 3] radiance along the pixels' `rays`. A neighbour counts where it surely shows the same thing."""
    centres, doubt = own.image[::2, ::2], own.doubt[::2, ::2]
    camera, nearness = Equirect(*doubt.shape[::-1]), centres[..., 3]

    def warp(other: Exposure) -> tuple[np.ndarray, np.ndarray]:
        other_from_own = (invert(other.world_from_camera) @ own.world_from_camera).astype(np.float32)
        turned, step = cv2.transform(rays, other_from_own[:3, :3]), other_from_own[:3, 3]
        seen = turned + nearness[..., None] * step
        u, v = cv2.split(2 * camera.project(seen) - 1)
        v = v.clip(1, len(other.image) - 2)  # only the sides wrap
        image = cv2.remap(other.image, u, v, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
        other_doubt = cv2.remap(other.doubt, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        occlusion = (image[..., 3] - nearness / np.sqrt(np.einsum("hwc,hwc->hw", seen, seen))) ** 2
        baseline2 = (step @ step - np.einsum("hwc,c->hw", turned, step) ** 2) * (camera.height / np.pi) ** 2
        weight = 1 / (1 + baseline2 * (doubt + other_doubt + occlusion) / _TOLERANCE**2)
        return weight[..., None] * image, weight

    warped = each(warp, neighbours)
    total = sum((image for image, _ in warped), centres)
    return total[..., :3] / sum((weight for _, weight in warped), np.ones_like(doubt))[..., None]


def _filtered(samples: np.ndarray) -> np.ndarray:
    wrapped = cv2.copyMakeBorder(samples, 0, 0, 2, 2, cv2.BORDER_WRAP)
    return np.ascontiguousarray(cv2.sepFilter2D(wrapped, -1, _FILTER, _FILTER)[:, 2:-2])
