"""New Gaussians for a keyframe: flat, lying in the surface, and as large as the image's detail allows."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from cubesplat.cameras.faces import inner
from cubesplat.cameras.rig import Rig
from cubesplat.depth.prior import SKY_RANGE, Depth
from cubesplat.depth.slopes import slopes
from cubesplat.geometry import invert, normalise, transform_points
from cubesplat.kernels.threads import each
from cubesplat.slam.drafts import Images, draft_size
from cubesplat.slam.frame import Frame
from cubesplat.splatting.gaussians import TAG, Gaussians
from cubesplat.splatting.rasterizer import Rasterizer, Rendering

EMPTY_BELOW, WRONG_ABOVE = 0.7, 0.035  # rendered opacity, and colour error
# A cell's side in pixels, and the detail in grey levels that one Gaussian there may lose.
TOLERANCES = {16: 3.5, 8: 3.5, 4: 3.5, 2: 14.0, 1: np.inf}
WIDTH, THICKNESS, OPACITY = 0.7, 0.2, 0.7  # σ in cells, then across the surface in σ


def view_of(rig: Rig, splats: Rasterizer, frame: Frame) -> Rendering:
    """The map from a frame's pose, at the size that seeds are made at."""
    return splats.render(rig.face_poses(frame.camera_from_world), draft_size(rig.size))


def seeds(rig: Rig, keyframe: Frame, depth: Depth, rendering: Rendering) -> Gaussians:
    """Gaussians, tagged with the keyframe, for where the render is empty, or is wrong and range was measured."""
    rig = rig.resized(rendering.channels.shape[1])
    poses, images = rig.face_poses(keyframe.camera_from_world), Images.of(keyframe, rig.size)

    def rows(face: int) -> np.ndarray:
        image, drawn = images.faces[face], cv2.convertScaleAbs(rendering.channels[face], alpha=255)
        error = cv2.blur(cv2.cvtColor(cv2.absdiff(drawn[..., :3], image), cv2.COLOR_RGB2GRAY), (3, 3))
        wanted = (drawn[..., 4] < 255 * EMPTY_BELOW) | (error > 255 * WRONG_ABOVE) & depth.measured_at(face, rig.size)
        wanted &= inner(images.valid, face, 1)
        return _discs(rig, *_cells(image, wanted), depth.inverse_range[face], invert(poses[face])).rows

    gaussians = Gaussians(np.concatenate(each(rows, range(len(rig)))))
    gaussians.rows[:, TAG] = keyframe.index
    return gaussians


def _shrink(image: np.ndarray, cell: int) -> np.ndarray:
    return cv2.resize(image, None, fx=1 / cell, fy=1 / cell, interpolation=cv2.INTER_AREA)


def _cells(image: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A quadtree over the wanted pixels that splits where it would lose detail: centres, sides and colours."""
    grey, wanted = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32), wanted.astype(np.float32)
    centres, sides, colours = [], [], []
    undecided = np.ones((len(image) // max(TOLERANCES),) * 2, bool)
    for cell, tolerance in TOLERANCES.items():
        smooth = _shrink((cv2.resize(_shrink(grey, cell), grey.shape) - grey) ** 2, cell) < tolerance**2
        leaf = undecided & smooth & (_shrink(wanted, cell) > 0.45)
        rows, columns = np.nonzero(leaf)
        centres.append((np.column_stack([columns, rows]) + 0.5) * cell)
        sides.append(np.full(len(rows), cell))
        colours.append(_shrink(image, cell)[rows, columns] / 255)
        if cell > 1:  # only detail, never the outline of what is wanted, is worth single pixels
            undecided = (undecided & ~(smooth if cell == 2 else leaf)).repeat(2, axis=0).repeat(2, axis=1)
    return np.concatenate(centres), np.concatenate(sides), np.concatenate(colours)


def _discs(
    rig: Rig,
    centres: np.ndarray,  # [N, 2] pixels
    sides: np.ndarray,  # [N] pixels
    colours: np.ndarray,  # [N, 3]
    inverse_range: np.ndarray,  # [s, s]
    world_from_face: np.ndarray,
) -> Gaussians:
    if not len(centres):
        return Gaussians.empty()
    ratio, rays = len(inverse_range) / rig.size, normalise(rig.unproject(centres))
    columns, rows = (centres * ratio).astype(int).T
    inverse_range = np.maximum(inverse_range, 1 / SKY_RANGE)
    ranges = 1 / inverse_range[rows, columns]

    # On a plane, inverse z is linear in x/z and y/z, and its coefficients are the normal.
    inverse_z = cv2.blur(inverse_range, (3, 3)) / rig.resized(len(inverse_range)).face_rays[..., 2]
    a, b = slopes(inverse_z, rows, columns, np.maximum(sides * ratio, 4).astype(int))
    normals = normalise(np.column_stack([a, b, (1 / ranges - a * rays[:, 0] - b * rays[:, 1]) / rays[:, 2]]))
    level = normalise(np.cross(normals, rays + np.array([1e-6, 3e-6, 0])))  # nudged, for a disc seen head-on
    axes = world_from_face[:3, :3] @ np.stack([level, np.cross(normals, level), normals], axis=-1)

    width = WIDTH * sides * ranges * rays[:, 2] ** 1.5 / (rig.size / 2)  # a pixel's solid angle falls as cos³
    facing = np.maximum((normals * rays).sum(axis=1), 0.3)
    return Gaussians.create(
        means=transform_points(world_from_face, rays * ranges[:, None]),
        scales=np.column_stack([width, width / facing, width * THICKNESS]),
        quats_wxyz=Rotation.from_matrix(axes).as_quat()[:, [3, 0, 1, 2]],
        opacities=OPACITY,
        colours=colours,
    )
