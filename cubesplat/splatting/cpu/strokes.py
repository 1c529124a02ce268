"""Each tile's splats from near to far, as strokes: rows with all that blending needs, worked out sixteen at a time.

A stroke covers the box of 4×4 blocks round the part of its splat that lies in its tile. Its row is:
    0, 1      the box's corner, from the splat's centre
    2, 3, 4   a, b, c, where α = opacity · 2^(a dx² + b dx dy + c dy²)
    5         opacity
    6 to 9    red, green, blue, z
    10 to 12  the box's first block in the tile, and how many there are across and down
    13 to 15  2^(32 a), 2^(16 b), 2^(32 c): how α's ratio between neighbouring blocks changes from block to block.
              The first is 0 where α must be worked out afresh in each block.
"""

from typing import Any

import numpy as np

from cubesplat.kernels import simd
from cubesplat.kernels.jit import inlined, kernel
from cubesplat.kernels.simd import LANES, Lanes
from cubesplat.kernels.threads import tasks

_MIN_BLOCKS = 3  # starting the ratios costs three exponentials
_MIN_EXPONENT = -110.0  # an α that underflows anywhere in the box would stay 0 from there on


@inlined
def _near_to_far(keys: np.ndarray) -> None:
    """A stable radix sort on the upper halves: the bits of z, which order as the positive floats do."""
    spare, places = np.empty_like(keys), np.zeros((4, 257), np.uint32)
    for key in keys:
        for digit in range(4):
            places[digit, (key >> 32 + 8 * digit & 255) + 1] += 1
    for value in range(256):
        for digit in range(4):
            places[digit, value + 1] += places[digit, value]
    for digit in range(4):
        for key in keys:
            value = key >> 32 + 8 * digit & 255
            spare[places[digit, value]] = key
            places[digit, value] += 1
        keys, spare = spare, keys


@inlined
def _columns(x: Lanes, y: Lanes, conic: Any, determinant: Lanes, edge: Lanes, width: int, height: int) -> Any:
    """The half-open range of the columns of blocks that an ellipse touches, between the tile's top and bottom."""
    (a, b, c), top, bottom = conic, 0.5 - y, height - 0.5 - y
    widest = b * simd.sqrt(edge / (c * determinant))
    dy_left, dy_right = simd.clamp(widest, top, bottom), simd.clamp(0.0 - widest, top, bottom)
    left = x - (b * dy_left + simd.sqrt(simd.maximum(edge * a - determinant * dy_left * dy_left, 0.0))) / a
    right = x - (b * dy_right - simd.sqrt(simd.maximum(edge * a - determinant * dy_right * dy_right, 0.0))) / a
    first, last = simd.floor((left + 0.5) * 0.25), simd.floor((right - 0.5) * 0.25)
    return simd.clamp(first, 0.0, width // 4), simd.clamp(last + 1.0, 0.0, width // 4)


@inlined
def _power(x: Lanes) -> Lanes:
    """2**x. Its error, which each block compounds, vanishes towards 0 from either side."""
    power = simd.exp2(simd.minimum(simd.absolute(x), 120.0))
    return simd.where_less(x, 0.0, 1.0 / power, power)


@inlined
def _strokes(splat: Any, left: int, top: int, tile: int, size: int, max_alpha: float) -> Any:
    x, y, a, b, c, opacity, red, green, blue, z, _, _, _, _, determinant, edge = splat
    width, height = min(tile, size - left), min(tile, size - top)
    x0, x1 = _columns(x - left, y - top, (a, b, c), determinant, edge, width, height)
    y0, y1 = _columns(y - top, x - left, (c, b, a), determinant, edge, height, width)
    across, down = simd.maximum(x1 - x0, 0.0), simd.where_less(x0, x1, simd.maximum(y1 - y0, 0.0), 0.0)
    dx, dy = x0 * 4.0 + left - x, y0 * 4.0 + top - y
    a, b, c = a * -0.721347520, b * -1.442695041, c * -0.721347520

    lowest = simd.broadcast(0.0)
    for u in (dx, dx + (across + 1.0) * 4.0):
        for v in (dy, dy + (down + 1.0) * 4.0):
            lowest = simd.minimum(lowest, u * (u * a + v * b) + v * v * c)
    xx = simd.where_less(_MIN_EXPONENT, lowest, _power(a * 32.0), 0.0)
    xx = simd.where_less(opacity, max_alpha, simd.where_less(across * down, _MIN_BLOCKS, 0.0, xx), 0.0)
    first = y0 * (tile // 4) + x0
    return dx, dy, a, b, c, opacity, red, green, blue, z, first, across, down, xx, _power(b * 16.0), _power(c * 32.0)


@kernel
def arrange(
    counter: np.ndarray,
    splats: np.ndarray,  # [splats, 16]
    entries: np.ndarray,  # [entries, 2]; in: the splat of each; out: its stroke
    starts: np.ndarray,  # [chunks, tiles + 1], from `tiles.enter`
    size: int,
    tile: int,
    max_alpha: float,
    strokes: np.ndarray,  # out [entries + 16 · tiles, 16]
    spans: np.ndarray,  # out [tiles, 4]: the tile, its first stroke, their end, and at least the blocks they cover
) -> None:
    bits, across = splats.view(np.uint32), (size + tile - 1) // tile
    for index in tasks(counter, len(spans)):
        first, count = index * LANES, 0  # with room to round each tile up
        for chunk in range(len(starts)):
            first += starts[chunk, index] - starts[chunk, 0]
            count += starts[chunk, index + 1] - starts[chunk, index]
        keys, i = np.empty(count, np.int64), 0
        for chunk in range(len(starts)):
            for entry in range(starts[chunk, index], starts[chunk, index + 1]):
                keys[i], i = np.int64(bits[entries[entry, 0], 9]) << 32 | entry, i + 1
        _near_to_far(keys)

        blocks = 0
        for start in range(first, first + count, LANES):
            end = min(start + LANES, first + count)
            for i in range(start, start + LANES):
                placed = np.uint32(keys[np.uint64(min(i, end - 1) - first)])
                simd.store(strokes, i * LANES, simd.load(splats, np.int64(entries[placed, 0]) * LANES))
                entries[placed, 1] = min(i, end - 1)
            splat = simd.load_columns(strokes, start * LANES)
            row = _strokes(splat, index % across * tile, index // across * tile, tile, size, max_alpha)
            simd.store_columns(strokes, start * LANES, row)
            blocks += int(simd.total(row[11] * row[12]))
        spans[index] = index, first, first + count, blocks
