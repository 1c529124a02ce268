"""The rasterizer on a real map, beside its plain torch twin; and mapping, beside the bare blend."""

from collections import Counter
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np

from benchmarks import bare_blend
from benchmarks.subject import Subject
from benchmarks.table import Row
from benchmarks.timing import best, once
from cubesplat.cameras.rig import Rig
from cubesplat.plus.config import PlusConfig
from cubesplat.slam.mapping import EPSILON, Mapper
from cubesplat.splatting.cpu.backend import CpuRasterizer
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.gaussians import COLOUR, LOG_SCALE, LOGIT_OPACITY, MEAN, QUAT_WXYZ, Gaussians
from cubesplat.splatting.rasterizer import MapState, Rates, Target, View


class Views:
    """A map on the CPU, and the faces of the subject's last keyframe."""

    def __init__(self, subject: Subject, gaussians: Gaussians, rig: Rig | None = None) -> None:
        keyframe, self.size = subject.keyframes[-1], subject.size
        self.splats = CpuRasterizer(MapState.fresh(gaussians))
        self.poses = (rig or subject.cube).face_poses(keyframe.camera_from_world)
        weights = np.full((self.size, self.size), 255, np.uint8)
        self._targets = [Target(pose, keyframe.faces[face], weights) for face, pose in enumerate(self.poses)]

    def render(self) -> None:
        self.splats.render(self.poses, self.size)

    def step(self) -> None:
        """Rates of zero do all the work and leave the map as it is."""
        self.splats.fit(self._targets, Rates(0, 0, 0, 0, 0), EPSILON)

    def bare_blend(self, size: int) -> float:
        return float(np.mean([bare_blend.seconds(self.splats, pose, size) for pose in self.poses]))


def rasterizer(subject: Subject) -> Iterator[Row]:
    import torch

    from tests import twin

    gaussians, pose, size = subject.stored.map.gaussians, subject.keyframes[-1].camera_from_world, subject.size
    splats, upstream = create_rasterizer(subject.device, gaussians), np.ones((size, size, 5), np.float32)
    rows, notes = torch.tensor(gaussians.rows), f"the front face; {len(gaussians):,} Gaussians"
    shapes = rows[:, MEAN], rows[:, QUAT_WXYZ], rows[:, LOG_SCALE].exp(), torch.tensor(pose, dtype=rows.dtype), size
    plain = best(lambda: twin.blend(*twin.project(*shapes), rows[:, LOGIT_OPACITY].sigmoid(), rows[:, COLOUR], size))
    yield Row("Forward", best(splats.render, pose[None], size), "the torch twin", plain, notes)
    plain = once(twin.differentiate, gaussians, pose, size, upstream, rows.dtype)
    views = [View(pose, size, lambda _: upstream)]
    yield Row("Forward and backward", best(splats.gradients, views), "the torch twin", plain)


def mapping(subject: Subject) -> Iterator[Row]:
    views, config = Views(subject, subject.stored.map.gaussians), PlusConfig()
    bare, step = views.bare_blend(subject.size), best(views.step) / len(views.poses)
    yield Row("A whole mapping step", step, "its bare blend", bare, "the mean of six faces")
    mapper, count = Mapper(subject.cube, views.splats, config, np.random.default_rng(0)), config.densify_every
    with patch.object(views.splats, "fit", wraps=views.splats.fit) as fit:
        seconds = sum(once(mapper.fit_newest, subject.keyframes) for _ in range(count)) / count
    steps = Counter(len(target.image) for call in fit.call_args_list for target in call.args[0])  # by their size
    floor = sum(number * views.bare_blend(size) for size, number in steps.items()) / count
    notes = ", ".join(f"{number / count:g} steps at {size}²" for size, number in sorted(steps.items()))
    yield Row("Mapping a keyframe, with densifying", seconds, "its steps' bare blends", floor, notes)
