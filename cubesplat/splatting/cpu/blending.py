"""Front-to-back alpha blending of one tile, and its gradient. One vector is one 4×4 block of pixels.

The backward pass replaces each entry with its sums over pixels. With g = ∂L/∂ln α and (dx, dy) from its
centre they are: g, g·dx, g·dy, g·dx², g·dx·dy, g·dy², the gradients of red, green, blue and z, and its weight.
"""

from typing import Any

import numpy as np

from cubesplat.kernels import simd
from cubesplat.kernels.jit import inlined, kernel
from cubesplat.kernels.simd import LANES, Lanes
from cubesplat.kernels.threads import tasks

BLOCKS = 16  # along a tile
TILE = 4 * BLOCKS
MIN_ALPHA, MAX_ALPHA, MIN_TRANSMITTANCE = 1 / 255, 0.999, 1e-4
# Offsets in a block's state. The forward pass sums colour and z where the backward pass keeps their gradients.
# Transmittance turns negative once a pixel has stopped. BEHIND is the loss's share of the splats still to come.
TRANSMITTANCE, RED, GREEN, BLUE, DEPTH, BEHIND, STRIDE = range(0, 7 * LANES, LANES)
_CENTRES = np.concatenate([np.arange(LANES) % 4, np.arange(LANES) // 4]).astype(np.float32) + 0.5


@inlined
def _new_state() -> np.ndarray:
    """Aligned, so that no vector straddles two cache lines."""
    memory = np.empty(BLOCKS * BLOCKS * STRIDE + LANES, np.float32)
    return memory[(LANES - np.int64(memory.ctypes.data) // 4 % LANES) % LANES :]


@inlined
def _pixel(row: int, column: int) -> int:
    return ((row >> 2) * BLOCKS + (column >> 2)) * STRIDE + (row & 3) * 4 + (column & 3)


@inlined
def _near_to_far(entries: np.ndarray, first: int, end: int) -> np.ndarray:
    """A stable radix sort on the bits of z, which order as the positive floats do."""
    bits, count = entries.view(np.uint32), end - first
    keys, spare, starts = np.empty(count, np.int64), np.empty(count, np.int64), np.zeros((4, 257), np.int32)
    for i in range(count):
        z = np.int64(bits[first + i, 9])
        keys[i] = z << 32 | first + i
        for digit in range(4):
            starts[digit, (z >> 8 * digit & 255) + 1] += 1
    for digit in range(4):
        for value in range(256):
            starts[digit, value + 1] += starts[digit, value]
        for key in keys:
            value = key >> 32 + 8 * digit & 255
            spare[np.uint32(starts[digit, value])] = key
            starts[digit, value] += 1
        keys, spare = spare, keys
    for i in range(count):
        keys[i] &= 0xFFFFFFFF
    return keys


@inlined
def _box(entries: np.ndarray, e: int, left: int, top: int) -> Any:
    """The entry's blocks in this tile: the first one's state, how many across and down, and its pixel offsets."""
    x0, x1 = max(int(entries[e, 10]) - left // 4, 0), min(int(entries[e, 11]) - left // 4, BLOCKS)
    y0, y1 = max(int(entries[e, 12]) - top // 4, 0), min(int(entries[e, 13]) - top // 4, BLOCKS)
    dx = simd.load(_CENTRES, 0) + (np.float32(left + 4 * x0) - entries[e, 0])
    dy = simd.load(_CENTRES, LANES) + (np.float32(top + 4 * y0) - entries[e, 1])
    return (y0 * BLOCKS + x0) * STRIDE, x1 - x0, y1 - y0, dx, dy


@inlined
def _shape(entries: np.ndarray, e: int) -> Any:
    """The conic as a base-2 exponent, and the opacity."""
    half = np.float32(-0.721347520)
    return entries[e, 2] * half, entries[e, 3] * (half + half), entries[e, 4] * half, entries[e, 5]


@inlined
def _composite(shape: Any, dx: Lanes, dy: Lanes, transmittance: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Alpha, the blend weight, and the transmittance after the splat."""
    a, b, c, opacity = shape
    alpha = simd.exp2(simd.clamp(dx * (dx * a + dy * b) + dy * dy * c, -30.0, 0.0)) * opacity
    alpha = simd.where_less(alpha, MIN_ALPHA, 0.0, simd.minimum(alpha, MAX_ALPHA))
    weight = alpha * transmittance
    after = transmittance - weight
    return (
        alpha,
        simd.where_less(MIN_TRANSMITTANCE, after, weight, 0.0),
        simd.where_less(MIN_TRANSMITTANCE, after, after, 0.0 - simd.absolute(transmittance)),
    )


@inlined
def _forward(entries: np.ndarray, order: np.ndarray, left: int, top: int, state: np.ndarray, depth: bool) -> None:
    for at in range(0, BLOCKS * BLOCKS * STRIDE, LANES):
        simd.store(state, at, 1.0 if at % STRIDE == TRANSMITTANCE else 0.0)
    for entry in order:
        e = np.uint64(entry)
        shape, red, green, blue, z = _shape(entries, e), entries[e, 6], entries[e, 7], entries[e, 8], entries[e, 9]
        start, across, down, first_dx, dy = _box(entries, e, left, top)
        for _ in range(down):
            at, dx = start, first_dx
            for _ in range(across):
                _, weight, after = _composite(shape, dx, dy, simd.load(state, at))
                simd.store(state, at, after)
                simd.store(state, at + RED, simd.load(state, at + RED) + weight * red)
                simd.store(state, at + GREEN, simd.load(state, at + GREEN) + weight * green)
                simd.store(state, at + BLUE, simd.load(state, at + BLUE) + weight * blue)
                if depth:
                    simd.store(state, at + DEPTH, simd.load(state, at + DEPTH) + weight * z)
                at, dx = at + STRIDE, dx + 4.0
            start, dy = start + BLOCKS * STRIDE, dy + 4.0


@inlined
def _backward(entries: np.ndarray, order: np.ndarray, left: int, top: int, state: np.ndarray, depth: bool) -> None:
    for entry in order:
        e = np.uint64(entry)
        shape, red, green, blue, z = _shape(entries, e), entries[e, 6], entries[e, 7], entries[e, 8], entries[e, 9]
        start, across, down, first_dx, dy = _box(entries, e, left, top)
        s = sx = sy = sxx = sxy = syy = sr = sg = sb = sz = sw = simd.broadcast(0.0)
        for _ in range(down):
            at, dx = start, first_dx
            for _ in range(across):
                alpha, weight, after = _composite(shape, dx, dy, simd.load(state, at))
                dr, dg, db = simd.load(state, at + RED), simd.load(state, at + GREEN), simd.load(state, at + BLUE)
                own = dr * red + dg * green + db * blue
                if depth:
                    dz = simd.load(state, at + DEPTH)
                    own, sz = own + dz * z, sz + weight * dz
                own *= weight
                behind = simd.load(state, at + BEHIND) - own
                simd.store(state, at, after)
                simd.store(state, at + BEHIND, behind)
                g = simd.where_less(alpha, MAX_ALPHA, own - behind * alpha / (1.0 - alpha), 0.0)
                g = simd.where_less(0.0, after, g, 0.0)
                gx, gy = g * dx, g * dy
                s, sx, sy, sxx, sxy, syy = s + g, sx + gx, sy + gy, sxx + gx * dx, sxy + gx * dy, syy + gy * dy
                sr, sg, sb, sw = sr + weight * dr, sg + weight * dg, sb + weight * db, sw + weight
                at, dx = at + STRIDE, dx + 4.0
            start, dy = start + BLOCKS * STRIDE, dy + 4.0
        simd.store(entries, entry * LANES, simd.totals((s, sx, sy, sxx, sxy, syy, sr, sg, sb, sz, sw)))


@inlined
def _place(tile: int, size: int) -> tuple[int, int, int, int]:
    """Left, top, width and height in pixels."""
    across = (size + TILE - 1) // TILE
    left, top = tile % across * TILE, tile // across * TILE
    return left, top, min(TILE, size - left), min(TILE, size - top)


@kernel
def blend(
    counter: np.ndarray,
    entries: np.ndarray,  # [entries, 16]
    starts: np.ndarray,  # [tiles + 1]
    image: np.ndarray,  # out [S, S, 5]
) -> None:
    state = _new_state()
    for tile in tasks(counter, len(starts) - 1):
        left, top, width, height = _place(tile, len(image))
        _forward(entries, _near_to_far(entries, starts[tile], starts[tile + 1]), left, top, state, True)
        for row in range(height):
            for column in range(width):
                at, y, x = _pixel(row, column), np.uint64(top + row), np.uint64(left + column)
                for channel in range(4):
                    image[y, x, channel] = state[np.uint64(at + RED + channel * LANES)]
                image[y, x, 4] = np.float32(1) - abs(state[np.uint64(at)])


@kernel
def blend_backward(
    counter: np.ndarray,
    entries: np.ndarray,
    starts: np.ndarray,
    image: np.ndarray,  # [S, S, 5], from `blend`
    gradient: np.ndarray,  # [S, S, 5]
) -> None:
    state = _new_state()
    for tile in tasks(counter, len(starts) - 1):
        left, top, width, height = _place(tile, len(image))
        for row in range(height):
            for column in range(width):
                at, y, x = _pixel(row, column), np.uint64(top + row), np.uint64(left + column)
                # Opacity is 1 − T, so its gradient acts as a background would.
                behind = gradient[y, x, 4] * (image[y, x, 4] - np.float32(1))
                for channel in range(4):
                    state[np.uint64(at + RED + channel * LANES)] = gradient[y, x, channel]
                    behind += gradient[y, x, channel] * image[y, x, channel]
                state[np.uint64(at)], state[np.uint64(at + BEHIND)] = 1, behind
        _backward(entries, _near_to_far(entries, starts[tile], starts[tile + 1]), left, top, state, True)


@kernel
def blend_and_compare(
    counter: np.ndarray,
    entries: np.ndarray,
    starts: np.ndarray,
    target: np.ndarray,  # uint8 [S, S, 3]
    weights: np.ndarray,  # uint8 [S, S]; 255 is 1
    epsilon: float,
    losses: np.ndarray,  # out [tiles]
) -> None:
    """Blend, take the Charbonnier loss and go back, while the tile is in cache."""
    state, stride = _new_state(), 3 * len(target)
    for tile in tasks(counter, len(starts) - 1):
        left, top, width, height = _place(tile, len(target))
        order = _near_to_far(entries, starts[tile], starts[tile + 1])
        _forward(entries, order, left, top, state, False)
        loss = simd.broadcast(0.0)
        for row in range(0, height, 4):
            for column in range(0, width, 4):
                at, behind = _pixel(row, column), simd.broadcast(0.0)
                wanted = simd.load_rgb_block(target, (top + row) * stride + (left + column) * 3, stride)
                (weight,) = simd.load_grey_block(weights, (top + row) * len(target) + left + column, len(target))
                weight *= 1 / 255
                for channel in range(3):
                    colour = simd.load(state, at + RED + channel * LANES)
                    residual = colour - wanted[channel] * (1 / 255)
                    penalty = simd.sqrt(residual * residual + epsilon * epsilon)
                    slope = weight * residual / penalty
                    simd.store(state, at + RED + channel * LANES, slope)
                    loss, behind = loss + weight * penalty, behind + colour * slope
                simd.store(state, at, 1.0)
                simd.store(state, at + BEHIND, behind)
        losses[tile] = simd.total(loss)
        _backward(entries, order, left, top, state, False)
