"""What a mount always hides was never seen. A guess at its colour, far behind everything, is better than a hole."""

import cv2
import numpy as np

from cubesplat.cameras.faces import shrink, valid_at
from cubesplat.cameras.rig import Rig
from cubesplat.depth.prior import SKY_RANGE
from cubesplat.geometry import invert, transform_points
from cubesplat.slam.frame import Frame
from cubesplat.splatting.gaussians import Gaussians

SIZE = 64
RANGE = 1.5 * SKY_RANGE


def backdrop(rig: Rig, keyframe: Frame, mount: np.ndarray) -> Gaussians:
    """For the pixels of `mount`, bool [6, S, S], coloured from those round them."""
    rig, unseen = rig.resized(SIZE), ~valid_at(keyframe.valid, SIZE) * np.uint8(1)
    images = [
        cv2.inpaint(*face, 3, cv2.INPAINT_TELEA) for face in zip(shrink(keyframe.faces, SIZE), unseen, strict=True)
    ]
    wanted = np.stack([cv2.dilate(face, np.ones((5, 5), np.uint8)) for face in ~valid_at(~mount, SIZE) * np.uint8(1)])
    faces, rows, columns = np.nonzero(wanted[: len(rig)])
    means = transform_points(invert(keyframe.camera_from_world), RANGE * rig.rays()[faces, rows, columns])
    scales, quats = np.full(means.shape, RANGE / (SIZE / 2)), np.tile([1, 0, 0, 0], (len(means), 1))
    return Gaussians.create(means, scales, quats, 0.8, np.stack(images)[faces, rows, columns] / 255)
