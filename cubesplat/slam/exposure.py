"""Exposure. The map has one, so a keyframe's image is scaled to agree with the keyframe before it."""

import cv2
import numpy as np

from cubesplat.cameras.faces import packed_grey, turn
from cubesplat.cameras.rig import Rig
from cubesplat.geometry import baseline
from cubesplat.slam.frame import Frame

_RIG = Rig.cube(32)  # so coarse that parallax hardly shows
DARK, BRIGHT = 12, 243  # levels beyond these may be clipped
# Each keyframe gives back this much of the gain, and this share of it. So a fixed exposure stays untouched, however
# the estimates wander, and the map follows a camera that walks from a dark room into the sun.
LEAK, LEAK_SHARE = 0.004, 0.01
USUAL_STEP = 0.04  # of the scene's distance; after a wider one the estimate is rougher, and more is given back


def log_gain_between(reference: np.ndarray, levels: np.ndarray) -> float:
    """What takes grey `levels` to the `reference` that shows the same things, as a natural logarithm."""
    usable = (np.minimum(reference, levels) > DARK) & (np.maximum(reference, levels) < BRIGHT)
    return float(np.median(np.log(reference[usable] / levels[usable]))) if usable.sum() > 50 else 0.0


def match_exposure(frame: Frame, reference: Frame, distance: float) -> None:
    """Scale the posed `frame`'s faces. Call it once for a frame."""
    rotation = frame.camera_from_world[:3, :3] @ reference.camera_from_world[:3, :3].T
    wanted = turn(packed_grey(reference.faces, reference.valid, _RIG.size), _RIG, np.eye(3))
    log_gain = log_gain_between(wanted, turn(packed_grey(frame.faces, frame.valid, _RIG.size), _RIG, rotation))
    leak = LEAK * max(float(baseline(frame.camera_from_world, reference.camera_from_world)) / distance / USUAL_STEP, 1)
    frame.log_gain = float(np.sign(log_gain) * max(abs(log_gain) * (1 - LEAK_SHARE) - leak, 0))
    if frame.log_gain:
        rows = frame.faces.reshape(-1, *frame.faces.shape[2:])
        frame.faces = cv2.convertScaleAbs(rows, alpha=np.exp(frame.log_gain)).reshape(frame.faces.shape)
