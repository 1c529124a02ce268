"""The rasterizer's interface. Both back ends follow gsplat 1.5.3's rules, on square 90° views over black."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from cubesplat.splatting.gaussians import COLOUR, LOG_SCALE, LOGIT_OPACITY, MEAN, QUAT_WXYZ, ROW, Gaussians

# The columns of a map's usage.
STEPS, SCREEN_GRADIENT, VISITS, PEAK_WEIGHT = range(4)
# A Gaussian that paints less than this many pixels' worth of a view is hidden, and a step leaves it alone.
MIN_WEIGHT = 0.02
# What the drawn opacity is to a colour loss: nothing, a fixed weight, or a weight that the gradient also goes through.
UNWEIGHTED, FIXED_OPACITY, FREE_OPACITY = range(3)
ADAM_BETAS, ADAM_EPSILON = (0.7, 0.99), 1e-3
# Adam's bias correction, by the steps that a Gaussian has taken; past the last it no longer changes.
_COUNTS = np.arange(1, 1001)
ADAM_CORRECTIONS = (np.sqrt(1 - ADAM_BETAS[1] ** _COUNTS) / (1 - ADAM_BETAS[0] ** _COUNTS)).astype(np.float32)


@dataclass(frozen=True)
class Rendering:
    channels: np.ndarray  # [..., S, S, 5] float32: red, green, blue, Σ weight · z, Σ weight

    @property
    def colour(self) -> np.ndarray:
        return self.channels[..., :3]

    @property
    def opacity(self) -> np.ndarray:
        return self.channels[..., 4]

    @property
    def depth(self) -> np.ndarray:
        """Expected z along the view's axis; 0 where nothing was drawn."""
        return self.channels[..., 3] / np.maximum(self.opacity, 1e-10)


class Gradients(NamedTuple):
    """Of one view's loss."""

    indices: np.ndarray  # [V] uint32, of at least the Gaussians that paint the view
    # [V, 16], laid out as the Gaussians' rows. The last two columns are the length of the gradient of the projected
    # centre, in pixels, and the summed blend weight: how many pixels' worth the Gaussian paints.
    rows: np.ndarray
    camera: np.ndarray  # [8]: for a twist on the left of camera_from_world, then for `L1`'s log gain and bias


class Rates(NamedTuple):
    """Adam's step sizes. `mean` is in pixels at the Gaussian's distance, so that near and far move alike."""

    mean: float
    log_scale: float
    quat: float
    logit_opacity: float
    colour: float

    def row(self) -> np.ndarray:
        row = np.zeros(ROW, np.float32)
        row[MEAN], row[LOG_SCALE], row[QUAT_WXYZ], row[LOGIT_OPACITY], row[COLOUR] = self
        return row


class MapState(NamedTuple):
    """Gaussians with what the optimiser remembers of each."""

    rows: np.ndarray  # [N, 16]
    moments: np.ndarray  # [N, 2, 16], Adam's
    usage: np.ndarray  # [N, 4]: steps taken; summed screen gradient, visits and peak weight since the last reset

    @classmethod
    def fresh(cls, gaussians: Gaussians) -> "MapState":
        count = len(gaussians)
        return cls(gaussians.rows.copy(), np.zeros((count, 2, ROW), np.float32), np.zeros((count, 4), np.float32))

    @property
    def gaussians(self) -> Gaussians:
        return Gaussians(self.rows)

    def select(self, keep: np.ndarray) -> "MapState":
        return MapState(*(np.compress(keep, array, axis=0) for array in self))

    def extend(self, gaussians: Gaussians) -> "MapState":
        return MapState(*(np.concatenate(pair) for pair in zip(self, MapState.fresh(gaussians), strict=True)))


class Target(NamedTuple):
    """An image to fit. A device keeps its copy of each array while that lives, so replace them, never edit them."""

    pose: np.ndarray  # [4, 4]
    image: np.ndarray  # uint8 [S, S, 3]
    weights: np.ndarray  # uint8 [S, S], with 255 for 1
    valid: np.ndarray | None = None  # bool [S, S]; None for all


class L1(NamedTuple):
    """Σ weight · |gain · colour + bias − image| + depth_weight · |blended z − depth|, over the pixels counted.

    A device keeps the images as it does a `Target`'s. `exposure` may change in place.
    """

    image: np.ndarray  # uint8 [S, S, 3]
    counted: np.ndarray  # bool [S, S]
    exposure: np.ndarray  # [2]: log gain and bias
    weight: float = 1.0
    opacity: int = UNWEIGHTED
    depths: np.ndarray | None = None  # float32 [S, S] z; 0 where unknown
    depth_weight: float = 0.0


# A function takes a rendering and returns the gradient for each of its channels, [S, S, 5]. It runs on any thread.
Loss = L1 | Callable[[Rendering], np.ndarray]


class View(NamedTuple):
    pose: np.ndarray  # [4, 4]
    size: int
    loss: Loss


class Rasterizer(Protocol):
    """Holds a map on its device, draws it and fits it. Poses are camera_from_world; sizes are multiples of 4."""

    device: str

    def upload(self, state: MapState) -> None:
        """Take over `state`, which later steps may change in place."""

    def download(self) -> MapState:
        """The current map. Changes to it count once it is uploaded again."""

    def add(self, state: MapState) -> None:
        """Append to the map."""

    def take(self, tags: Sequence[int]) -> MapState:
        """Remove the Gaussians with these tags, and return them."""

    def move(self, tag: int, new_from_old: np.ndarray) -> None:
        """Move the Gaussians with this tag by a similarity."""

    def painted(self) -> np.ndarray:
        """The Gaussians' peak weights, summed by tag."""

    def render(self, poses: np.ndarray, size: int, inverse_depth: bool = False) -> Rendering:
        """Draw the views [K, 4, 4]. With `inverse_depth`, 1 / z is blended in place of z."""

    def gradients(self, views: Sequence[View]) -> list[Gradients]:
        """Draw each view, and carry its loss's gradient back to the Gaussians and to the camera."""

    def camera_gradients(self, views: Sequence[View]) -> np.ndarray:
        """The `camera` of each of `gradients`, [K, 8], for less."""

    def fit(self, targets: Sequence[Target], rates: Rates, epsilon: float) -> None:
        """One iteration of Adam on Σ weight · √((colour − image)² + ε²), for the Gaussians that the targets show.

        The targets are of one size. The CPU takes a step for each in turn, and CUDA one step for their sum.
        It may return before the work is done: every other method waits for that.
        """

    def wait(self) -> None:
        """Return once every iteration is done."""
