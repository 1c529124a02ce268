"""LPIPS (Zhang et al.) on VGG16: the backbone from Hugging Face, and the published heads that torchmetrics ships."""

from importlib.metadata import distribution

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from threadpoolctl import ThreadpoolController

from cubesplat.errors import CubeSplatError
from cubesplat.kernels.jit import kernel
from cubesplat.kernels.simd import LANES
from eval.winograd import convolve, transform_filters

BACKBONE = "timm/vgg16.tv_in1k"
HEADS = "torchmetrics/functional/image/lpips_models/vgg.pth"
BLOCKS = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))  # the convolutions' numbers in `features`
IMAGENET_MEAN, IMAGENET_DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def backbone_file() -> str:
    try:
        return hf_hub_download(BACKBONE, "model.safetensors")
    except Exception as error:  # the hub lets its HTTP client's errors through, and that client varies by version
        raise CubeSplatError(
            f"{BACKBONE} could not be fetched from Hugging Face ({type(error).__name__}): "
            "go online once, or set HF_HOME to a cache that holds it"
        ) from None


class Perceptual:
    def __init__(self) -> None:
        with safe_open(backbone_file(), "np") as file:
            weights = {n: file.get_tensor(f"features.{n}.weight") for block in BLOCKS for n in block}
            weights[0] = np.pad(weights[0], ((0, 0), (0, LANES - 3), (0, 0), (0, 0)))
            self._layers = {n: (transform_filters(weights[n]), file.get_tensor(f"features.{n}.bias")) for n in weights}
        heads = torch.load(str(distribution("torchmetrics").locate_file(HEADS)), "cpu", weights_only=True)
        self._heads = [heads[f"lin{block}.model.1.weight"].flatten().numpy() for block in range(len(BLOCKS))]
        self._libraries = ThreadpoolController()

    def distances(self, real: np.ndarray, images: list[np.ndarray], valid: np.ndarray) -> list[float]:
        """From one float32 image [H, W, 3] to each of a few. A feature counts by its cell's share of `valid` pixels."""
        if not images:
            return []
        distinct = {image.tobytes(): image for image in images}  # pinhole maps leave many faces wholly black
        x = np.zeros((1 + len(distinct), *valid.shape, LANES), np.float32)
        x[..., :3] = (np.stack([real, *distinct.values()]) - IMAGENET_MEAN) / IMAGENET_DEVIATION
        totals = np.zeros(len(distinct))
        with self._libraries.limit(limits=1, user_api="blas"):
            for block, head in zip(BLOCKS, self._heads, strict=True):
                x = x if block is BLOCKS[0] else _max_pool(x)
                for number in block:
                    x = convolve(x, *self._layers[number])
                shares = cv2.resize(valid.astype(np.float32), (x.shape[2], x.shape[1]), interpolation=cv2.INTER_AREA)
                totals += np.average(_from_first(x.reshape(len(x), -1, len(head)), head), 1, shares.ravel())
        by_content = dict(zip(distinct, totals.tolist(), strict=True))
        return [by_content[image.tobytes()] for image in images]


@kernel
def _max_pool(x: np.ndarray) -> np.ndarray:
    """Of [N, H, W, C], over 2×2."""
    count, height, width, channels = x.shape
    pooled = np.empty((count, height // 2, width // 2, channels), np.float32)
    for n, i, j in np.ndindex(pooled.shape[:3]):
        upper, lower = x[n, 2 * i], x[n, 2 * i + 1]
        for c in range(channels):
            pooled[n, i, j, c] = max(upper[2 * j, c], upper[2 * j + 1, c], lower[2 * j, c], lower[2 * j + 1, c])
    return pooled


@kernel
def _from_first(features: np.ndarray, head: np.ndarray) -> np.ndarray:
    """From [N, cells, C] to [N − 1, cells]: each unit-length feature's weighted squared distance from the first's."""
    count, cells, channels = features.shape
    distances, scales = np.empty((count - 1, cells)), np.empty(count, np.float32)
    for cell in range(cells):
        for n in range(count):
            total = np.float32(0)
            for c in range(channels):
                total += features[n, cell, c] ** 2
            scales[n] = 1 / (np.sqrt(total) + 1e-10)
        for n in range(1, count):
            total = np.float32(0)
            for c in range(channels):
                total += head[c] * (features[n, cell, c] * scales[n] - features[0, cell, c] * scales[0]) ** 2
            distances[n - 1, cell] = total
    return distances
