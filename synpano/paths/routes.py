"""Routes seen from above, as points [N, 2] about a cell apart. A closed route does not repeat its first point."""

from functools import cached_property

import numpy as np
from scipy import ndimage

from synpano.paths.bezier import travelled
from synpano.paths.free_space import FreeSpace
from synpano.paths.lattice import HEADINGS, Lattice, way_to

_OPEN = 4  # times the least clearance: more room than this is no better
# Metres indoors
_LEG = (2.5, 20.0)  # the least and the most that the way to the next goal costs
_TIGHTEST, _WIDEST = 0.3, 1.6  # a spiral's radius
_TRAIL = 1.0  # how far to either side of a route the scene counts as visited

_CANDIDATES = 300


class NoRoute(Exception):
    """The free space has no room for a route of this kind, or not with these random draws."""


class Router:
    def __init__(self, space: FreeSpace, rng: np.random.Generator) -> None:
        self._space, self._scale, self._rng = space, space.limits.scale, rng
        self._cramped = np.clip(1 - space.room / (_OPEN * space.limits.clearance), 0, 1) + space.avoided

    def roam(self, length: float) -> np.ndarray:
        return self._relaxed(self._tour(length), closed=False)

    def loop(self, length: float) -> np.ndarray:
        """A circle if one fits; else the start of a tour, cut where another way home makes up the length."""
        radius = length / (2 * np.pi)
        if radius <= min(self._hub_room, _WIDEST * self._scale):
            angles = np.linspace(0, 2 * np.pi, max(24, round(length / self._space.grid.cell)), endpoint=False)
            return self._round_hub(np.full(len(angles), radius), angles)
        tour = self._tour(length)
        shortest, longest, loops = 1, len(tour) - 1, {}
        while shortest <= longest:
            out = tour[: 1 + (cut := (shortest + longest) // 2)]
            before = self._lattice.explore(out[-1], 1 + 2 * self._trail(out))[1]
            states = np.r_[out, way_to(out[0], before)[1:]]
            excess = travelled(self._lattice.places(states))[-1] / length - 1
            loops[abs(excess)] = states
            if abs(excess) < 0.12:
                break
            shortest, longest = (shortest, cut - 1) if excess > 0 else (cut + 1, longest)
        return self._relaxed(loops[min(loops)], closed=True)

    def spiral(self, length: float) -> np.ndarray:
        """Widening for two turns round the most open place, narrowing for two, and so on."""
        outer = min(self._hub_room, _WIDEST * self._scale)
        if outer < _TIGHTEST * self._scale:
            raise NoRoute
        inner = max(0.4 * outer, _TIGHTEST * self._scale)
        angles = np.arange(0, length / inner, self._space.grid.cell / outer)
        route = self._round_hub(inner + (outer - inner) * np.sin(angles / 8) ** 2, angles)
        return _resampled(route, np.arange(0, length, self._space.grid.cell))

    @cached_property
    def _hub_room(self) -> float:
        return self._space.room[self._space.passable].max() - self._space.safe

    def _round_hub(self, radii: np.ndarray, angles: np.ndarray) -> np.ndarray:
        space = self._space
        enough = min(self._hub_room, radii.max() + _OPEN * space.limits.clearance / 2)
        fitting = space.passable & (space.room - space.safe >= enough)
        hubs = np.argwhere(fitting & (space.avoided <= space.avoided[fitting].min() + 0.1))
        angles = self._rng.uniform(0, 2 * np.pi) + self._rng.choice([-1, 1]) * angles
        return space.grid.centres(self._rng.choice(hubs)) + radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]

    @cached_property
    def _lattice(self) -> Lattice:
        """Routes keep to the open, and wind round patches that chance makes dear."""
        patches = ndimage.gaussian_filter(self._rng.normal(size=self._cramped.shape), 6)
        return Lattice(self._space, np.exp(0.2 * patches / patches.std()) + 6 * self._cramped**2)

    def _tour(self, length: float) -> np.ndarray:
        """States from goal to goal. A good goal is in the open, out of sight and not lately visited."""
        lattice, tour = self._lattice, np.array([self._start()])
        worn = self._trail(tour)
        while travelled(lattice.places(tour))[-1] < length:
            cost, before = lattice.explore(tour[-1], 1 + worn, _LEG[1] * self._scale)
            leg = way_to(self._goal(tour[-1], np.where(lattice.circuit, cost, np.inf), worn), before)
            tour, worn = np.r_[tour, leg[1:]], np.maximum(0.9 * worn, self._trail(leg))
        return tour

    def _start(self) -> int:
        """Towards the middle of the scene, with open space ahead."""
        lattice = self._lattice
        if not lattice.circuit.any():
            raise NoRoute
        starts = self._rng.choice(np.flatnonzero(lattice.circuit), _CANDIDATES)
        places = lattice.places(starts)
        run = self._space.grid.sample(self._cramped, np.linspace(places, lattice.ahead(starts, 3 * self._scale), 12))
        outlying = np.linalg.norm(places - places.mean(axis=0), axis=1)
        drawbacks = run[0] + 2 * run.mean(axis=0) + 0.4 * outlying / outlying.max()
        return int(starts[np.argmin(drawbacks + self._rng.uniform(0, 0.5, _CANDIDATES))])

    def _goal(self, start: int, cost: np.ndarray, worn: np.ndarray) -> int:
        lattice, space = self._lattice, self._space
        cheapest = np.repeat(cost.reshape(-1, HEADINGS).min(axis=1), HEADINGS)
        direct = cost < cheapest + self._scale  # reached without circling to take up a heading
        options = np.flatnonzero(direct & (cost >= min(_LEG[0] * self._scale, cost[direct].max() / 2)) & (cost > 0))
        if not len(options):
            raise NoRoute
        goals = self._rng.choice(options, _CANDIDATES)
        sight_lines = np.linspace(lattice.places(np.array([start])), lattice.places(goals), 100)
        hidden = space.grid.sample(space.room, sight_lines).min(axis=0) < 1.5 * space.grid.cell
        appeal = (1 + 0.5 * hidden) * (1 - lattice.at(worn, goals)) - 1.2 * lattice.at(self._cramped, goals)
        appeal += self._rng.uniform(0, 0.25, _CANDIDATES)
        return int(goals[appeal.argmax()])

    def _trail(self, states: np.ndarray) -> np.ndarray:
        """A map that is 1 on a route and falls to 0 beside it."""
        grid = self._space.grid
        away = ndimage.distance_transform_edt(~grid.covered(self._lattice.places(states)), sampling=grid.cell)
        return np.exp(-away / (_TRAIL * self._scale))

    def _relaxed(self, states: np.ndarray, closed: bool) -> np.ndarray:
        """Round off the lattice's corners, while obstacles push back."""
        space, grid, corners = self._space, self._space.grid, self._lattice.places(states)
        length = travelled(corners)[-1]
        pitch = length / round(length / grid.cell) if closed else grid.cell
        route = _resampled(corners, np.arange(0, length - pitch / 2, pitch))
        slopes = np.gradient(space.room, grid.cell)
        for _ in range(4):
            blurred = smoothed(route, 2.5, closed)
            route = blurred + smoothed(route - blurred, 2.5, closed)  # puts back what blurring takes from a bend
            push = np.maximum(space.safe + grid.cell - grid.sample(space.room, route), 0)
            route += smoothed(push[:, None] * np.stack([grid.sample(s, route) for s in slopes], axis=1), 1.5, closed)
        return route if closed else route[5:]  # smoothing bunches the first points up


def smoothed(values: np.ndarray, sigma: float, closed: bool) -> np.ndarray:
    """Along a route or in time. Nothing further than 3σ away counts."""
    return ndimage.gaussian_filter1d(values, sigma, axis=0, mode="wrap" if closed else "nearest", truncate=3)


def _resampled(points: np.ndarray, distances: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(distances, travelled(points), axis) for axis in points.T], axis=1)
