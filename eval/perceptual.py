"""LPIPS (Zhang et al.) on VGG16: the backbone from Hugging Face, and the published heads that torchmetrics ships."""

from importlib.metadata import distribution

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from torch.nn import functional

from cubesplat.errors import CubeSplatError

BACKBONE = "timm/vgg16.tv_in1k"
HEADS = "torchmetrics/functional/image/lpips_models/vgg.pth"
BLOCKS = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))  # the convolutions' numbers in `features`
IMAGENET_MEAN, IMAGENET_DEVIATION = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
BATCH_PIXELS = 4 * 128**2  # enough to fill the deep layers' small images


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
        with safe_open(backbone_file(), "pt") as file:
            self._layers = {
                number: (
                    file.get_tensor(f"features.{number}.weight").contiguous(memory_format=torch.channels_last),
                    file.get_tensor(f"features.{number}.bias"),
                )
                for block in BLOCKS
                for number in block
            }
        heads = torch.load(str(distribution("torchmetrics").locate_file(HEADS)), "cpu", weights_only=True)
        self._heads = [heads[f"lin{block}.model.1.weight"].flatten() for block in range(len(BLOCKS))]

    @torch.inference_mode()
    def distances(self, real: np.ndarray, images: list[np.ndarray], valid: np.ndarray) -> list[float]:
        """From one float32 image [H, W, 3] to each of many. A feature counts by its cell's share of `valid` pixels."""
        if not images:
            return []
        distinct = {image.tobytes(): image for image in images}  # pinhole maps leave many faces wholly black
        references, mask = self._features(real[None]), torch.from_numpy(valid)[None].float()
        weights = [functional.adaptive_avg_pool2d(mask, (r.shape[1], r.shape[2])) for r in references]
        stack, step = np.stack(list(distinct.values())), max(BATCH_PIXELS // valid.size, 1)
        found: list[float] = []
        for start in range(0, len(stack), step):
            layers = zip(self._features(stack[start : start + step]), references, self._heads, weights, strict=True)
            terms = [((f.sub_(r).square_() @ head) * w).sum(dim=(1, 2)) / w.sum() for f, r, head, w in layers]
            found += torch.stack(terms).sum(dim=0).tolist()
        by_content = dict(zip(distinct, found, strict=True))
        return [by_content[image.tobytes()] for image in images]

    def _features(self, images: np.ndarray) -> list[torch.Tensor]:
        """Each block's unit-length features, [N, h, w, C]. Channels stay last in memory, which is the quick layout."""
        x = ((torch.from_numpy(images) - IMAGENET_MEAN) / IMAGENET_DEVIATION).permute(0, 3, 1, 2)
        features: list[torch.Tensor] = []
        for block in BLOCKS:
            x = functional.max_pool2d(x, 2) if features else x
            for number in block:
                x = functional.conv2d(x, *self._layers[number], padding=1).relu_()
            last = x.permute(0, 2, 3, 1)
            features.append(last / (torch.linalg.vector_norm(last, dim=-1, keepdim=True) + 1e-10))
        return features
