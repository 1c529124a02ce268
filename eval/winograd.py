"""3×3 convolution, bias and ReLU by Winograd's F(4×4, 3×3), which takes a quarter of the multiplications.

Each 6×6 patch gives a 4×4 tile of the output. Between two fixed transforms, its 36 elements each meet one matrix.
"""

import numpy as np

from cubesplat.kernels.jit import inlined, kernel
from cubesplat.kernels.simd import LANES, Lanes, broadcast, load, maximum, store
from cubesplat.kernels.threads import THREADS, each

_OF_FILTERS = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24


def transform_filters(weight: np.ndarray) -> np.ndarray:
    """From [K, C, 3, 3] to [36, C, K]."""
    outputs, inputs = weight.shape[:2]
    taps = weight.transpose(2, 3, 1, 0).reshape(9, -1)
    return (np.kron(_OF_FILTERS, _OF_FILTERS).astype(np.float32) @ taps).reshape(36, inputs, outputs)


def convolve(images: np.ndarray, filters: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """From float32 [N, H, W, C] to [N, H, W, K], with zeros round the edge. C and K are multiples of `LANES`.

    It uses every core itself, so hold BLAS to one thread.
    """
    (count, height, width, inputs), outputs = images.shape, len(bias)
    result = np.empty((count, height, width, outputs), np.float32)
    tiles = count * -(-height // 4) * -(-width // 4)
    step = min(outputs, -(-tiles // THREADS))  # few enough to stay in the cache, and enough to repay reading `filters`

    def work(thread: int) -> None:
        buffers = [np.empty((step, 36, channels), np.float32) for channels in (inputs, outputs)]
        for first in range(thread * step, tiles, THREADS * step):
            patches, products = (buffer[: tiles - first] for buffer in buffers)
            _transform_patches(images, first, patches)
            np.matmul(patches.transpose(1, 0, 2), filters, out=products.transpose(1, 0, 2))
            _finish_tiles(products, bias, first, result)

    each(work, range(THREADS))
    return result


@inlined
def _place(tile: int, height: int, width: int) -> tuple[int, int, int]:
    """Its image, top row and left column."""
    rows, columns = (height + 3) // 4, (width + 3) // 4
    return tile // (rows * columns), tile // columns % rows * 4, tile % columns * 4


@inlined
def _six(array: np.ndarray, at: int, stride: int) -> tuple[Lanes, ...]:
    first = load(array, at), load(array, at + stride), load(array, at + 2 * stride)
    return (*first, load(array, at + 3 * stride), load(array, at + 4 * stride), load(array, at + 5 * stride))


@inlined
def _spread(line: tuple[Lanes, ...], out: np.ndarray, at: int, stride: int) -> None:
    """The patches' transform along one axis."""
    a, b, c, d, e, f = line
    p, q, r, s = e - c * 4, d - b * 4, e - c, (d - b) * 2
    for i, value in enumerate((a * 4 - c * 5 + e, p + q, p - q, r + s, r - s, b * 4 - d * 5 + f)):
        store(out, at + i * stride, value)


@inlined
def _collect(line: tuple[Lanes, ...]) -> tuple[Lanes, ...]:
    """The products' transform along one axis."""
    a, b, c, d, e, f = line
    p, q, r, s = b + c, b - c, d + e, d - e
    return a + p + r, q + s * 2, p + r * 4, q + s * 8 + f


@kernel
def _transform_patches(images: np.ndarray, first: int, patches: np.ndarray) -> None:
    _, height, width, channels = images.shape
    patch = np.empty(36 * LANES, np.float32)
    for tile in range(len(patches)):
        image, top, left = _place(first + tile, height, width)
        for channel in range(0, channels, LANES):
            for i in range(6):
                for j in range(6):
                    y, x = top + i - 1, left + j - 1
                    at = ((image * height + y) * width + x) * channels + channel
                    inside = 0 <= y < height and 0 <= x < width
                    store(patch, (6 * i + j) * LANES, load(images, at) if inside else broadcast(0))
                _spread(_six(patch, 6 * i * LANES, LANES), patch, 6 * i * LANES, LANES)
            for j in range(6):
                _spread(_six(patch, j * LANES, 6 * LANES), patches, (36 * tile + j) * channels + channel, 6 * channels)


@kernel
def _finish_tiles(products: np.ndarray, bias: np.ndarray, first: int, result: np.ndarray) -> None:
    _, height, width, channels = result.shape
    rows = np.empty(24 * LANES, np.float32)
    for tile in range(len(products)):
        image, top, left = _place(first + tile, height, width)
        for channel in range(0, channels, LANES):
            for j in range(6):
                for i, value in enumerate(_collect(_six(products, (36 * tile + j) * channels + channel, 6 * channels))):
                    store(rows, (6 * i + j) * LANES, value)
            for i in range(min(4, height - top)):
                for j, value in enumerate(_collect(_six(rows, 6 * i * LANES, LANES))):
                    if left + j < width:
                        at = ((image * height + top + i) * width + left + j) * channels + channel
                        store(result, at, maximum(value + load(bias, channel), 0))
