"""When a frame becomes a keyframe."""

import numpy as np

from cubesplat.geometry import baseline
from cubesplat.slam.config import Config
from cubesplat.slam.frame import Frame
from cubesplat.slam.tracking import Quality

MIN_COVERAGE = 0.98


class KeyframeRule:
    """Parallax since the last keyframe, a rise in the tracking loss, or a view that the map does not cover."""

    def __init__(self, config: Config) -> None:
        self._config, self._least_loss = config, np.inf

    def has_parallax(self, frame: Frame, last: Frame, distance: float) -> bool:
        return (
            float(baseline(frame.camera_from_world, last.camera_from_world)) > self._config.keyframe_parallax * distance
        )

    def __call__(self, frame: Frame, last: Frame, quality: Quality) -> bool:
        wanted = (
            self.has_parallax(frame, last, quality.distance)
            or quality.loss > self._config.keyframe_loss * self._least_loss
            or quality.coverage < MIN_COVERAGE
        )
        self._least_loss = np.inf if wanted else min(self._least_loss, quality.loss)
        return bool(wanted)
