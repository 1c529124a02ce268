"""The rasterizer beside its plain torch twin, on random Gaussians all round the camera."""

import timeit
from collections.abc import Callable
from functools import partial

import click
import numpy as np
import torch

from cubesplat.runs.provenance import hardware
from cubesplat.slam.mapping import EPSILON
from cubesplat.splatting.devices import choose_device, create_rasterizer
from cubesplat.splatting.rasterizer import Rates
from tests import twin

CASES = [(128, 24_000), (256, 90_000), (512, 360_000)]  # a face's size, and Gaussians; it sees about a sixth of them


def milliseconds(call: Callable[[], object], repeats: int) -> float:
    return 1000 * min(timeit.repeat(call, number=1, repeat=repeats))


def measure(device: str, size: int, count: int) -> str:
    gaussians, pose = twin.random_gaussians(count, seed=0, scale=6 / size), np.eye(4)
    splats, upstream = create_rasterizer(device, gaussians), np.ones((size, size, 5), np.float32)
    target, frozen = np.zeros((size, size, 3), np.uint8), Rates(0, 0, 0, 0, 0)
    forward = milliseconds(partial(splats.render, pose[None], size), 20)
    step = milliseconds(partial(splats.step, pose, target, frozen, EPSILON, np.full((size, size), 255, np.uint8)), 20)
    both = milliseconds(partial(splats.gradients, pose, size, lambda _: upstream), 20)
    plain = milliseconds(partial(twin.differentiate, gaussians, pose, size, upstream, torch.float32), 2)
    return f"| {size}² | {count:,} | {forward:.1f} | {step:.1f} | {both:.1f} | {plain:,.0f} | {plain / both:,.0f}× |"


@click.command(help=__doc__)
@click.option("--device", default="auto")
def main(device: str) -> None:
    device, _ = choose_device(device)
    print(f"{hardware(device)}; the twin runs on the CPU. Milliseconds, the best of several calls.\n")
    print(
        "| Face | Gaussians | Render | Mapping step | Render and gradients | The twin's | Ratio |\n" + "|---" * 7 + "|"
    )
    for size, count in CASES:
        print(measure(device, size, count), flush=True)


if __name__ == "__main__":
    main()
