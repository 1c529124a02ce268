"""A few tiny frames through a method, so that compiling and loading its kernels is never timed as its work."""

import numpy as np

from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.runs.method import Method
from cubesplat.settings import Settings


def warm_up(method: Method, config: Settings, device: str) -> None:
    camera = Equirect(256, 128)
    system = method.create(Camera(camera), config.updated({"face_size": 64, **method.quick}), device)
    rays, waves = camera.rays(), np.random.default_rng(0).normal(0, 9, (3, 12))
    for x in 0.03 * np.arange(7):  # moving inside a patterned unit sphere
        ranges = np.sqrt(1 - x * x * (1 - rays[..., :1] ** 2)) - x * rays[..., :1]
        levels = 128 + 18 * np.sin((rays * ranges + (x, 0, 0)) @ waves).sum(axis=-1, keepdims=True)
        system.process(levels.clip(0, 255).astype(np.uint8).repeat(3, axis=-1))
    system.finish()
