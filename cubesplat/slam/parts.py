"""From settings to the tracker and the depth prior that they name."""

from cubesplat.cameras.rig import Rig
from cubesplat.depth.fitted import GroundTruth, Monocular, NoPrior
from cubesplat.depth.prior import DepthPrior
from cubesplat.depth.stereo import Stereo
from cubesplat.slam.adam_tracker import AdamTracker
from cubesplat.slam.config import Config
from cubesplat.slam.gauss_newton import GaussNewtonTracker
from cubesplat.slam.separate_faces import SeparateFaces
from cubesplat.slam.tracking import Tracker


def create_tracker(config: Config, rig: Rig) -> Tracker:
    tracker = AdamTracker if config.tracker == "adam" else GaussNewtonTracker
    if config.adjoint:
        return tracker(rig, config.tracking_iterations)
    return SeparateFaces(tracker, rig, config.tracking_iterations)


def create_depth_prior(config: Config, rig: Rig, device: str) -> DepthPrior:
    if config.depth_weights:
        from cubesplat.depth.anywhere import DepthAnywhere  # it imports torch

        return Monocular(DepthAnywhere(config.depth_weights, device))
    if config.depth == "ground-truth":
        return GroundTruth()
    return NoPrior() if config.depth == "none" else Stereo(rig)
