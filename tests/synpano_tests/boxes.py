"""Scenes of boxes, whose distances are known in closed form."""

import numpy as np
from scipy.spatial import ConvexHull

from blender_scenes import CLASSES
from synpano.paths.survey import Survey


def shell(width, length):
    """A floor first, then a ceiling and four walls round the origin."""
    x, y = width / 2, length / 2
    walls = [((-x, s * y - 0.01, 0), (x, s * y + 0.01, 3)) for s in (-1, 1)]
    walls += [((s * x - 0.01, -y, 0), (s * x + 0.01, y, 3)) for s in (-1, 1)]
    return [((-x, -y, -0.2), (x, y, 0)), ((-x, -y, 3), (x, y, 3.2)), *walls]


DIVIDER = ((-0.1, -4, 0), (0.1, -2.4, 3)), ((-0.1, -1.55, 0), (0.1, 4, 3)), ((-0.1, -2.4, 1.95), (0.1, -1.55, 3))
BLOCK = (2, 1, 0), (5, 4, 3)  # hollow, with room for a camera inside
POLE = (-2.01, -0.01, 0), (-1.99, 0.01, 3)
TABLE = (-4, 1, 0), (-2, 2.5, 0.75)
FLAT = (*shell(10, 8), *DIVIDER, BLOCK, POLE, TABLE)  # two rooms, with a doorway of 0.85 × 1.95 m
SQUARE = (((-900, -900, -1), (900, 900, 0)), ((-2, -2, 0), (2, 2, 9)), ((5, -9, 2.6), (9, 9, 2.8)))


def survey_of(boxes, **fields):
    """The first box is the floor."""
    corners = [np.stack(np.meshgrid(*zip(*box, strict=True)), axis=-1).reshape(8, 3).astype(float) for box in boxes]
    triangles = np.concatenate([points[ConvexHull(points).simplices] for points in corners]).astype(np.float32)
    classes = np.array([0, CLASSES.index("floor"), *[CLASSES.index("wall")] * (len(boxes) - 1)], np.uint8)
    return Survey(triangles, 1 + np.arange(len(triangles)) // 12, classes, "", **fields)


def distance(points, boxes):
    """To the nearest box; 0 inside one."""
    return np.min([np.linalg.norm(points - np.clip(points, *box), axis=1) for box in boxes], axis=0)
