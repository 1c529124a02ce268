"""Light traced at a few key poses, and looked up by the surface points of the frames around them."""

import math
from typing import NamedTuple

import numpy as np

from cubesplat.kernels.jit import inlined, kernel
from cubesplat.kernels.threads import tasks
from cubesplat.kernels.vectors import Vector, plus, rotate, translation
from synpano.paths.bezier import travelled

# A key holds one cache line for each pixel, in world axes. The pixel's radiance is DIFFUSE + GLOSS.
POINT, NORMAL, INSTANCE, DIFFUSE, ALBEDO, GLOSS, CHANNELS = 0, 3, 6, 7, 10, 13, 16
_WEIGHT, _GLOSS_WEIGHT = 0, 1  # where a sum of pixels keeps its total weights
_ENOUGH = 0.8  # the weight of matching pixels under which the search widens
_DARK = 0.01  # an albedo that says little about the light on it


class Key(NamedTuple):
    pixels: np.ndarray  # [H, W, CHANNELS] float32; a negative albedo marks a pixel with no cached light
    camera_from_world: np.ndarray  # [4, 4]


def choose_keys(positions: np.ndarray, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """The key frames, about `spacing` metres apart, and each frame's place among them: 1.5 is half way from 1 to 2."""
    along = travelled(positions)
    marks = np.linspace(0, along[-1], math.ceil(along[-1] / spacing) + 1)
    nearest = np.rint(np.interp(marks, along, np.arange(len(along)))).astype(int)
    keys = nearest[np.unique(along[nearest], return_index=True)[1]]
    return keys, np.interp(along, along[keys], np.arange(len(keys)))


def key_shares(place: float, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The four keys about a place, and their [4, 2] shares of the diffuse light and of the gloss.

    Diffuse light is the same from everywhere, so all four average it. Gloss is interpolated between the nearest two.
    A share is zero as its key joins or leaves the four, so the light never jumps.
    """
    numbers = int(place) + np.arange(-1, 3)
    keys, distance = numbers.clip(0, count - 1), np.abs(numbers - place)
    diffuse = (1 - (distance / 2) ** 2) * (keys == numbers)
    return keys, np.stack([diffuse, np.maximum(1 - distance, 0) + 0.01 * diffuse], axis=1)


@kernel
def shade(
    counter: np.ndarray,
    radiance: np.ndarray,  # [h, w, 3+], added to
    points: np.ndarray,  # [h, w, 3]
    normals: np.ndarray,  # [h, w, 3+]
    instances: np.ndarray,  # [h, w]
    albedos: np.ndarray,  # [h, w, 3+]; negative where no light is to be added
    keys: tuple[Key, ...],
    shares: np.ndarray,  # [keys, 2]
) -> None:
    """Add albedo × diffuse light + gloss, each a weighted mean over the keys' pixels on the same surface."""
    sums = np.empty(CHANNELS, np.float32)
    for y in tasks(counter, len(points)):
        for x in range(points.shape[1]):
            if albedos[y, x, 0] < 0 or instances[y, x] == 0:
                continue
            point = (points[y, x, 0], points[y, x, 1], points[y, x, 2])
            normal = (normals[y, x, 0], normals[y, x, 1], normals[y, x, 2])
            sums[:] = 0
            # What is thin, or hidden from the keys, borrows from ever farther pixels.
            for radius in (1, 2, 5, 16):
                lack = (1 - sums[_WEIGHT] * radius**2 / _ENOUGH) / radius**2
                if lack <= 0:
                    break
                for k in range(len(keys)):
                    _gather(
                        sums, keys[k], point, normal, instances[y, x], radius, lack * shares[k, 0], lack * shares[k, 1]
                    )
            if sums[_WEIGHT] > 0:
                _relight(radiance[y, x], albedos[y, x], sums)


@inlined
def _gather(
    sums: np.ndarray,
    key: Key,
    point: Vector,
    normal: Vector,
    instance: float,
    radius: int,
    diffuse: float,
    gloss: float,
) -> None:
    """Sum a tent of a key's pixels about a point's image, each weighted by how well it matches the point's surface."""
    pixels, (x, y, z) = key.pixels, plus(rotate(key.camera_from_world, point), translation(key.camera_from_world))
    height, width = pixels.shape[:2]
    per_radian, level = height / math.pi, math.sqrt(x * x + z * z)
    u, v = _angle(x, z) * per_radian + (width - 1) / 2, _angle(y, level) * per_radian + (height - 1) / 2
    pixels_per_metre2, per_radius = per_radian**2 / (level * level + y * y), 1 / radius
    left, top = math.floor(u), math.floor(v)
    for row in range(max(top + 1 - radius, 0), min(top + 1 + radius, height)):
        for column in range(left + 1 - radius, left + 1 + radius):
            wrapped = column if 0 <= column < width else column % width
            if pixels[row, wrapped, ALBEDO] < 0:
                continue
            facing = off_plane = np.float32(0)
            for axis in range(3):
                facing += normal[axis] * pixels[row, wrapped, NORMAL + axis]
                off_plane += normal[axis] * (pixels[row, wrapped, POINT + axis] - point[axis])
            mismatch = 1 + 4 * off_plane**2 * pixels_per_metre2 + 12 * (1 - facing)
            mismatch += 4 * (pixels[row, wrapped, INSTANCE] != instance)
            match = (1 - abs(column - u) * per_radius) * (1 - abs(row - v) * per_radius) / mismatch**2
            weight, gloss_weight = np.float32(diffuse * match), np.float32(gloss * match)
            sums[_WEIGHT] += weight
            sums[_GLOSS_WEIGHT] += gloss_weight
            for channel in range(DIFFUSE, CHANNELS):
                sums[channel] += (weight if channel < GLOSS else gloss_weight) * pixels[row, wrapped, channel]


@inlined
def _relight(radiance: np.ndarray, albedo: np.ndarray, sums: np.ndarray) -> None:
    """Light is radiance over albedo. In a channel where the keys' surface is black, it is taken from the others."""
    dark = _DARK * sums[_WEIGHT]
    grey = (sums[DIFFUSE] + sums[DIFFUSE + 1] + sums[DIFFUSE + 2]) / (
        sums[ALBEDO] + sums[ALBEDO + 1] + sums[ALBEDO + 2] + _DARK * dark
    )
    for c in range(3):
        light = (sums[DIFFUSE + c] + dark * grey) / (sums[ALBEDO + c] + dark)
        radiance[c] += albedo[c] * light + sums[GLOSS + c] / sums[_GLOSS_WEIGHT]


@inlined
def _angle(y: float, x: float) -> float:
    """atan2 to about 1e-5, by a polynomial that is several times quicker."""
    t = min(abs(x), abs(y)) / max(abs(x), abs(y), 1e-30)
    s = t * t
    angle = t * (0.999866 + s * (-0.3302995 + s * (0.180141 + s * (-0.085133 + s * 0.0208351))))
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    return math.copysign(math.pi - angle if x < 0 else angle, y)
