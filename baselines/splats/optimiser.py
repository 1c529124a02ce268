"""A map that is fitted as 3DGS fits one: Adam on any losses of any views, with clone, split, prune and reset."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from baselines.splats.adam import accumulate, adam
from baselines.splats.growth import draw_from
from cubesplat.kernels.threads import THREADS, each
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.gaussians import LOGIT_OPACITY, Gaussians
from cubesplat.splatting.rasterizer import SCREEN_GRADIENT, VISITS, Loss, MapState, Rasterizer, Rates, VisibleGradients

# As published. Here `mean` is in the map's unit, and methods multiply it by their scene's extent.
# The colour's rate is 0.0025 for the harmonic of degree 0, whose basis function is 1 / √(4π).
RATES = Rates(mean=0.00016, log_scale=0.005, quat=0.001, logit_opacity=0.05, colour=0.0025 / np.sqrt(4 * np.pi))


class View(NamedTuple):
    camera_from_world: np.ndarray
    size: int
    loss: Loss  # of a mean over pixels and channels, as the published thresholds assume; it runs on any thread


class Optimiser:
    def __init__(self, device: str, rng: np.random.Generator) -> None:
        # Small views are shared out whole, one rasterizer to a core, which costs less than sharing each one's tiles.
        self._rasterizers = [create_rasterizer(device) for _ in range(THREADS if device == "cpu" else 1)]
        self._rng, self._steps = rng, 0
        self._adopt(MapState.fresh(Gaussians.empty()), np.zeros(0, int))

    @property
    def gaussians(self) -> Gaussians:
        """The map itself, not a copy: its rows may be changed in place."""
        return self._state.gaussians

    @property
    def rasterizer(self) -> Rasterizer:
        """Holds the map as it is now. Ask again after any change."""
        self._rasterizers[0].upload(self._state)
        return self._rasterizers[0]

    def add(self, gaussians: Gaussians, owner: int) -> None:
        """`owners` keeps the number `owner` for these Gaussians and all that descend from them."""
        self._adopt(self._state.extend(gaussians), np.append(self.owners, np.full(len(gaussians), owner)))

    def keep(self, wanted: np.ndarray) -> None:
        """Prune all but the Gaussians marked in `wanted` [N]."""
        self._adopt(self._state.select(wanted), self.owners[wanted])

    def differentiate(self, views: Sequence[View]) -> list[VisibleGradients]:
        """Each view's gradients. The map stays as it is."""
        cores = min(len(self._rasterizers), len(views))

        def work(core: int) -> list[VisibleGradients]:
            self._rasterizers[core].upload(self._state)
            return [self._rasterizers[core].visible_gradients(*view) for view in views[core::cores]]

        results = each(work, range(cores)) if cores > 1 else [work(0)]
        return [results[i % cores][i // cores] for i in range(len(views))]

    def step(self, views: Sequence[View], rates: Rates, isotropy: float = 0.0) -> list[VisibleGradients]:
        """One step on the sum of the views' losses and `isotropy` · mean |s − mean s|. Returns `differentiate`'s."""
        gradients, usage = self.differentiate(views), self._state.usage
        pulls, visits = usage[:, SCREEN_GRADIENT], usage[:, VISITS]
        for view, gradient in zip(views, gradients, strict=True):
            accumulate(gradient.indices, gradient.rows, view.size / 2, self._sums, pulls, visits)
        self._steps += 1
        adam(self._state.rows, self._state.moments, self._sums, rates.row(), self._steps, float(isotropy))
        return gradients

    def densify(self, min_gradient: float, split_above: float, min_opacity: float, max_scale: float = np.inf) -> None:
        """Split or clone the Gaussians that the loss has pulled at since the last call, then prune.

        `min_gradient` is the mean pull on a centre, for a shift of half the view's width. The σ's are in map units.
        """
        rows, usage = self._state.rows, self._state.usage
        pulled = usage[:, SCREEN_GRADIENT] > min_gradient * usage[:, VISITS]
        large = self.gaussians.scales.max(axis=1) > split_above
        cloned, split = np.flatnonzero(pulled & ~large), np.flatnonzero(pulled & large).repeat(2)
        children = np.concatenate([rows[cloned], draw_from(Gaussians(rows[split]), self._rng).rows])
        stays = ~(pulled & large)
        owners = np.concatenate([self.owners[stays], self.owners[cloned], self.owners[split]])
        self._adopt(self._state.select(stays).extend(Gaussians(children)), owners)
        self.keep((self.gaussians.opacities >= min_opacity) & (self.gaussians.scales.max(axis=1) <= max_scale))
        self._state.usage[:] = 0

    def reset_opacity(self, opacity: float, which: np.ndarray | slice = slice(None)) -> None:
        """Fade the Gaussians `which` to `opacity` at most, and make Adam forget how theirs was changing."""
        rows = self._state.rows
        rows[which, LOGIT_OPACITY] = np.minimum(rows[which, LOGIT_OPACITY], logit(opacity))
        self._state.moments[which, :, LOGIT_OPACITY] = 0

    def _adopt(self, state: MapState, owners: np.ndarray) -> None:
        self._state, self.owners, self._sums = state, owners, np.zeros_like(state.rows)
