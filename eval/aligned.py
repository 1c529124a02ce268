"""`aligned.csv`: a run's path beside the true one, small enough to keep for every run."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from cubesplat.errors import CubeSplatError
from cubesplat.files import write_text

HEADER = "seconds,x,y,z,true_x,true_y,true_z,error"


class Aligned(NamedTuple):
    seconds: np.ndarray  # [N], from the sequence's first frame
    estimate: np.ndarray  # [N, 3] metres
    reference: np.ndarray  # [N, 3]
    errors: np.ndarray  # [N], finer than the stored positions


def write_aligned(path: Path, seconds: np.ndarray, estimate: np.ndarray, reference: np.ndarray) -> None:
    table = np.column_stack([seconds, estimate, reference, np.linalg.norm(estimate - reference, axis=1)])
    write_text(path, f"{HEADER}\n" + "".join(("{:.3f}," * 7 + "{:.3g}\n").format(*row) for row in table))


def read_aligned(path: Path) -> Aligned:
    try:
        table = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(8), ndmin=2)
    except (FileNotFoundError, ValueError):
        raise CubeSplatError(f"{path} is missing or damaged: score the run again with 'cubesplat eval'") from None
    return Aligned(table[:, 0], table[:, 1:4], table[:, 4:7], table[:, 7])


def plan_axes(positions: np.ndarray) -> np.ndarray:
    """The two axes along which `positions` [N, 3] spread most."""
    return np.sort(np.argsort(np.ptp(positions, axis=0))[1:])
