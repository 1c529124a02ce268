"""A few tiny frames through a method, so that compiling and loading its kernels is never timed as its work."""

import numpy as np

from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.runs.frames import takes_true_ranges
from cubesplat.runs.method import Method, Program
from cubesplat.settings import Settings

_warmed: set[str] = set()


def warm_up(method: Method, config: Settings, device: str, camera: Camera | None = None) -> None:
    """Once in a process is enough, and a process forked from it is warm too."""
    if isinstance(method.create, Program):
        return
    config = config.updated({"face_size": 64, "seed": 0, **method.quick})
    masked = camera is not None and (camera.mask is not None or not isinstance(camera.lens, Equirect))
    # Which kernels run depends on what is switched on, and not on how much of it there is.
    switches = [bool(value) if isinstance(value, int | float) else value for _, value in config]
    if (key := repr((method.name, switches, device, masked))) in _warmed:
        return
    lens = Equirect(256, 128)
    system = method.create(Camera(lens, lens.rays()[..., 1] < 0.6 if masked else None), config, device)
    rays, waves = lens.rays(), np.random.default_rng(0).normal(0, 9, (3, 12))
    for x in 0.03 * np.arange(7):  # moving inside a patterned unit sphere
        ranges = np.sqrt(1 - x * x * (1 - rays[..., :1] ** 2)) - x * rays[..., :1]
        phases = ((rays * ranges + (x, 0, 0)) @ waves).astype(np.float32)
        levels = 128 + 18 * np.sin(phases).sum(axis=-1, keepdims=True)
        truth = ranges[..., 0].astype(np.float32) if takes_true_ranges(config) else None
        system.process(levels.clip(0, 255).astype(np.uint8).repeat(3, axis=-1), False, truth)
    system.finish()
    _warmed.add(key)
