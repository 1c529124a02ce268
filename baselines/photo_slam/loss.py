"""The loss of 3D Gaussian Splatting, 0.8 · L1 + 0.2 · (1 − SSIM), as a mean over pixels and channels."""

import cv2
import numpy as np

from cubesplat.splatting.rasterizer import Rendering

SSIM_SHARE = 0.2
C1, C2 = 0.01**2, 0.03**2
_WINDOW = cv2.getGaussianKernel(11, 1.5, cv2.CV_32F)


def _blur(image: np.ndarray) -> np.ndarray:
    """With zeros outside the image, which makes it its own adjoint."""
    return cv2.sepFilter2D(image, -1, _WINDOW, _WINDOW, borderType=cv2.BORDER_CONSTANT)


def loss_gradient(target: np.ndarray, valid: np.ndarray, rendering: Rendering) -> np.ndarray:
    """For each of the rendering's channels. `target` is uint8 [S, S, 3]; `valid` is 0 or 1, float32 of that shape."""
    x, y = rendering.colour * valid, target * valid / np.float32(255)
    mean_x, mean_y = _blur(x), _blur(y)
    product, squares = mean_x * mean_y, mean_x * mean_x + mean_y * mean_y
    brightness, brightness_norm = 2 * product + C1, squares + C1
    structure, structure_norm = 2 * (_blur(x * y) - product) + C2, _blur(x * x + y * y) - squares + C2
    factor = valid / (brightness_norm * structure_norm)
    ssim = brightness * structure * factor
    by_square = ssim / structure_norm
    by_mean = mean_y * (structure - brightness) * factor + mean_x * (by_square - ssim / brightness_norm)
    by_ssim = 2 * (_blur(by_mean) + y * _blur(brightness * factor) - x * _blur(by_square))
    gradient = np.zeros_like(rendering.channels)
    gradient[..., :3] = ((1 - SSIM_SHARE) * np.sign(x - y) - SSIM_SHARE * by_ssim) * valid / x.size
    return gradient
