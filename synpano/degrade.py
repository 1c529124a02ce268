"""What a real camera does to a picture. Each effect follows from the seed and the frame's index alone."""

import numpy as np

from cubesplat.cameras.equirect import Equirect
from cubesplat.geometry import exp, transform_points
from synpano.sampling import sample

_NOISE_STREAM, _EXPOSURE_STREAM = 1, 2  # keep each effect's random numbers apart from the scene's and the path's
_DRIFT_PERIODS = (1.5, 6.0)  # seconds
_READ_SHARE = 0.05  # of the noise's variance at mid-grey; the rest is shot noise, which grows with the light
_FAR = 1e6  # metres to the sky
_MAX_GLIMPSES = 48


def _decode(levels: np.ndarray) -> np.ndarray:
    encoded = levels / 255
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


_LIGHT = _decode(np.arange(256)).astype(np.float32)
_STEPS = _decode(np.arange(255) + 0.5).astype(np.float32)


def to_light(colour: np.ndarray) -> np.ndarray:
    """8-bit sRGB to linear light from 0 to 1."""
    return _LIGHT[colour]


def to_colour(light: np.ndarray) -> np.ndarray:
    return np.searchsorted(_STEPS, light).astype(np.uint8)


def motion_blur(light: np.ndarray, ranges: np.ndarray, twist: np.ndarray) -> np.ndarray:
    """A panorama averaged while the camera moves from exp(−twist/2) to exp(twist/2) in its own frame.

    Each glimpse is warped from this one view, so what a near object hides stays hidden.
    """
    camera = Equirect(*ranges.shape[::-1])
    distance = np.where(ranges > 0, ranges, _FAR)
    points = (camera.rays() * distance[..., None]).astype(np.float32)
    streak = (np.linalg.norm(twist[3:]) + np.linalg.norm(twist[:3]) / distance.min()) * camera.width / (2 * np.pi)
    count = int(np.clip(np.ceil(streak), 2, _MAX_GLIMPSES))
    total = np.zeros_like(light)
    for time in (np.arange(count) + 0.5) / count - 0.5:
        total += sample(light, camera.project(transform_points(exp(time * twist).astype(np.float32), points)))
    return total / count


def exposure_gains(seconds: np.ndarray, stops: float, seed: int) -> np.ndarray:
    """The factor on the light at each time: three slow waves that together stay within ±`stops`."""
    rng = np.random.default_rng([seed, _EXPOSURE_STREAM])
    periods, phases = rng.uniform(*_DRIFT_PERIODS, 3), rng.random(3)
    return 2 ** (stops * np.sin(2 * np.pi * (seconds[:, None] / periods + phases)) @ (0.6, 0.3, 0.1))


def add_noise(light: np.ndarray, levels: float, seed: int, index: int) -> np.ndarray:
    """Shot and read noise, with a standard deviation of `levels` 8-bit levels at mid-grey."""
    spread = levels * (_STEPS[128] - _STEPS[127]) * np.sqrt(_READ_SHARE + (1 - _READ_SHARE) * light / _LIGHT[128])
    return light + spread * np.random.default_rng([seed, _NOISE_STREAM, index]).standard_normal(light.shape, np.float32)
