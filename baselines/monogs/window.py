"""Keyframes, and the window of them that is mapped. Both follow from which Gaussians two views have in common."""

from dataclasses import dataclass, field

import numpy as np

from cubesplat.geometry import baseline
from cubesplat.slam.frame import Frame
from cubesplat.splatting.rasterizer import L1

SIZE = 8
KEPT = 2  # the newest keyframes, which never leave
FAR, NEAR = 0.08, 0.05  # translations, over the median depth
MAX_IOU, MIN_OVERLAP = 0.9, 0.3


@dataclass(eq=False)
class Keyframe(Frame):
    exposure: np.ndarray = field(default_factory=lambda: np.zeros(2))  # log gain and bias
    losses: list[L1] = field(default_factory=list)  # of each mapped face


def is_keyframe(
    frame: Frame,
    window: list[Keyframe],  # newest first
    seen: np.ndarray,  # bool [2, N]: the Gaussians that the frame and the newest keyframe show
    median_depth: float,
    interval: int,
) -> bool:
    changed = seen.all(axis=0).sum() < MAX_IOU * seen.any(axis=0).sum()
    if changed and len(window) < SIZE and frame.index - window[0].index >= interval:
        return True
    translation = baseline(frame.camera_from_world, window[0].camera_from_world) / median_depth
    return translation > (NEAR if changed else FAR)


def trimmed(window: list[Keyframe], seen: np.ndarray) -> list[Keyframe]:
    """The window, which a keyframe has just entered, less one that no longer overlaps it or else adds the least.

    `seen` is bool [len(window), N].
    """
    counts = seen.sum(axis=1)
    apart = np.flatnonzero(((seen & seen[0]).sum(axis=1) <= MIN_OVERLAP * np.minimum(counts, counts[0]))[KEPT:])
    if len(apart):
        leaving = apart[-1]
    elif len(window) > SIZE:  # the one that is far from the newest and crowded by the others
        poses = np.array([keyframe.camera_from_world for keyframe in window[KEPT:]])
        gaps = baseline(poses[:, None], poses) + 1e-6
        np.fill_diagonal(gaps, np.inf)
        leaving = (np.sqrt(baseline(poses, window[0].camera_from_world)) * (1 / gaps).sum(axis=1)).argmax()
    else:
        return window
    return [keyframe for i, keyframe in enumerate(window) if i != KEPT + leaving]
