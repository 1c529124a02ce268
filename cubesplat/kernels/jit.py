"""The decorators that compile kernels and cache them on disk."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numba.core.config
from platformdirs import user_cache_path

CONFIG: Any = numba.core.config  # its settings are made at import, out of mypy's sight

# NaN and infinity keep their meaning, so that a degenerate Gaussian fails its visibility test.
FAST_MATH = ("arcp", "contract", "nsz", "reassoc")
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": set(FAST_MATH), "error_model": "numpy"}

# numba notices changes to a kernel's own file alone. A kernel may call into this package and its own
# file only, and the cache folder is named for this package's text, so stale code is never loaded.
_SOURCE = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_CACHE = Path(CONFIG.CACHE_DIR or user_cache_path("cubesplat")) / hashlib.sha256(_SOURCE).hexdigest()[:16]


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL."""
    previous, CONFIG.CACHE_DIR = CONFIG.CACHE_DIR, str(_CACHE)
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    finally:
        CONFIG.CACHE_DIR = previous


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    options: Any = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(**options)(function)
