"""torchmetrics' LPIPS, for tests and benchmarks to compare with."""

from unittest.mock import patch

import torch
from safetensors.torch import load_file
from torchmetrics.functional.image import lpips

from eval import perceptual


def torchmetrics_lpips():
    """Its own code, with a stand-in for torchvision's VGG16. The function returned takes two [N, H, W, 3]."""
    weights = load_file(perceptual.backbone_file())
    layers, before = [], 3
    for widths in ([64] * 2, [128] * 2, [256] * 3, [512] * 3, [512] * 3):
        for width in widths:
            layers += [torch.nn.Conv2d(before, width, 3, padding=1), torch.nn.ReLU()]
            before = width
        layers.append(torch.nn.MaxPool2d(2))
    backbone = torch.nn.ModuleDict({"features": torch.nn.Sequential(*layers)})
    backbone.load_state_dict({name: tensor for name, tensor in weights.items() if name.startswith("features.")})
    with patch.object(lpips, "_get_tv_model_features", lambda *_: backbone["features"]):
        network = lpips._NoTrainLpips(net="vgg")
    return lambda *pair: network(*(torch.tensor(a).permute(0, 3, 1, 2) for a in pair), normalize=True).flatten().numpy()
