"""Gaussian-splatting SLAM on the cubemap faces of 360° images. Each name loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cubesplat.errors import CubeSplatError

if TYPE_CHECKING:
    from cubesplat.api import Slam
    from cubesplat.maps import Map, load_run
    from cubesplat.sequences.sequence import open_sequence

__all__ = ["CubeSplatError", "Map", "Slam", "load_run", "open_sequence"]
_HOMES = {"Map": "maps", "Slam": "api", "load_run": "maps", "open_sequence": "sequences.sequence"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cubesplat' has no attribute '{name}'")
    return getattr(import_module(f"cubesplat.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
