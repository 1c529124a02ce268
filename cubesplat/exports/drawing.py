"""Drawing a map as a panorama, or as a pinhole camera of any shape would see it."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from math import ceil
from typing import NamedTuple

import cv2
import numpy as np

from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.rig import CUBE, Rig
from cubesplat.cameras.stitching import Stitcher
from cubesplat.errors import CubeSplatError
from cubesplat.geometry import invert, normalise, rigid
from cubesplat.splatting.rasterizer import Rasterizer

SIZES, FIELDS = (16, 4096), (30.0, 90.0)  # pixels along a side; degrees along the longer side
_COVERED = 0.5  # the opacity under which a pixel has no range


class View(NamedTuple):
    colour: np.ndarray  # uint8 RGB [H, W, 3], over black
    range: np.ndarray  # float32 [H, W], along the ray in the map's scale; 0 where the map is empty
    opacity: np.ndarray  # float32 [H, W]


def draw_panorama(splats: Rasterizer, world_from_camera: np.ndarray, width: int) -> View:
    """An equirectangular view, `width` by half of it."""
    _check_sizes(width)
    if width % 2:
        raise CubeSplatError(f"a panorama is twice as wide as it is high, so its width must be even, not {width}")
    rig, stitch = _sphere(width)
    return _view(cv2.split(stitch(_with_range(splats, rig, world_from_camera))))


def draw_pinhole(splats: Rasterizer, world_from_camera: np.ndarray, width: int, height: int, fov: float = 90) -> View:
    """A centred pinhole view with square pixels, which spans `fov` degrees along its longer side."""
    _check_sizes(width, height)
    if not FIELDS[0] <= fov <= FIELDS[1]:
        raise CubeSplatError(f"the field of view must be from {FIELDS[0]:g}° to {FIELDS[1]:g}°, not {fov:g}°")
    span = round(max(width, height) / np.tan(np.radians(fov / 2)), 6)  # the pixels across 90°
    if span > SIZES[1]:
        raise CubeSplatError(f"a {width}×{height} view cannot be as narrow as {fov:g}°: make it smaller or wider")
    rig = _front(4 * ceil(span / 4))
    zoom = span / rig.size
    crop = np.array([[zoom, 0, (width - 1 - span + zoom) / 2], [0, zoom, (height - 1 - span + zoom) / 2]])
    face = _with_range(splats, rig, world_from_camera)[0]
    return _view([cv2.warpAffine(p, crop, (width, height), borderMode=cv2.BORDER_REPLICATE) for p in cv2.split(face)])


def _check_sizes(*sizes: int) -> None:
    for size in sizes:
        if not SIZES[0] <= size <= SIZES[1]:
            raise CubeSplatError(f"a view's sides must be from {SIZES[0]} to {SIZES[1]} pixels, not {size}")


@lru_cache(maxsize=1)
def _front(size: int) -> Rig:
    return Rig.of(("front",), size)


@lru_cache(maxsize=1)
def _sphere(width: int) -> tuple[Rig, Stitcher]:
    """Each face sorts and flattens the splats its own way, so a cube has seams. Views of its corners fade them out."""
    cube = Rig.of(tuple(CUBE), 4 * ceil(width / 16))
    forward = normalise(np.array(list(product((-1.0, 1.0), repeat=3))))
    right = normalise(np.cross([0, 1, 0], forward))
    corners = rigid(np.stack([right, np.cross(forward, right), forward], axis=1))
    rig = Rig(np.concatenate([cube.face_from_camera, corners]), cube.size)
    return rig, Stitcher(rig, Equirect(width, width // 2).rays(), feather=rig.size / 8)


def _with_range(splats: Rasterizer, rig: Rig, world_from_camera: np.ndarray) -> np.ndarray:
    """A rendering's channels, with inverse range for z: it agrees between faces, and a faint sky has no pull on it."""
    channels = splats.render(rig.face_poses(invert(world_from_camera)), rig.size, inverse_depth=True).channels
    channels[..., 3] *= rig.face_rays[..., 2]
    return channels


def _view(planes: Sequence[np.ndarray]) -> View:
    *colours, inverse_range, opacity = planes
    colour = cv2.convertScaleAbs(np.maximum(cv2.merge(colours), 0), alpha=255)
    return View(colour, opacity / np.maximum(inverse_range, 1e-20) * (opacity >= _COVERED), opacity)
