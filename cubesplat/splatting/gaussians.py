"""A set of 3D Gaussians. Each is one row of 16 floats: one cache line, and one SIMD vector for Adam."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

ROW = 16
MEAN, LOG_SCALE, QUAT_WXYZ, LOGIT_OPACITY, COLOUR = slice(0, 3), slice(3, 6), slice(6, 10), 10, slice(11, 14)


@dataclass(frozen=True)
class Gaussians:
    rows: np.ndarray  # [N, 16] float32; the last two columns are padding

    @classmethod
    def create(
        cls,
        means: np.ndarray,  # [N, 3]
        scales: np.ndarray,  # [N, 3]
        quats_wxyz: np.ndarray,  # [N, 4]
        opacities: np.ndarray | float,  # [N]
        colours: np.ndarray,  # [N, 3] RGB, nominally 0 to 1
    ) -> "Gaussians":
        rows = np.zeros((len(means), ROW), np.float32)
        rows[:, MEAN], rows[:, LOG_SCALE], rows[:, QUAT_WXYZ] = means, np.log(scales), quats_wxyz
        rows[:, LOGIT_OPACITY], rows[:, COLOUR] = logit(opacities), colours
        return cls(rows)

    @classmethod
    def empty(cls) -> "Gaussians":
        return cls(np.zeros((0, ROW), np.float32))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def means(self) -> np.ndarray:
        return self.rows[:, MEAN]

    @property
    def scales(self) -> np.ndarray:
        return np.exp(self.rows[:, LOG_SCALE])

    @property
    def quats_wxyz(self) -> np.ndarray:
        return self.rows[:, QUAT_WXYZ]

    @property
    def opacities(self) -> np.ndarray:
        return expit(self.rows[:, LOGIT_OPACITY])

    @property
    def colours(self) -> np.ndarray:
        return self.rows[:, COLOUR]
