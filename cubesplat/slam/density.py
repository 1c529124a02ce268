"""Density control: clone, split, prune and opacity reset."""

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import logit

from cubesplat.splatting.gaussians import LOG_SCALE, LOGIT_OPACITY, MEAN, Gaussians
from cubesplat.splatting.rasterizer import PEAK_WEIGHT, SCREEN_GRADIENT, STEPS, VISITS, MapState

MIN_VISITS = 3  # steps that must have shown a Gaussian before it is judged
MIN_OPACITY, MIN_PEAK_WEIGHT = 0.2, 0.5
MAX_SCREEN_GRADIENT = 0.8  # the mean pull on a centre: summed loss a pixel
MAX_WIDTH = 0.04  # σ in radians; a wider Gaussian spans surfaces at different ranges
RESET_OPACITY = 0.5


def split(gaussians: Gaussians) -> Gaussians:
    """Two smaller Gaussians for each, side by side along its longest axis."""
    each, longest = np.arange(len(gaussians)), gaussians.scales.argmax(axis=1)
    axes = Rotation.from_quat(gaussians.quats_wxyz[:, [1, 2, 3, 0]]).as_matrix()[each, :, longest]
    offsets = 0.6 * axes * gaussians.scales[each, longest, None]
    rows = gaussians.rows.copy()
    rows[each, LOG_SCALE.start + longest] -= np.log(1.6)
    rows = rows.repeat(2, axis=0)
    rows[::2, MEAN] += offsets
    rows[1::2, MEAN] -= offsets
    return Gaussians(rows)


def clone(gaussians: Gaussians, rng: np.random.Generator) -> Gaussians:
    """Two for each, a little apart, that are together as opaque as it was."""
    rows = gaussians.rows.copy()
    rows[:, LOGIT_OPACITY] = logit(1 - np.sqrt(1 - gaussians.opacities.clip(max=0.99)))
    rows = rows.repeat(2, axis=0)
    rows[1::2, MEAN] += rng.normal(size=(len(gaussians), 3)) * gaussians.scales.min(axis=1, keepdims=True)
    return Gaussians(rows)


def densify_and_prune(state: MapState, camera: np.ndarray, focal: float, rng: np.random.Generator) -> MapState:
    """Drop what is faint or hidden. Split or clone what the loss pulls at, by its size as seen from `camera` [3]."""
    gaussians, usage, visited = state.gaussians, state.usage, state.usage[:, VISITS] >= MIN_VISITS
    keep = (gaussians.opacities > MIN_OPACITY) & ~(visited & (usage[:, PEAK_WEIGHT] < MIN_PEAK_WEIGHT))
    _, width, length = np.sort(gaussians.scales, axis=1).T / np.linalg.norm(gaussians.means - camera, axis=1)
    pulled = usage[:, SCREEN_GRADIENT] > MAX_SCREEN_GRADIENT * usage[:, VISITS]
    parents, large = keep & visited & (pulled | (width > MAX_WIDTH)), length * focal > 1
    children = [clone(Gaussians(state.rows[parents & ~large]), rng)]
    if (parents & large).any():
        children.append(split(Gaussians(state.rows[parents & large])))
    state = state.select(keep & ~parents).extend(Gaussians(np.concatenate([child.rows for child in children])))
    state.usage[:, STEPS + 1 :] = 0
    return state


def reset_opacity(state: MapState) -> MapState:
    """Fade the Gaussians in use, so that floaters must earn their place again. Those out of sight could not."""
    rows, in_use = state.rows.copy(), state.usage[:, VISITS] >= MIN_VISITS
    rows[in_use, LOGIT_OPACITY] = np.minimum(rows[in_use, LOGIT_OPACITY], logit(RESET_OPACITY))
    return state._replace(rows=rows)
