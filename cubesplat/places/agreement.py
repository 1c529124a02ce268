"""Whether two whole panoramas show the same place. Keypoints alone are fooled by whatever a building repeats."""

from functools import cache

import numpy as np

from cubesplat.cameras.cube import lookup_table, read
from cubesplat.cameras.faces import shrink, valid_at
from cubesplat.cameras.rig import Rig
from cubesplat.depth.prior import Depth

SIZE, BLOCK = 32, 4  # pixels along a thumbnail's face, and along the blocks that are compared
MIN_CONTRAST = 4.0  # 8-bit levels; a plainer block says nothing
MIN_CORRELATION = 0.7
MIN_BLOCKS = 20


def thumbnail(faces: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
    """uint8 [6, SIZE, SIZE, 4]. The last channel is 255 where all of a pixel is valid."""
    picture = np.empty((6, SIZE, SIZE, 4), np.uint8)
    picture[..., :3], picture[..., 3] = shrink(faces, SIZE), 255 * valid_at(valid, SIZE)
    return picture


def thumbnail_depth(depth: Depth) -> Depth:
    inverse_range, measured, _ = depth.along(_rays().reshape(-1, 3))
    return Depth(inverse_range.astype(np.float32).reshape(6, SIZE, SIZE), measured.reshape(6, SIZE, SIZE))


def colour_agreement(first: np.ndarray, depth: Depth, second: np.ndarray, second_from_first: np.ndarray) -> float:
    """The share of patterned blocks that look alike when the second thumbnail is warped to the first, by its depth."""
    warped = read(second, lookup_table(_moved(depth, second_from_first), second.shape[1]))
    a, b = _blocks(first).astype(np.float32), _blocks(warped).astype(np.float32)
    usable = (np.minimum(a[..., 3], b[..., 3]) == 255).all(axis=1) & np.isfinite(_blocks(depth.inverse_range)).all(
        axis=(1, 2)
    )
    a, b = (pixels[usable, :, :3] - pixels[usable, :, :3].mean(axis=1, keepdims=True) for pixels in (a, b))
    aa, ab, bb = ((x * y).sum(axis=(1, 2)) / (3 * BLOCK**2) for x, y in ((a, a), (a, b), (b, b)))
    patterned = np.maximum(aa, bb) > MIN_CONTRAST**2
    return float((patterned & (ab > MIN_CORRELATION * np.sqrt(aa * bb))).sum() / max(patterned.sum(), MIN_BLOCKS))


def range_ratios(first: Depth, second: Depth, second_from_first: np.ndarray) -> np.ndarray:
    """The second's range over the one that the first predicts, wherever both have measured it."""
    known = first.measured & (first.inverse_range > 0)
    rays = _moved(first, second_from_first)[known]
    there = second.along(rays)
    both = there.measured & (there.inverse_range > 0)
    return (first.inverse_range[known] / np.linalg.norm(rays, axis=1))[both] / there.inverse_range[both]


def _moved(depth: Depth, second_from_first: np.ndarray) -> np.ndarray:
    """Each pixel's point in the second's frame, times its inverse range so that the sky stays finite."""
    shift = np.nan_to_num(depth.inverse_range)[..., None] * second_from_first[:3, 3]
    return _rays() @ second_from_first[:3, :3].T + shift


def _blocks(faces: np.ndarray) -> np.ndarray:
    """[blocks, BLOCK², channels]."""
    across = SIZE // BLOCK
    return faces.reshape(6 * across, BLOCK, across, BLOCK, -1).swapaxes(1, 2).reshape(6 * across**2, BLOCK**2, -1)


@cache
def _rays() -> np.ndarray:
    return Rig.cube(SIZE).rays()
