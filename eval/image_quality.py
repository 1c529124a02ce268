"""PSNR and SSIM of images with values from 0 to 1."""

import cv2
import numpy as np

WINDOW, SIGMA = 11, 1.5


def psnr(mean_squared_error: float) -> float:
    """At most 100 dB, so that identical images give a number."""
    return float(-10 * np.log10(max(mean_squared_error, 1e-10)))


def ssim(a: np.ndarray, b: np.ndarray) -> float:
    """Wang et al.'s, for [H, W, 3]: the mean over channels and over all Gaussian windows that fit the image."""

    def local_mean(image: np.ndarray) -> np.ndarray:
        edge = WINDOW // 2
        return cv2.GaussianBlur(image, (WINDOW, WINDOW), SIGMA)[edge:-edge, edge:-edge]

    mean_a, mean_b = local_mean(a), local_mean(b)
    product, squares = mean_a * mean_b, mean_a**2 + mean_b**2
    covariance, variances = local_mean(a * b) - product, local_mean(a * a + b * b) - squares
    index = (2 * product + 0.01**2) * (2 * covariance + 0.03**2) / ((squares + 0.01**2) * (variances + 0.03**2))
    return float(index.mean(dtype=np.float64))
