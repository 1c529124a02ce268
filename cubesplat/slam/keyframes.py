"""When a frame becomes a keyframe."""

import numpy as np

from cubesplat.geometry import baseline
from cubesplat.slam.config import Config
from cubesplat.slam.frame import Frame
from cubesplat.slam.tracking import Quality

NEW_VIEW = 0.02  # the share of the view that may lose its cover


class KeyframeRule:
    """Parallax since the last keyframe, a rise in the tracking loss, or a turn towards what is not mapped."""

    def __init__(self, config: Config) -> None:
        self._config, self._least_loss, self._most_coverage = config, np.inf, 0.0

    def has_parallax(self, frame: Frame, last: Frame, distance: float) -> bool:
        return (
            float(baseline(frame.camera_from_world, last.camera_from_world)) > self._config.keyframe_parallax * distance
        )

    def __call__(self, frame: Frame, last: Frame, quality: Quality) -> bool:
        wanted = (
            self.has_parallax(frame, last, quality.distance)
            or quality.loss > self._config.keyframe_loss * self._least_loss
            or quality.coverage < self._most_coverage - NEW_VIEW
        )
        self._least_loss = np.inf if wanted else min(self._least_loss, quality.loss)
        self._most_coverage = 0.0 if wanted else max(self._most_coverage, quality.coverage)
        return bool(wanted)
