"""A set of 3D Gaussians. Each is one row of 16 floats: one cache line, and one SIMD vector for Adam."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import expit, logit

ROW = 16
MEAN, LOG_SCALE, QUAT_WXYZ, LOGIT_OPACITY, COLOUR = slice(0, 3), slice(3, 6), slice(6, 10), 10, slice(11, 14)
TAG = 14  # a whole number, not negative, that names a group of Gaussians. Fitting leaves it alone


def row_motion(new_from_old: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The matrix [16, 16] and offset [16] with which `rows @ matrix + offset` moves Gaussians by a similarity."""
    scale, matrix, offset = np.cbrt(np.linalg.det(new_from_old[:3, :3])), np.eye(ROW), np.zeros(ROW)
    x, y, z, w = Rotation.from_matrix(new_from_old[:3, :3] / scale).as_quat()
    matrix[MEAN, MEAN], offset[MEAN], offset[LOG_SCALE] = new_from_old[:3, :3].T, new_from_old[:3, 3], np.log(scale)
    matrix[QUAT_WXYZ, QUAT_WXYZ] = [[w, x, y, z], [-x, w, z, -y], [-y, -z, w, x], [-z, y, -x, w]]
    return matrix, offset


@dataclass(frozen=True)
class Gaussians:
    rows: np.ndarray  # [N, 16] float32; the last column is padding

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

    def moved(self, new_from_old: np.ndarray) -> "Gaussians":
        """Under a similarity."""
        matrix, offset = row_motion(new_from_old)
        return Gaussians((self.rows @ matrix + offset).astype(np.float32))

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
