"""The loss of 3D Gaussian Splatting, 0.8 · L1 + 0.2 · (1 − SSIM), as a mean over pixels and channels.

SSIM's gradient takes two blurs, each with zeros outside the image, which makes it its own adjoint. To stay in cache,
rows of red, green and blue side by side pass through rings that are as high as the window.
"""

import cv2
import numpy as np

from cubesplat.kernels import simd
from cubesplat.kernels.jit import inlined, kernel
from cubesplat.kernels.simd import LANES, Lanes
from cubesplat.kernels.threads import share, tasks
from cubesplat.splatting.rasterizer import Rendering

SSIM_SHARE = 0.2
C1, C2 = 0.01**2, 0.03**2
REACH, TAPS = 5, 11
_WINDOW = cv2.getGaussianKernel(TAPS, 1.5, cv2.CV_32F).ravel()
_TURNED = np.array([np.roll(_WINDOW, newest + 1) for newest in range(TAPS)])  # the window, by a ring's newest place
_BAND = 128  # rows to a task, which also reads 2 · REACH on either side


@inlined
def _unpack(channels: np.ndarray, target: np.ndarray, valid: np.ndarray, out: np.ndarray) -> None:
    """One row as `out` [3, ·]: drawn, wanted and valid."""
    for i in range(len(valid)):
        out[1, i], out[2, i] = target[i] * valid[i] / np.float32(255), valid[i]
    for pixel in range(len(channels)):
        for channel in range(3):
            out[0, 3 * pixel + channel] = channels[pixel, channel] * valid[3 * pixel + channel]


@inlined
def _across(lines: np.ndarray, ring: np.ndarray, newest: int) -> None:
    """Blur `lines` [P, width + 32], whose margins are zero, into one place of `ring` [P, TAPS, width]."""
    for plane in range(len(ring)):
        line, out = lines[plane], ring[plane, newest]
        for at in range(0, len(out), LANES):
            total = simd.broadcast(0.0)
            for tap in range(TAPS):
                total += simd.load(line, LANES + at + 3 * (tap - REACH)) * _WINDOW[tap]
            simd.store(out, at, total)


@inlined
def _down(ring: np.ndarray, plane: int, newest: int, at: int) -> Lanes:
    """The blur of the row that entered REACH before the newest."""
    total = simd.broadcast(0.0)
    for place in range(TAPS):
        total += simd.load(ring, (plane * TAPS + place) * ring.shape[2] + at) * _TURNED[newest, place]
    return total


@inlined
def _products(pixels: np.ndarray, lines: np.ndarray) -> None:
    for at in range(0, pixels.shape[1], LANES):
        x, y = simd.load(pixels[0], at), simd.load(pixels[1], at)
        for plane, product in enumerate((x, y, x * y, x * x + y * y)):
            simd.store(lines[plane], LANES + at, product)


@inlined
def _ssim_slopes(moments: np.ndarray, newest: int, valid: np.ndarray, lines: np.ndarray) -> None:
    """Half of SSIM's derivatives for the local means of x and of x·y, and minus its derivative for that of x²."""
    for at in range(0, len(valid), LANES):
        mean_x, mean_y = _down(moments, 0, newest, at), _down(moments, 1, newest, at)
        product, squares = mean_x * mean_y, mean_x * mean_x + mean_y * mean_y
        brightness, brightness_norm = product * 2.0 + C1, squares + C1
        structure = (_down(moments, 2, newest, at) - product) * 2.0 + C2
        structure_norm = _down(moments, 3, newest, at) - squares + C2
        factor = simd.load(valid, at) / (brightness_norm * structure_norm)
        ssim = brightness * structure * factor
        by_square = ssim / structure_norm
        by_mean = mean_y * (structure - brightness) * factor + mean_x * (by_square - ssim / brightness_norm)
        for plane, slope in enumerate((by_mean, brightness * factor, by_square)):
            simd.store(lines[plane], LANES + at, slope)


@inlined
def _finish(slopes: np.ndarray, newest: int, pixels: np.ndarray, out: np.ndarray) -> None:
    """One row of the gradient, `out` [S, 5]. It takes the place of the drawn colours on its way."""
    for at in range(0, pixels.shape[1], LANES):
        x, y, valid = simd.load(pixels[0], at), simd.load(pixels[1], at), simd.load(pixels[2], at)
        by_ssim = _down(slopes, 0, newest, at) + y * _down(slopes, 1, newest, at) - x * _down(slopes, 2, newest, at)
        sign = simd.where_less(x, y, -1.0, simd.where_less(y, x, 1.0, 0.0))
        slope = sign * (1 - SSIM_SHARE) - by_ssim * (2 * SSIM_SHARE)
        simd.store(pixels[0], at, slope * valid * (1 / (3 * len(out) ** 2)))
    for pixel in range(len(out)):
        for channel in range(5):
            out[pixel, channel] = pixels[0, 3 * pixel + channel] if channel < 3 else np.float32(0)


@kernel
def _gradient(
    counter: np.ndarray,
    channels: np.ndarray,  # [S, S, 5]
    target: np.ndarray,  # [S, 3 S]
    valid: np.ndarray,  # [S, 3 S]
    gradient: np.ndarray,  # out [S, S, 5]
) -> None:
    size, width = len(target), -(-target.shape[1] // LANES) * LANES
    pixels, lines = np.zeros((TAPS, 3, width), np.float32), np.zeros((4, width + 2 * LANES), np.float32)
    moments, slopes = np.empty((4, TAPS, width), np.float32), np.empty((3, TAPS, width), np.float32)
    for band in tasks(counter, -(-size // _BAND)):
        top = band * _BAND
        for row in range(top - 2 * REACH, min(top + _BAND, size) + 2 * REACH):
            newest = row % TAPS
            if 0 <= row < size:
                _unpack(channels[row], target[row], valid[row], pixels[newest])
            else:
                pixels[newest] = 0
            _products(pixels[newest], lines)
            _across(lines, moments, newest)
            if row >= top:
                _ssim_slopes(moments, newest, pixels[(row - REACH) % TAPS, 2], lines)
                _across(lines, slopes, newest)
            if row >= top + 2 * REACH:
                _finish(slopes, newest, pixels[(row - 2 * REACH) % TAPS], gradient[row - 2 * REACH])


def loss_gradient(target: np.ndarray, valid: np.ndarray, rendering: Rendering) -> np.ndarray:
    """For each of the rendering's channels. `target` is uint8 [S, S, 3]; `valid` is 0 or 1, float32 of that shape."""
    size, gradient = len(target), np.empty_like(rendering.channels)
    images = target.reshape(size, -1), valid.reshape(size, -1)
    share(_gradient, rendering.channels, *images, gradient, cores=-(-size // _BAND))
    return gradient
