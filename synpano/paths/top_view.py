"""A picture of a path over its scene."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from cubesplat.files import atomic
from synpano.paths.bezier import CameraPath, travelled
from synpano.paths.free_space import WALKABLE, camera_box
from synpano.paths.grid import Grid
from synpano.paths.limits import limits_for
from synpano.paths.surfaces import surface_samples
from synpano.paths.survey import Survey

_PIXELS = 520  # along the map's longer side
_ARROWS = 24


def preview(survey: Survey, path: CameraPath, frames: int, out: Path) -> None:
    """Draw the path over a plan of the scene, with its height, step and turn beneath."""
    from matplotlib.collections import LineCollection  # slow to load, and most renders draw nothing
    from matplotlib.figure import Figure

    times = np.linspace(0, frames - 1, max(frames, 200))
    poses = path.poses(times)
    positions = poses[:, :3, 3]
    grid, picture = _plan(survey, positions)
    height = 7.2 * np.clip(grid.shape[1] / grid.shape[0], 0.4, 1.2)
    figure = Figure(figsize=(9, height + 2.4), dpi=110, layout="constrained")
    panels = figure.subplot_mosaic("AAA;BCD", height_ratios=(height, 1.4))

    top = panels["A"]
    top.imshow(picture.swapaxes(0, 1), origin="lower", extent=(grid.low[0], grid.high[0], grid.low[1], grid.high[1]))
    line = LineCollection(list(np.stack([positions[:-1, :2], positions[1:, :2]], axis=1)), array=times, cmap="plasma")
    line.set(linewidth=2.2 if frames < 1000 else 1.2, capstyle="round")
    figure.colorbar(top.add_collection(line), ax=top, label="frame", shrink=0.6)
    marks = poses[np.linspace(0, len(times) - 1, min(_ARROWS, 2 + frames // 15)).astype(int)]
    top.quiver(*marks[:, :2, 3].T, *marks[:, :2, 2].T, angles="xy", scale=28, width=0.003, zorder=3, label="view")
    top.plot(*positions[0, :2], "o", color="white", markeredgecolor="black", zorder=4)
    top.set(xlabel="x (m)", ylabel="y (m)", title=f"{frames} frames over {travelled(positions)[-1]:.1f} m")

    for panel, title, values in (
        ("B", "z (m)", positions[:, 2]),
        ("C", "step (cm a frame)", 100 * np.linalg.norm(path.velocity(times), axis=1)),
        ("D", "turn (° a frame)", np.degrees(np.linalg.norm(path.spin(times), axis=1))),
    ):
        panels[panel].plot(times, values.round(6), linewidth=1)
        panels[panel].set(title=title, xlabel="frame")
    with atomic(out) as draft:
        figure.savefig(draft)


def _plan(survey: Survey, positions: np.ndarray) -> tuple[Grid, np.ndarray]:
    """The scene from above as [X, Y, 3] colours by class. It is cut off just above the camera, and dark there."""
    from matplotlib import colormaps

    scale = limits_for(survey.indoor).scale
    low, high = positions.min(axis=0) - 3 * scale, positions.max(axis=0) + 3 * scale
    if survey.standpoints is None or survey.roam is not None:
        box = camera_box(survey)
        low, high = np.minimum(positions.min(axis=0), box[0]) - scale, np.maximum(positions.max(axis=0), box[1]) + scale
    cut = np.median(positions[:, 2]) + 0.2
    low[2], high[2] = positions[:, 2].min() - 2 * scale, cut
    grid = Grid(low[:2], high[:2], (high - low)[:2].max() / _PIXELS)
    points, owners = surface_samples(survey.triangles, low, high, grid.cell)

    millimetres = np.round(1000 * (points[:, 2] - low[2]))
    packed = grid.highest(points, 256.0 * millimetres.astype(int) + survey.triangle_classes[owners])
    packed = ndimage.grey_closing(np.maximum(packed, -1), 2).astype(int)  # some cells fall between samples
    depth = high[2] - low[2] - packed // 256 / 1000
    tints = 0.72 + 0.28 * colormaps["tab20"](np.arange(256) * 7 % 20)[:, :3]
    tints[[label for label, name in enumerate(survey.classes) if name in WALKABLE]] = 0.95
    picture = tints[packed % 256] * np.interp(depth, (0.2, 0.4, 1.7), (0.3, 0.7, 1))[..., None]
    picture[ndimage.morphological_gradient(depth, 2) > 0.1] *= 0.75
    picture[packed < 0] = 1
    return grid, picture
