"""Drawing a map as a panorama, or as a pinhole camera of any shape would see it."""

from math import ceil
from typing import Any, NamedTuple

import numpy as np

from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.rig import Rig
from cubesplat.errors import CubeSplatError
from cubesplat.geometry import invert
from cubesplat.kernels import simd
from cubesplat.kernels.jit import inlined, kernel
from cubesplat.kernels.simd import LANES, Lanes
from cubesplat.kernels.threads import share, tasks
from cubesplat.kernels.vectors import Vector, dot, rotate
from cubesplat.splatting.rasterizer import Rasterizer

SIZES, FIELDS = (16, 4096), (30.0, 90.0)  # pixels along a side; degrees along the longer side
_COVERED = 0.5  # the opacity under which a pixel has no range
# Each face sorts and flattens the splats its own way, so a cube has seams. A panorama's faces reach this share of
# their half-width past the cube's edges, and fade into each other there.
_OVERLAP = 0.12
_MARGIN = 2  # pixels round a face that are never shown, so that no vector is loaded from past its end


class View(NamedTuple):
    colour: np.ndarray  # uint8 RGB [H, W, 3], over black
    range: np.ndarray  # float32 [H, W], along the ray in the map's scale; 0 where the map is empty
    opacity: np.ndarray  # float32 [H, W]


def draw_panorama(splats: Rasterizer, world_from_camera: np.ndarray, width: int) -> View:
    """An equirectangular view, `width` by half of it."""
    _check_sizes(width)
    if width % 2:
        raise CubeSplatError(f"a panorama is twice as wide as it is high, so its width must be even, not {width}")
    focal = width / 8
    rig = Rig.cube(_face_size(focal * (1 + _OVERLAP)))
    across, down = Equirect(width, 1).rays()[0], Equirect(1, width // 2).rays()[:, 0]
    return _draw(splats, world_from_camera, rig, focal, across, down)


def draw_pinhole(splats: Rasterizer, world_from_camera: np.ndarray, width: int, height: int, fov: float = 90) -> View:
    """A centred pinhole view with square pixels, which spans `fov` degrees along its longer side."""
    _check_sizes(width, height)
    if not FIELDS[0] <= fov <= FIELDS[1]:
        raise CubeSplatError(f"the field of view must be from {FIELDS[0]:g}° to {FIELDS[1]:g}°, not {fov:g}°")
    focal = focal_length(width, height, fov)
    if 2 * focal > SIZES[1]:
        raise CubeSplatError(f"a {width}×{height} view cannot be as narrow as {fov:g}°: make it smaller or wider")
    across, down = (
        np.outer((np.arange(side) + 0.5 - side / 2) / focal, axis) + np.array([0, 0, 1])
        for side, axis in ((width, (1, 0, 0)), (height, (0, 1, 0)))
    )
    return _draw(splats, world_from_camera, Rig.of(("front",), _face_size(focal)), focal, across, down)


def focal_length(width: int, height: int, fov: float) -> float:
    return round(max(width, height) / 2 / np.tan(np.radians(fov / 2)), 6)


def _check_sizes(*sizes: int) -> None:
    for size in sizes:
        if not SIZES[0] <= size <= SIZES[1]:
            raise CubeSplatError(f"a view's sides must be from {SIZES[0]} to {SIZES[1]} pixels, not {size}")


def _face_size(reach: float) -> int:
    """One that the rasterizer takes, and that shows `reach` pixels each way from its centre."""
    return 4 * ceil((reach + _MARGIN) / 2)


def _draw(
    splats: Rasterizer, world_from_camera: np.ndarray, rig: Rig, focal: float, across: np.ndarray, down: np.ndarray
) -> View:
    """`across` [W, 3] and `down` [H, 3] are the rays of the view's middle row and column, which give all the others."""
    zoom = 2 * focal / rig.size  # the rasterizer draws 90°, and shows more of a world that is squeezed towards its axis
    poses = np.diag([zoom, zoom, 1, 1]) @ rig.face_poses(invert(world_from_camera))
    faces = splats.render(poses, rig.size, inverse_depth=True).channels  # a faint sky has no pull on inverse depth
    shape = len(down), len(across)
    view = View(np.empty((*shape, 3), np.uint8), np.empty(shape, np.float32), np.empty(shape, np.float32))
    across = np.pad(across, ((0, -len(across) % LANES), (0, 0)), "edge").T
    arrays = (np.ascontiguousarray(array, np.float32) for array in (faces, rig.face_from_camera, across, down))
    share(_stitch, *arrays, focal, *view)
    return view


@inlined
def _sample(faces: np.ndarray, face: int, x: Lanes, y: Lanes, scratch: np.ndarray) -> Any:
    """The channels at pixel offsets from a face's centre, interpolated. One vector holds all of a pixel's."""
    size, channels, (places, pixels) = faces.shape[1], faces.shape[3], (scratch[0], scratch[1])
    u, v = simd.clamp(x + (size - 1) / 2, 0.0, size - 3), simd.clamp(y + (size - 1) / 2, 0.0, size - 3)
    for row, values in enumerate((simd.floor(u), simd.floor(v), u - simd.floor(u), v - simd.floor(v))):
        simd.store(places, row * LANES, values)
    for lane in range(LANES):
        above = ((face * size + int(places[1, lane])) * size + int(places[0, lane])) * channels
        below, right, lower = above + size * channels, places[2, lane], places[3, lane]
        first = simd.load(faces, above) * (np.float32(1) - right) + simd.load(faces, above + channels) * right
        second = simd.load(faces, below) * (np.float32(1) - right) + simd.load(faces, below + channels) * right
        simd.store(pixels, lane * LANES, first + (second - first) * lower)
    return simd.load_columns(pixels, 0)


@inlined
def _blend(faces: np.ndarray, face_from_camera: np.ndarray, focal: float, ray: Vector, scratch: np.ndarray) -> Any:
    """Red, green, blue, inverse range and opacity along `ray`. Each face fades out towards its edge."""
    edge, fade = faces.shape[1] / 2 - _MARGIN, 2 * _OVERLAP * focal
    red = green = blue = inverse = opacity = total = simd.broadcast(0.0)
    for face in range(len(faces)):
        x, y, z = rotate(face_from_camera[face], ray)
        scale = focal / simd.maximum(z, 1e-3)
        x, y = x * scale, y * scale
        weight = simd.clamp(edge - simd.absolute(x), 0.0, fade) * simd.clamp(edge - simd.absolute(y), 0.0, fade)
        weight = simd.where_less(0.0, z, weight, 0.0)
        if simd.bits_less(0.0, weight):
            seen = _sample(faces, face, x, y, scratch)
            red, green, blue = red + seen[0] * weight, green + seen[1] * weight, blue + seen[2] * weight
            inverse, opacity, total = inverse + seen[3] * z * weight, opacity + seen[4] * weight, total + weight
    return red / total, green / total, blue / total, inverse / (total * simd.sqrt(dot(ray, ray))), opacity / total


@kernel
def _stitch(
    counter: np.ndarray,
    faces: np.ndarray,  # [K, S, S, 5]
    face_from_camera: np.ndarray,  # [K, 4, 4]
    across: np.ndarray,  # [3, W rounded up to whole vectors]
    down: np.ndarray,  # [H, 3]
    focal: float,
    colours: np.ndarray,  # out [H, W, 3]
    ranges: np.ndarray,  # out [H, W]
    opacities: np.ndarray,  # out [H, W]
) -> None:
    padded, scratch = across.shape[1], np.empty((2, LANES, LANES), np.float32)
    planes = np.empty((5, padded), np.float32)
    for row in tasks(counter, len(down)):
        for at in range(0, padded, LANES):
            x, z = simd.load(across, at) * down[row, 2], simd.load(across, 2 * padded + at) * down[row, 2]
            ray = (x, simd.broadcast(down[row, 1]), z)
            red, green, blue, inverse, opacity = _blend(faces, face_from_camera, focal, ray, scratch)
            for plane, level in enumerate((red, green, blue)):
                simd.store(planes, plane * padded + at, simd.clamp(level, 0.0, 1.0) * 255.0 + 0.5)
            distance = simd.where_less(opacity, _COVERED, 0.0, opacity / simd.maximum(inverse, 1e-20))
            simd.store(planes, 3 * padded + at, distance)
            simd.store(planes, 4 * padded + at, opacity)
        line = colours[row].reshape(-1)
        for column in range(ranges.shape[1]):
            for channel in range(3):
                line[3 * column + channel] = np.uint8(planes[channel, column])
        for column in range(ranges.shape[1]):
            ranges[row, column], opacities[row, column] = planes[3, column], planes[4, column]
