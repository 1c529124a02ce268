"""cube-splat-plus over 3,000 frames of a ray-cast tunnel: 80 m out, and half of the way back."""

import pickle
from collections.abc import Iterator

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates
from threadpoolctl import threadpool_limits

from benchmarks.subject import Subject
from benchmarks.table import Row
from benchmarks.timing import once
from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.geometry import exp, transform_points
from cubesplat.maps import Map
from cubesplat.methods import PLUS
from cubesplat.plus.config import PlusConfig
from cubesplat.plus.system import PlusSlam
from cubesplat.runs.record import is_held_out
from cubesplat.runs.warmup import warm_up
from cubesplat.sequences.trajectory import Trajectory
from cubesplat.splatting.ply import SplatMap
from eval.scores import HOLD_OUT
from eval.trajectory_error import compare

FRAMES, TURN, BLOCK, STEP = 3000, 2000, 500, 0.04
LENS = Equirect(256, 128)
HALF_SIZE = np.array([2.0, 1.3, 44.0])  # metres
CELL = 0.15  # of the walls' pattern, which never repeats


class Tunnel:
    def __init__(self) -> None:
        noise = np.random.default_rng(7).normal(size=(3, *(2 * HALF_SIZE / CELL + 2).astype(int)))
        blobs = gaussian_filter(noise, (0.6, 0.9, 0.9, 0.9))
        self._pattern, self._rays = 110 + 75 * np.tanh(blobs / blobs.std()), LENS.rays()

    def image(self, world_from_camera: np.ndarray) -> np.ndarray:
        centre, directions = world_from_camera[:3, 3], self._rays @ world_from_camera[:3, :3].T + 1e-12
        ranges = ((np.sign(directions) * HALF_SIZE - centre) / directions).min(axis=-1, keepdims=True)
        cells = np.moveaxis(transform_points(world_from_camera, self._rays * ranges) + HALF_SIZE, -1, 0) / CELL
        colours = [map_coordinates(channel, cells, order=1, mode="nearest") for channel in self._pattern]
        return np.stack(colours, axis=-1).round().astype(np.uint8)


def _pose(index: int) -> np.ndarray:
    """world_from_camera. It sways and looks about, and slows down to turn back."""
    pose = exp(np.array([0, 0, 0, 0.1 * np.sin(index / 17), 0.8 * np.sin(index / 45), 0]))
    pose[:3, 3] = 0.7 * np.sin(index / 40), 0.15 * np.sin(index / 23), 41 - STEP * np.hypot(index - TURN, 25)
    return pose


def long_run(subject: Subject) -> Iterator[Row]:
    with threadpool_limits(1, "blas"):  # as in every run
        yield from _rows(subject.device)


def _rows(device: str) -> Iterator[Row]:
    tunnel, camera, truth = Tunnel(), Camera(LENS), np.array([_pose(index) for index in range(FRAMES)])
    warm_up(PLUS, PLUS.defaults, device)
    system, first = PlusSlam(camera, PlusConfig(), device), 0.0
    for start in range(0, FRAMES, BLOCK):
        frames = range(start, start + BLOCK)
        seconds = sum(once(system.process, tunnel.image(truth[i]), is_held_out(i, HOLD_OUT), None) for i in frames)
        first, way = first or seconds, "out" if start < TURN else "back"
        notes = f"a checkpoint would hold {len(pickle.dumps(system)) / 1e6:.0f} MB"
        yield Row(
            f"A frame of {start} to {frames[-1]}, going {way}", seconds / BLOCK, "the first", first / BLOCK, notes
        )

    closing, poses = once(system.finish), system.poses()
    times, estimate = np.array(list(poses), float), np.array(list(poses.values()))
    ate = compare(Trajectory(times, estimate), Trajectory(times, truth[list(poses)])).error.ate_rmse or np.nan
    splats = Map(SplatMap(system.gaussians()), camera.rig_from_camera, LENS.width // 4)
    scored = [index for index in range(HOLD_OUT - 1, FRAMES, 10 * HOLD_OUT) if index in poses]
    errors = [np.mean(np.square(splats.panorama(poses[i]).colour / 255 - tunnel.image(truth[i]) / 255)) for i in scored]
    psnr = ", ".join(f"{-10 * np.log10(third).mean():.1f}" for third in np.array_split(errors, 3))
    notes = f"{len(poses)} frames tracked; ATE {1000 * ate:.1f} mm; held-out panoramas by thirds {psnr} dB"
    yield Row("The closing passes", closing, f"the first {BLOCK} frames", first, notes)
