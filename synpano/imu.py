"""An IMU at the camera's centre, with its axes. Readings come from the path's own derivatives."""

from pathlib import Path
from typing import Any

import numpy as np

from cubesplat.files import write_text
from synpano.paths import CameraPath
from synpano.settings import FRAME_RATE

RATE = 300  # Hz: every tenth reading has a frame's timestamp
GRAVITY = 9.81  # m/s², along the world's −z
# The EuRoC data set's figures for its ADIS16448, under Kalibr's names: rad/s/√Hz, m/s²/√Hz, rad/s²/√Hz, m/s³/√Hz.
_NOISE = {
    "gyroscope_noise_density": 1.6968e-4,
    "accelerometer_noise_density": 2.0e-3,
    "gyroscope_random_walk": 1.9393e-5,
    "accelerometer_random_walk": 3.0e-3,
}
_TURN_ON_BIAS = {"gyroscope_initial_bias": 0.002, "accelerometer_initial_bias": 0.02}  # spreads, in rad/s and m/s²
_STREAM = 3  # keeps these random numbers apart from those of the degradations


def imu_record(noise: float) -> dict[str, Any]:
    spreads = {name: noise * value for name, value in (_NOISE | _TURN_ON_BIAS).items()}
    return {"update_rate": RATE, "gravity": GRAVITY, **spreads}


def simulate(
    path: CameraPath, frames: int, panorama_from_camera: np.ndarray, noise: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Readings [N, 6] of rate and specific force, and the truth [N, 9]: world velocity, then the two biases."""
    times = np.arange((frames - 1) * RATE // FRAME_RATE + 1) * FRAME_RATE / RATE
    world_from_camera = (path.poses(times) @ panorama_from_camera)[:, :3, :3]
    force = path.acceleration(times) * FRAME_RATE**2 + (0, 0, GRAVITY)
    ideal = np.stack([path.spin(times) * FRAME_RATE, force], axis=1) @ world_from_camera  # [N, 2, 3] in the camera

    rng = np.random.default_rng([seed, _STREAM])
    white, walk, initial = noise * np.reshape([*_NOISE.values(), *_TURN_ON_BIAS.values()], (3, 2, 1))
    draws = rng.standard_normal((len(times), 2, 2, 3))
    bias = initial * rng.standard_normal((2, 3)) + np.cumsum(walk / np.sqrt(RATE) * draws[:, 0], axis=0)
    readings = ideal + bias + white * np.sqrt(RATE) * draws[:, 1]
    return readings.reshape(-1, 6), np.hstack([path.velocity(times) * FRAME_RATE, bias.reshape(-1, 6)])


def write_imu(readings_file: Path, truth_file: Path, readings: np.ndarray, truth: np.ndarray) -> None:
    """In the form of EuRoC's CSV files."""
    _write(readings_file, {"w_RS_S": "rad s^-1", "a_RS_S": "m s^-2"}, readings)
    _write(truth_file, {"v_RS_R": "m s^-1", "b_w_RS_S": "rad s^-1", "b_a_RS_S": "m s^-2"}, truth)


def _write(path: Path, vectors: dict[str, str], table: np.ndarray) -> None:
    header = ["#timestamp [ns]", *(f"{name}_{axis} [{unit}]" for name, unit in vectors.items() for axis in "xyz")]
    rows = [[str(round(index * 1e9 / RATE)), *(f"{value:.9f}" for value in row)] for index, row in enumerate(table)]
    write_text(path, "".join(",".join(row) + "\n" for row in (header, *rows)))
