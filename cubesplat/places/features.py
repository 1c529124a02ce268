"""Keypoints over the whole sphere, found on six stereographic charts.

Such a chart keeps shapes true and overlaps its neighbours, so a patch looks the same however the camera is turned,
where a cube's face would shear it or cut it in two.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from cubesplat.cameras.cube import lookup_table, read
from cubesplat.cameras.faces import grey, inner, shrink, valid_at
from cubesplat.cameras.rig import Rig
from cubesplat.kernels.threads import each

ORB_SIZES, SIFT_SIZES = (128, 192), (192, 256)  # the least and the greatest size of the faces that each works on
ORB_COUNT, SIFT_COUNT = 150, 1000  # on each chart
ORB_LEVELS, ORB_STEP = 3, 1.3
DENSITY = 0.64  # a chart's pixels a radian, for each pixel of a face's side: as on the panorama's horizon
REACH = 0.83  # 2·tan(45°/2): how far a face extends on its chart's plane
MARGIN = 18  # pixels beyond that, for the descriptors' patches
MASK_BERTH = 6  # pixels between a keypoint and what is not valid


class Features(NamedTuple):
    bearings: np.ndarray  # float32 [N, 3]
    descriptors: np.ndarray  # [N, 32] uint8 for ORB, [N, 128] float32 for SIFT
    pixel: float  # radians across a pixel of the charts


def orb_features(faces: np.ndarray, valid: np.ndarray | None) -> Features:
    """Quick and compact, for every keyframe."""
    orb = cv2.ORB.create(ORB_COUNT, ORB_STEP, ORB_LEVELS, edgeThreshold=MARGIN - 2, fastThreshold=7)
    return _detect(orb, faces, valid, int(np.clip(faces.shape[1], *ORB_SIZES)))


def sift_features(faces: np.ndarray, valid: np.ndarray | None) -> Features:
    """Slow, but precise and firm under a wide change of viewpoint."""
    sift = cv2.SIFT.create(SIFT_COUNT, contrastThreshold=0.01, enable_precise_upscale=True)
    found = _detect(sift, faces, valid, int(np.clip(faces.shape[1], *SIFT_SIZES)))
    return found._replace(descriptors=np.sqrt(found.descriptors / found.descriptors.sum(axis=1, keepdims=True)))


def match(first: Features, second: Features, ratio: float) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of matching features in each, one to one. A match is `ratio` as far off as its runner-up, at most."""
    if not len(first.descriptors) or len(second.descriptors) < 2:
        return np.empty(0, int), np.empty(0, int)
    norm = cv2.NORM_HAMMING if first.descriptors.dtype == np.uint8 else cv2.NORM_L2
    distances, nearest = cv2.batchDistance(first.descriptors, second.descriptors, -1, normType=norm, K=2)
    best_first = np.argsort(distances[:, 0], kind="stable")
    clear = best_first[(distances[:, 0] < ratio * distances[:, 1])[best_first]]
    theirs, kept = np.unique(nearest[clear, 0], return_index=True)
    return clear[kept], theirs


def _detect(detector: cv2.Feature2D, faces: np.ndarray, valid: np.ndarray | None, size: int) -> Features:
    image = shrink(grey(faces), size)
    table, own = _charts(size, image.shape[1])
    charts = read(image, table).reshape(own.shape)
    if valid is not None:
        valid = read(np.asarray(valid_at(valid, size), np.uint8) * 255, table).reshape(own.shape) == 255
    is_orb = isinstance(detector, cv2.ORB)
    bearings = [np.empty((0, 3))]
    descriptors = [np.empty((0, detector.descriptorSize()), np.uint8 if is_orb else np.float32)]

    def detect(face: int) -> tuple:
        return detector.detectAndCompute(charts[face], (own[face] & inner(valid, face, MASK_BERTH)) * np.uint8(255))

    for face, (keypoints, found) in enumerate(each(detect, range(len(charts)))):
        if keypoints:
            # ORB scales a coarse level's points about the first pixel's centre, so its half pixel is the level's.
            halves = [[0.5 * ORB_STEP**point.octave if is_orb else 0.5] for point in keypoints]
            bearings.append(_rays(face, cv2.KeyPoint.convert(keypoints) + np.array(halves), size))
            descriptors.append(found)
    return Features(np.vstack(bearings).astype(np.float32), np.vstack(descriptors), 1 / (DENSITY * size))


def _half_side(size: int) -> int:
    return round(REACH * DENSITY * size) + MARGIN


def _rays(face: int, points: np.ndarray, size: int) -> np.ndarray:
    """Points [..., 2] on a chart, with pixel centres at +0.5, to unit rays in the camera's frame."""
    plane = (points - _half_side(size)) / (2 * DENSITY * size)
    square = (plane**2).sum(axis=-1, keepdims=True)
    return (
        np.concatenate([2 * plane, 1 - square], axis=-1) / (1 + square) @ Rig.cube(size).face_from_camera[face, :3, :3]
    )


@cache
def _charts(size: int, face_size: int) -> tuple[np.ndarray, np.ndarray]:
    """The table that makes the charts from faces, and which of their pixels [6, C, C] lie on the chart's own face."""
    centres = np.arange(2 * _half_side(size)) + 0.5
    rays = np.stack([_rays(face, np.stack(np.meshgrid(centres, centres), axis=-1), size) for face in range(6)])
    faces = Rig.cube(size).locate(rays.reshape(-1, 3))[0].reshape(rays.shape[:3])
    return lookup_table(rays, face_size), faces == np.arange(6)[:, None, None]
