"""S3PO-GS's mapping loss: L1 on colour, and a little on the distance from the prior's depth."""

import numpy as np

from cubesplat.kernels.jit import kernel
from cubesplat.slam.adam_tracker import L1Loss
from cubesplat.splatting.rasterizer import Rendering

DEPTH_SHARE = 0.02


@kernel
def _depth_l1(channels: np.ndarray, depths: np.ndarray, weights: np.ndarray, gradient: np.ndarray) -> None:
    for row in range(len(depths)):
        for column in range(len(depths)):
            gradient[row, column, 3] = np.copysign(weights[row, column], channels[row, column, 3] - depths[row, column])


class ColourAndDepthLoss(L1Loss):
    def __init__(
        self,
        target: np.ndarray,
        weights: np.ndarray,
        exposure: np.ndarray,
        depths: np.ndarray,  # [S, S] z
        measured: np.ndarray,  # bool [S, S]: where `depths` count
    ) -> None:
        super().__init__(target, weights * (1 - DEPTH_SHARE), exposure)
        self._depths = depths.astype(np.float32)
        self._depth_weights = (3 * DEPTH_SHARE * weights * measured).astype(np.float32)  # one channel against three

    def __call__(self, rendering: Rendering) -> np.ndarray:
        gradient = super().__call__(rendering)
        _depth_l1(rendering.channels, self._depths, self._depth_weights, gradient)
        return gradient
