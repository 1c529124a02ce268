"""The choice of back end."""

import ctypes

from cubesplat.errors import CubeSplatError
from cubesplat.splatting.cpu.backend import CpuRasterizer
from cubesplat.splatting.gaussians import Gaussians
from cubesplat.splatting.rasterizer import MapState, Rasterizer


def why_not_cuda() -> str | None:
    """None when gsplat can draw on a GPU here. On its first use this compiles gsplat, which takes minutes."""
    try:  # before importing torch, which costs seconds and memory that the CPU path never needs
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return "no NVIDIA driver is installed"
    import torch

    if not torch.cuda.is_available():
        return f"torch {torch.__version__} sees no GPU"
    try:
        from gsplat.cuda._backend import _C
    except (ImportError, OSError, RuntimeError) as error:
        return f"gsplat did not compile ({str(error).splitlines()[0][:200]})"
    return None if _C is not None else "gsplat needs the CUDA toolkit (nvcc), which was not found"


def choose_device(device: str) -> tuple[str, str | None]:
    """Resolve `auto`, `cpu` or `cuda` to a device, with the reason when `auto` falls to the CPU."""
    if device not in ("auto", "cpu", "cuda"):
        raise CubeSplatError(f"unknown device '{device}': use auto, cpu or cuda")
    if device == "cpu":
        return "cpu", None
    reason = why_not_cuda()
    if reason and device == "cuda":
        raise CubeSplatError(f"CUDA cannot be used, as {reason}: use --device cpu")
    return ("cpu" if reason else "cuda"), reason


def create_rasterizer(device: str = "cpu", gaussians: Gaussians | None = None) -> Rasterizer:
    """A rasterizer on `cpu` or `cuda`, holding a copy of `gaussians`."""
    rasterizer: Rasterizer
    if device == "cuda":
        from cubesplat.splatting.cuda import GsplatRasterizer

        rasterizer = GsplatRasterizer()
    else:
        rasterizer = CpuRasterizer()
    if gaussians is not None:
        rasterizer.upload(MapState.fresh(gaussians))
    return rasterizer
