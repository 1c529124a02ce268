"""A map that is fitted as 3DGS fits one: Adam on any losses of any views, with clone, split, prune and reset."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from baselines.splats.adam import accumulate, adam
from baselines.splats.growth import draw_from
from cubesplat.kernels.threads import share
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.gaussians import LOGIT_OPACITY, TAG, Gaussians
from cubesplat.splatting.rasterizer import SCREEN_GRADIENT, VISITS, Gradients, MapState, Rasterizer, Rates, View

# As published. Here `mean` is in the map's unit, and methods multiply it by their scene's extent.
# The colour's rate is 0.0025 for the harmonic of degree 0, whose basis function is 1 / √(4π).
RATES = Rates(mean=0.00016, log_scale=0.005, quat=0.001, logit_opacity=0.05, colour=0.0025 / np.sqrt(4 * np.pi))
_GAUSSIANS_PER_CORE = 12_000  # about 0.1 ms of Adam


class Optimiser:
    def __init__(self, device: str, rng: np.random.Generator) -> None:
        self._rasterizer, self._rng, self._steps = create_rasterizer(device), rng, 0
        self._adopt(MapState.fresh(Gaussians.empty()))

    @property
    def gaussians(self) -> Gaussians:
        """The map itself, not a copy: its rows may be changed in place."""
        return self._state.gaussians

    @property
    def rasterizer(self) -> Rasterizer:
        """Holds the map as it is now. Ask again after any change."""
        self._rasterizer.upload(self._state)
        return self._rasterizer

    @property
    def tags(self) -> np.ndarray:
        return self._state.rows[:, TAG]

    def add(self, gaussians: Gaussians, tag: int) -> None:
        """These Gaussians, and all that descend from them, keep the `tag`."""
        count = len(self.gaussians)
        self._adopt(self._state.extend(gaussians))
        self.tags[count:] = tag

    def keep(self, wanted: np.ndarray) -> None:
        """Prune all but the Gaussians marked in `wanted` [N]."""
        if not wanted.all():
            self._adopt(self._state.select(wanted))

    def step(self, views: Sequence[View], rates: Rates, isotropy: float = 0.0) -> list[Gradients]:
        """One step on the sum of the views' losses and `isotropy` · mean |s − mean s|. Returns the views' gradients.

        The published thresholds assume that each loss is a mean over pixels and channels.
        """
        gradients, usage = self.rasterizer.gradients(views), self._state.usage
        pulls, visits = usage[:, SCREEN_GRADIENT], usage[:, VISITS]
        for view, gradient in zip(views, gradients, strict=True):
            accumulate(gradient.indices, gradient.rows, view.size / 2, self._sums, pulls, visits)
        self._steps += 1
        rows, moments, cores = self._state.rows, self._state.moments, len(usage) // _GAUSSIANS_PER_CORE
        share(adam, rows, moments, self._sums, rates.row(), self._steps, float(isotropy), cores=cores)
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
        self._adopt(self._state.select(~(pulled & large)).extend(Gaussians(children)))
        self.keep((self.gaussians.opacities >= min_opacity) & (self.gaussians.scales.max(axis=1) <= max_scale))
        self._state.usage[:] = 0

    def reset_opacity(self, opacity: float, which: np.ndarray | slice = slice(None)) -> None:
        """Fade the Gaussians `which` to `opacity` at most, and make Adam forget how theirs was changing."""
        rows = self._state.rows
        rows[which, LOGIT_OPACITY] = np.minimum(rows[which, LOGIT_OPACITY], logit(opacity))
        self._state.moments[which, :, LOGIT_OPACITY] = 0

    def _adopt(self, state: MapState) -> None:
        self._state, self._sums = state, np.zeros_like(state.rows)
