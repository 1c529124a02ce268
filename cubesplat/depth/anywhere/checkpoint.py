"""Reading the published checkpoint."""

from pathlib import Path

import torch

from cubesplat.depth.anywhere.network import UniFuse
from cubesplat.errors import CubeSplatError

CURE = "give UniFuse_SpatialAudioGen.pth from the Depth Anywhere project as --depth-weights"


def load_network(path: Path) -> UniFuse:
    """On the CPU, ready for inference. The file may hold tensors alone: nothing in it is run."""
    if not path.is_file():
        raise CubeSplatError(f"there is no file {path}: {CURE}")
    with path.open("rb") as file:
        try:
            content = torch.load(file, map_location="cpu", weights_only=True)
        except Exception:  # the unpickler raises a dozen types, by where the damage lies
            raise CubeSplatError(f"{path} is damaged, or holds more than PyTorch tensors: {CURE}") from None
    for key in ("model", "state_dict"):
        if isinstance(content, dict):
            content = content.get(key, content)
    network = UniFuse()
    if problem := _mismatch(content if isinstance(content, dict) else {}, network.state_dict()):
        raise CubeSplatError(f"{path} {problem}: {CURE}")
    network.load_state_dict(content)
    return network.eval().requires_grad_(False)


def _mismatch(found: dict, wanted: dict[str, torch.Tensor]) -> str | None:
    """The first reason, in one line, for which a strict load would fail or give no numbers."""
    for name, tensor in wanted.items():
        if name.endswith("num_batches_tracked"):  # only training reads these
            continue
        if not isinstance(found.get(name), torch.Tensor):
            return f"has no tensor '{name}', so it is for another network"
        if found[name].shape != tensor.shape:
            return f"has a '{name}' of shape {list(found[name].shape)}, not {list(tensor.shape)}"
        if not found[name].isfinite().all():
            return f"has NaN or infinity in '{name}'"
    return next((f"has an unknown entry {name!r}" for name in found if name not in wanted), None)
