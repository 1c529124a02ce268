"""Alpha blending of one tile's strokes, and its gradient. One vector is one 4×4 block of pixels.

The forward pass goes from near to far and keeps each block's blend weights. The backward pass returns through them,
and replaces each stroke with its sums over pixels. With g = ∂L/∂ln α and (dx, dy) from its centre they are:
g, g·dx, g·dy, g·dx², g·dx·dy, g·dy², the gradients of red, green, blue and z, and its weight.
"""

from typing import Any

import numpy as np

from cubesplat.kernels import simd
from cubesplat.kernels.jit import inlined, kernel
from cubesplat.kernels.simd import LANES, Lanes
from cubesplat.kernels.threads import tasks

MIN_ALPHA, MAX_ALPHA, MIN_TRANSMITTANCE = 1 / 255, 0.999, 1e-4
# Offsets in a block's state. The forward pass sums colour and z where the backward pass keeps their gradients.
# Transmittance turns negative once a pixel has stopped. BEHIND is the loss's share of the strokes further off.
TRANSMITTANCE, RED, GREEN, BLUE, DEPTH, BEHIND, STRIDE = range(0, 7 * LANES, LANES)
_CENTRES = np.concatenate([np.arange(LANES) % 4, np.arange(LANES) // 4]).astype(np.float32) + 0.5


@inlined
def _aligned(size: int) -> np.ndarray:
    """So that no vector straddles two cache lines."""
    memory = np.empty(size + LANES, np.float32)
    return memory[(LANES - np.int64(memory.ctypes.data) // 4 % LANES) % LANES :]


@inlined
def _buffers(spans: np.ndarray, tile: int) -> tuple[np.ndarray, np.ndarray]:
    """A tile's state, and room for its blend weights."""
    return _aligned((tile // 4) ** 2 * STRIDE), _aligned(spans[:, 3].max() * LANES)


@inlined
def _tile(strokes: np.ndarray, span: np.ndarray, tile: int, size: int) -> tuple[np.ndarray, int, int, int, int]:
    """Its strokes; then left, top, width and height in pixels."""
    across = (size + tile - 1) // tile
    left, top = span[0] % across * tile, span[0] // across * tile
    return strokes[span[1] : span[2]], left, top, min(tile, size - left), min(tile, size - top)


@inlined
def _pixel(row: int, column: int, tile: int) -> int:
    return ((row >> 2) * (tile >> 2) + (column >> 2)) * STRIDE + (row & 3) * 4 + (column & 3)


@inlined
def _box(stroke: np.ndarray) -> Any:
    """The first block's state and pixel offsets, and the blocks across and down."""
    dx, dy = simd.load(_CENTRES, 0) + stroke[0], simd.load(_CENTRES, LANES) + stroke[1]
    return int(stroke[10]) * STRIDE, dx, dy, int(stroke[11]), int(stroke[12])


@inlined
def _composite(state: np.ndarray, at: int, alpha: Lanes, colour: Any, channels: int) -> Lanes:
    """Paint one block, and return the blend weight."""
    before = simd.load(state, at)
    weight = simd.where_less(MIN_ALPHA, alpha, alpha, 0.0) * before
    after = before - weight
    weight = simd.where_less(MIN_TRANSMITTANCE, after, weight, 0.0)
    simd.store(state, at, simd.where_less(MIN_TRANSMITTANCE, after, after, 0.0 - simd.absolute(before)))
    for channel in range(channels):
        place = at + RED + channel * LANES
        simd.store(state, place, simd.load(state, place) + weight * colour[channel])
    return weight


@inlined
def _paint(stroke: np.ndarray, state: np.ndarray, tile: int, channels: int, kept: Any, out: int, ratios: bool) -> int:
    """With `ratios`, a block's α is its neighbour's times a ratio: two products in place of an exponential."""
    a, b, c, opacity, colour = stroke[2], stroke[3], stroke[4], stroke[5], (stroke[6], stroke[7], stroke[8], stroke[9])
    (start, first_dx, dy, across, down), xx, xy, yy = _box(stroke), stroke[13], stroke[14], stroke[15]
    first_alpha = simd.exp2(first_dx * (first_dx * a + dy * b) + dy * dy * c) * opacity
    first_ratio = simd.exp2(((first_dx + first_dx + 4.0) * a + dy * b) * 4.0)
    down_ratio = simd.exp2(((dy + dy + 4.0) * c + first_dx * b) * 4.0)
    for _ in range(down):
        at, dx, alpha, ratio = start, first_dx, first_alpha, first_ratio
        for _ in range(across):
            if not ratios:
                exponent = simd.clamp(dx * (dx * a + dy * b) + dy * dy * c, -30.0, 0.0)
                alpha = simd.minimum(simd.exp2(exponent) * opacity, MAX_ALPHA)
            weight = _composite(state, at, alpha, colour, channels)
            if kept is not None:
                simd.store(kept, out, weight)
            at, out, dx, alpha, ratio = at + STRIDE, out + LANES, dx + 4.0, alpha * ratio, ratio * xx
        start, dy = start + (tile >> 2) * STRIDE, dy + 4.0
        first_alpha, first_ratio, down_ratio = first_alpha * down_ratio, first_ratio * xy, down_ratio * yy
    return out


@inlined
def _forward(strokes: np.ndarray, state: np.ndarray, tile: int, channels: int, kept: Any) -> int:
    """Blend the first `channels` of red, green, blue and z. Returns the end of the weights in `kept`, if given."""
    for at in range(0, (tile >> 2) ** 2 * STRIDE, STRIDE):
        simd.store(state, at, 1.0)
        for channel in range(channels):
            simd.store(state, at + RED + channel * LANES, 0.0)
    out = 0
    for i in range(len(strokes)):
        if strokes[i, 13]:  # each flag is a constant in its branch, which gets a loop of its own
            out = _paint(strokes[i], state, tile, channels, kept, out, True)
        else:
            out = _paint(strokes[i], state, tile, channels, kept, out, False)
    for at in range(0, (tile >> 2) ** 2 * STRIDE, STRIDE):
        simd.store(state, at, simd.absolute(simd.load(state, at)))
    return out


@inlined
def _sums(stroke: np.ndarray, state: np.ndarray, tile: int, kept: np.ndarray, out: int, depth: bool, cap: bool) -> Any:
    red, green, blue, z = stroke[6], stroke[7], stroke[8], stroke[9]
    start, first_dx, dy, across, down = _box(stroke)
    s = sx = sy = sxx = sxy = syy = sr = sg = sb = sz = sw = simd.broadcast(0.0)
    for _ in range(down):
        at, dx = start, first_dx
        row = row_x = simd.broadcast(0.0)
        for _ in range(across):
            weight, after, behind = simd.load(kept, out), simd.load(state, at), simd.load(state, at + BEHIND)
            dr, dg, db = simd.load(state, at + RED), simd.load(state, at + GREEN), simd.load(state, at + BLUE)
            own = dr * red + dg * green + db * blue
            if depth:
                dz = simd.load(state, at + DEPTH)
                own, sz = own + dz * z, sz + weight * dz
            simd.store(state, at, after + weight)
            simd.store(state, at + BEHIND, behind + own * weight)
            g = weight * (own - behind / after)
            if cap:  # a capped α has no gradient
                g = simd.where_less(weight, (after + weight) * (MAX_ALPHA - 1e-6), g, 0.0)
            gx = g * dx
            row, row_x, sxx = row + g, row_x + gx, sxx + gx * dx
            sr, sg, sb, sw = sr + weight * dr, sg + weight * dg, sb + weight * db, sw + weight
            at, out, dx = at + STRIDE, out + LANES, dx + 4.0
        row_y = row * dy
        s, sx, sy, sxy, syy = s + row, sx + row_x, sy + row_y, sxy + row_x * dy, syy + row_y * dy
        start, dy = start + (tile >> 2) * STRIDE, dy + 4.0
    return simd.totals((s, sx, sy, sxx, sxy, syy, sr, sg, sb, sz, sw))


@inlined
def _backward(strokes: np.ndarray, state: np.ndarray, tile: int, kept: np.ndarray, end: int, depth: bool) -> None:
    for i in range(len(strokes) - 1, -1, -1):
        stroke = strokes[np.uint64(i)]
        end -= int(stroke[11] * stroke[12]) * LANES
        if stroke[5] < MAX_ALPHA:
            simd.store(stroke, 0, _sums(stroke, state, tile, kept, end, depth, False))
        else:
            simd.store(stroke, 0, _sums(stroke, state, tile, kept, end, depth, True))


@kernel
def blend(
    counter: np.ndarray,
    strokes: np.ndarray,  # [strokes, 16]
    spans: np.ndarray,  # [tiles, 4], from `arrange`
    tile: int,
    inverse_depth: bool,
    image: np.ndarray,  # out [S, S, 5]
) -> None:
    state = _aligned((tile // 4) ** 2 * STRIDE)
    for task in tasks(counter, len(spans)):
        own, left, top, width, height = _tile(strokes, spans[task], tile, len(image))
        if inverse_depth:
            for stroke in own:
                stroke[9] = 1 / stroke[9]
        _forward(own, state, tile, 4, None)
        for row in range(height):
            pixels = image[top + row, left : left + width].reshape(-1, 20)
            for block in range(len(pixels)):
                at = _pixel(row, 4 * block, tile)
                for x in range(4):
                    for channel in range(4):
                        pixels[block, 5 * x + channel] = state[np.uint64(at + x + RED + channel * LANES)]
                    pixels[block, 5 * x + 4] = np.float32(1) - state[np.uint64(at + x)]


@kernel
def blend_backward(
    counter: np.ndarray,
    strokes: np.ndarray,
    spans: np.ndarray,
    tile: int,
    gradient: np.ndarray,  # [S, S, 5]
) -> None:
    """The weights are made again, since a whole view's would not stay in cache."""
    state, kept = _buffers(spans, tile)
    for task in tasks(counter, len(spans)):
        own, left, top, width, height = _tile(strokes, spans[task], tile, len(gradient))
        end = _forward(own, state, tile, 0, kept)
        for row in range(height):
            for column in range(width):
                at, y, x = _pixel(row, column, tile), np.uint64(top + row), np.uint64(left + column)
                for channel in range(4):
                    state[np.uint64(at + RED + channel * LANES)] = gradient[y, x, channel]
                # Opacity is 1 − T, so its gradient acts as a background would.
                state[np.uint64(at + BEHIND)] = -gradient[y, x, 4] * state[np.uint64(at)]
        _backward(own, state, tile, kept, end, True)


@kernel
def blend_charbonnier(
    counter: np.ndarray,
    strokes: np.ndarray,
    spans: np.ndarray,
    tile: int,
    target: np.ndarray,  # uint8 [S, S, 3]
    weights: np.ndarray,  # uint8 [S, S]; 255 is 1
    epsilon: float,
) -> None:
    """Blend, take the Charbonnier loss's slope and go back, while the tile is in cache."""
    (state, kept), size = _buffers(spans, tile), len(target)
    for task in tasks(counter, len(spans)):
        own, left, top, width, height = _tile(strokes, spans[task], tile, size)
        end = _forward(own, state, tile, 3, kept)
        for row in range(0, height, 4):
            for column in range(0, width, 4):
                at, first = _pixel(row, column, tile), (top + row) * size + left + column
                wanted = simd.load_rgb_block(target, 3 * first, 3 * size)
                (weight,) = simd.load_grey_block(weights, first, size)
                for channel in range(3):
                    residual = simd.load(state, at + RED + channel * LANES) - wanted[channel] * (1 / 255)
                    slope = weight * (1 / 255) * residual / simd.sqrt(residual * residual + epsilon * epsilon)
                    simd.store(state, at + RED + channel * LANES, slope)
                simd.store(state, at + BEHIND, 0.0)
        _backward(own, state, tile, kept, end, False)


@inlined
def _load_block(image: np.ndarray, first: int) -> Lanes:
    """4×4 pixels of float32 [S, S]. Each row is read from where its pixels land in their own lanes."""
    block, rows = simd.load(image, first), simd.load(_CENTRES, LANES)
    for row in range(1, 4):
        block = simd.where_less(rows, row, block, simd.load(image, first + row * (len(image) - 4)))
    return block


@inlined
def _signed(magnitude: Lanes, sign: Lanes) -> Lanes:
    return simd.where_less(sign, 0.0, 0.0 - magnitude, magnitude)


@kernel
def blend_l1(
    counter: np.ndarray,
    strokes: np.ndarray,
    spans: np.ndarray,
    tile: int,
    target: np.ndarray,  # uint8 [S, S, 3]
    counted: np.ndarray,  # uint8 [S, S], 0 or 1
    weight: float,
    exposure: np.ndarray,  # [2]
    times_opacity: bool,
    through_opacity: bool,
    depths: np.ndarray | None,  # [S, S]
    depth_weight: float,
    by_exposure: np.ndarray,  # out [tiles, 2]
) -> None:
    """The same for an `L1` loss."""
    (state, kept), size, gain, bias = _buffers(spans, tile), len(target), np.exp(exposure[0]), exposure[1]
    for task in tasks(counter, len(spans)):
        own, left, top, width, height = _tile(strokes, spans[task], tile, size)
        end = _forward(own, state, tile, 3 if depths is None else 4, kept)
        by_gain = by_bias = simd.broadcast(0.0)
        for row in range(0, height, 4):
            for column in range(0, width, 4):
                at, first = _pixel(row, column, tile), (top + row) * size + left + column
                wanted, clear = simd.load_rgb_block(target, 3 * first, 3 * size), simd.load(state, at)
                (counts,) = simd.load_grey_block(counted, first, size)
                share, error = counts * weight, simd.broadcast(0.0)
                weighted = share * (1.0 - clear) if times_opacity else share
                for channel in range(3):
                    colour = simd.load(state, at + RED + channel * LANES) * gain
                    residual = colour + bias - wanted[channel] * (1 / 255)
                    slope = _signed(weighted, residual)
                    simd.store(state, at + RED + channel * LANES, slope * gain)
                    by_gain, by_bias, error = by_gain + slope * colour, by_bias + slope, error + simd.absolute(residual)
                simd.store(state, at + BEHIND, share * error * clear * (-1.0 if through_opacity else 0.0))
                if depths is not None:
                    depth = _load_block(depths, first)
                    known = simd.where_less(0.0, depth, counts * depth_weight, 0.0)
                    simd.store(state, at + DEPTH, _signed(known, simd.load(state, at + DEPTH) - depth))
        by_exposure[task, 0], by_exposure[task, 1] = simd.total(by_gain), simd.total(by_bias)
        _backward(own, state, tile, kept, end, depths is not None)
