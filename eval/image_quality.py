"""PSNR, SSIM and WS-PSNR of images with values from 0 to 1. Masked pixels count in none of them."""

import hashlib
from typing import NamedTuple

import cv2
import numpy as np

from cubesplat.kernels.threads import each
from eval.scores import ImageScores, Quality
from eval.views import Views

WINDOW, SIGMA = 11, 1.5


class _Sums(NamedTuple):
    """Over one face's valid pixels, with means over the channels. Faces pool by adding these."""

    pixels: float
    squared_error: float
    drawn_squared: float
    drawn_times_error: float
    solid_angle: float
    weighted_squared_error: float
    windows: float
    similarity: float


def psnr(mean_squared_error: np.ndarray | float) -> np.ndarray:
    """At most 100 dB, so that identical images give a number."""
    return -10 * np.log10(np.maximum(mean_squared_error, 1e-10))


def ssim_map(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Wang et al.'s index of two [H, W, 3], for the Gaussian window round each pixel."""

    def local_mean(image: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(image, (WINDOW, WINDOW), SIGMA)

    mean_a, mean_b = local_mean(a), local_mean(b)
    product, squares = mean_a * mean_b, mean_a**2 + mean_b**2
    covariance, variances = local_mean(a * b) - product, local_mean(a * a + b * b) - squares
    return (2 * product + 0.01**2) * (2 * covariance + 0.03**2) / ((squares + 0.01**2) * (variances + 0.03**2))


def whole_windows(valid: np.ndarray) -> np.ndarray:
    """The pixels [H, W] whose window lies in the image and holds no masked pixel."""
    window = np.ones((WINDOW, WINDOW), np.uint8)
    return cv2.erode(valid.astype(np.uint8), window, borderType=cv2.BORDER_CONSTANT, borderValue=(0,)) > 0


def score_images(views: Views, frames: list[int]) -> ImageScores:
    solid_angles = (views.rig.face_rays[..., 2] ** 3 * views.valid).astype(np.float32)
    # SSIM is the dear part, and the poles need it only from a method that maps them.
    compared = {face for faces in views.sets.values() for face in faces}
    windows = [whole_windows(valid & (face in compared)) for face, valid in enumerate(views.valid)]

    def add_up(face: int, real: np.ndarray, drawn: np.ndarray) -> _Sums:
        error, count = real - drawn, np.count_nonzero(windows[face])
        squared = np.square(error)
        similarity = sum(cv2.mean(ssim_map(real, drawn), windows[face].view(np.uint8))) / 3 if count else 0
        return _Sums(
            np.count_nonzero(views.valid[face]),
            _total(squared),
            _total(np.square(drawn)),
            _total(drawn * error),
            solid_angles[face].sum(dtype=np.float64),
            np.einsum("i,ic->", solid_angles[face].ravel(), squared.reshape(-1, 3), dtype=np.float64) / 3,
            count,
            similarity * count,
        )

    rows, pixels = [], hashlib.sha256(repr(views.sets).encode() + views.valid.tobytes())
    for index in frames:
        real, drawn = views.real(index), views.drawn(index)
        rows.append(each(lambda task: add_up(*task), zip(range(len(real)), real, drawn, strict=True)))
        for face in sorted(compared):
            pixels.update(real[face].data)
            pixels.update(drawn[face].data)
    table = np.array(rows)  # [frames, faces, sums]
    sphere = _Sums(*table.sum(axis=1).T)
    return ImageScores(
        **{name: _quality(_Sums(*table[:, faces].sum(axis=1).T)) for name, faces in views.sets.items()},
        ws_psnr=np.mean(psnr(sphere.weighted_squared_error / sphere.solid_angle)) if views.valid.any() else None,
        frames=frames,
        face_size=views.rig.size,
        against="clean frames" if views.clean else "input frames",
        digest=pixels.hexdigest()[:16],
    )


def _total(image: np.ndarray) -> float:
    return sum(cv2.sumElems(image)) / 3


def _quality(sums: _Sums) -> Quality | None:
    """From sums that hold a value for each frame."""
    if not np.all(sums.pixels):
        return None
    explained = sums.drawn_times_error**2 / np.maximum(sums.drawn_squared, 1e-12)  # by the least-squares gain
    return Quality(
        psnr=np.mean(psnr(sums.squared_error / sums.pixels)),
        ssim=float(np.mean(sums.similarity / sums.windows)) if np.all(sums.windows) else None,
        psnr_after_gain=np.mean(psnr((sums.squared_error - explained) / sums.pixels)),
    )
