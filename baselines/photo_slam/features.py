"""ORB features, spread evenly over every level of a pyramid. Pixels are those of the crop after it is enlarged."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from cubesplat.geometry import normalise, transform_points
from cubesplat.kernels.jit import kernel

LEVELS, STEP = 8, 1.2
SCALES = STEP ** np.arange(LEVELS)  # a level's pixel, which is also the standard deviation of its keypoints
CHI2 = 5.991  # 95% of the squared errors of true sightings, in sigmas, lie under this
STRONG, WEAK = 20, 7  # FAST thresholds: weak corners count only in cells that have no strong one
CELL = 35
PATCH = 15  # the radius of the disc that gives a keypoint its angle
REACH = 22  # how far a turned descriptor and its blur see
BORDER = 19
LEAST_SIZE = 512  # the published settings are for images of about this size, so a smaller crop is enlarged to it


@dataclass(frozen=True, eq=False)
class Features:
    focal: float  # half the image's side
    pixels: np.ndarray  # [N, 2], from the image's centre
    levels: np.ndarray  # [N], ascending
    angles: np.ndarray  # [N] degrees
    descriptors: np.ndarray  # [N, 4] uint64

    def __len__(self) -> int:
        return len(self.pixels)

    @cached_property
    def sigmas(self) -> np.ndarray:
        return SCALES[self.levels]

    @cached_property
    def bearings(self) -> np.ndarray:
        return normalise(np.column_stack([self.pixels, np.full(len(self), self.focal)]))

    def gauges(self, chosen: np.ndarray) -> np.ndarray:
        """What makes the bundle adjuster's errors reprojection errors, in sigmas: [n, 2, 3]."""
        rows = np.zeros((len(chosen), 2, 3))
        rows[:, 0, 0], rows[:, 1, 1], rows[..., 2] = self.focal, self.focal, -self.pixels[chosen]
        return rows / (self.sigmas[chosen] * self.bearings[chosen, 2])[:, None, None]

    def project(self, in_camera: np.ndarray) -> np.ndarray:
        """Points [n, 3] to pixels. One behind the camera falls far outside the image."""
        return np.where(in_camera[:, 2:] > 0, in_camera[:, :2] / np.maximum(in_camera[:, 2:], 1e-12), 1e3) * self.focal

    def fit(self, chosen: np.ndarray, camera_from_world: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Whether each chosen keypoint is where its point [n, 3] appears."""
        errors = self.project(transform_points(camera_from_world, positions)) - self.pixels[chosen]
        return (errors**2).sum(axis=1) < CHI2 * self.sigmas[chosen] ** 2


class Extractor:
    def __init__(self, valid: np.ndarray, count: int) -> None:
        """For crops whose pixels count where `valid` [S, S] is set."""
        self._size = max(len(valid), LEAST_SIZE)
        self._quotas = np.round(count / SCALES / (1 / SCALES).sum()).astype(int)
        self._masks = [_usable(valid, round(self._size / scale)) for scale in SCALES]
        contrast = np.sqrt(len(valid) / self._size)  # enlarging spreads an edge over more than FAST's circle
        self._strong, self._weak = round(STRONG * contrast), int(WEAK * contrast)

    def __call__(self, crop: np.ndarray) -> Features:
        """From uint8 RGB [S, S, 3]."""
        grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
        image = cv2.resize(grey, (self._size, self._size), interpolation=cv2.INTER_LANCZOS4)
        orb, found = cv2.ORB.create(nlevels=1, edgeThreshold=0), []
        for level, mask in enumerate(self._masks):
            image = cv2.resize(image, mask.shape, interpolation=cv2.INTER_LINEAR)
            corners = self._corners(image, mask, self._quotas[level])
            angles = _angles(image, corners)
            keypoints = [cv2.KeyPoint(x, y, 31, angle) for x, y, angle in np.column_stack([corners, angles]).tolist()]
            bits = orb.compute(image, keypoints)[1] if keypoints else np.empty((0, 32), np.uint8)
            pixels = ((corners + 0.5) / len(image) - 0.5) * self._size
            found.append((pixels, np.full(len(corners), level), angles, bits.view(np.uint64)))
        return Features(self._size / 2, *map(np.concatenate, zip(*found, strict=True)))

    def _corners(self, image: np.ndarray, mask: np.ndarray, quota: int) -> np.ndarray:
        """Columns and rows [n, 2]. A quadtree deepens until its cells' best corners fill the quota."""
        keypoints = cv2.FastFeatureDetector.create(self._weak).detect(image, mask)
        if not keypoints:
            return np.empty((0, 2), np.int64)
        strengths = np.array([keypoint.response for keypoint in keypoints])
        order = np.argsort(-strengths, kind="stable")
        corners = np.array(cv2.KeyPoint.convert(keypoints), np.int64)[order]
        strong, cells = strengths[order] >= self._strong, corners // CELL @ (1, len(image))
        corners = corners[strong | ~np.isin(cells, cells[strong])]
        depths = np.full(len(corners), 8)
        for depth in range(7, 1, -1):
            cells = corners * 2**depth // len(image) @ (1, 2**depth)
            depths[np.unique(cells, return_index=True)[1]] = depth
        return corners[np.argsort(depths, kind="stable")[:quota]]


def _usable(valid: np.ndarray, size: int) -> np.ndarray:
    """Where keypoints may lie on a level of `size`, so that no descriptor sees a masked pixel."""
    whole = cv2.resize((~valid).astype(np.float32), (size, size), interpolation=cv2.INTER_AREA) == 0
    clear = cv2.distanceTransform(whole.astype(np.uint8), cv2.DIST_L2, 5) > REACH + 4 * size / len(valid)
    return np.pad(clear[BORDER:-BORDER, BORDER:-BORDER], BORDER).astype(np.uint8)


@kernel
def _angles(image: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """From each corner to the centroid of its disc's brightness."""
    angles = np.empty(len(corners))
    for i in range(len(corners)):
        right, down = 0, 0
        for y in range(-PATCH, PATCH + 1):
            row, half = image[corners[i, 1] + y], int(np.sqrt(PATCH * (PATCH + 1) - y * y))
            for x in range(-half, half + 1):
                level = row[np.uint64(corners[i, 0] + x)]
                right += x * level
                down += y * level
        angles[i] = np.degrees(np.arctan2(down, right)) % 360
    return angles
