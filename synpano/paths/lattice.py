"""Cheapest routes for a camera that cannot turn on the spot. A state is a cell of the grid with one of 16 headings."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from cubesplat.geometry import normalise
from synpano.paths.free_space import FreeSpace

HEADINGS = 16
_STRIDES = np.array([(z.real, z.imag) for k in range(4) for z in 1j**k * np.array([1, 2 + 1j, 1 + 1j, 1 + 2j])], int)
_MOVES = ((0, 1, 0.0), (-1, 3, 0.5), (1, 3, 0.5), (-1, 1, 4.0), (1, 1, 4.0))  # turn, strides, and a surcharge in cells


class Lattice:
    def __init__(self, space: FreeSpace, cost: np.ndarray) -> None:
        """`cost` is a map of what a metre costs."""
        self._grid = space.grid
        self._cells = np.argwhere(space.passable)
        border = 6  # the longest move, in cells
        number = np.full(np.add(space.grid.shape, 2 * border), -1, np.int32)
        number[tuple((self._cells + border).T)] = np.arange(len(self._cells))
        starts, number = np.flatnonzero(number >= 0), number.ravel()
        strides = _STRIDES @ (space.grid.shape[1] + 2 * border, 1)
        prices = np.append(cost[space.passable], np.inf)[number]

        shape = len(self._cells), HEADINGS, len(_MOVES)
        targets, weights = np.empty(shape, np.int32), np.empty(shape)
        for move, (turn, count, surcharge) in enumerate(_MOVES):
            after = (np.arange(HEADINGS) + turn) % HEADINGS
            stops = [starts[:, None] + k * strides[after] for k in range(1, count + 1)]
            targets[..., move] = number[stops[-1]] * HEADINGS + after
            length = np.linalg.norm(_STRIDES[after], axis=1)
            weights[..., move] = (length * sum(prices[stop] for stop in stops) + surcharge) * space.grid.cell
        possible = np.isfinite(weights)
        rows = np.r_[0, possible.sum(axis=2).cumsum()].astype(np.int32)
        self._graph = csr_array((weights[possible], targets[possible], rows), shape=(len(rows) - 1,) * 2)

        groups = connected_components(self._graph, connection="strong")[1]
        sizes = np.bincount(groups)
        self.circuit = (groups == sizes.argmax()) & (sizes.max() > 1)  # [states] those that all lead to each other

    def at(self, field: np.ndarray, states: np.ndarray) -> np.ndarray:
        return field[tuple(self._cells[states // HEADINGS].T)]

    def places(self, states: np.ndarray) -> np.ndarray:
        """[N, 2] in the world."""
        return self._grid.centres(self._cells[states // HEADINGS])

    def ahead(self, states: np.ndarray, distance: float) -> np.ndarray:
        """[N, 2] the places that going straight on leads to."""
        return self.places(states) + distance * normalise(_STRIDES[states % HEADINGS])

    def explore(self, start: int, toll: np.ndarray, limit: float = np.inf) -> tuple[np.ndarray, np.ndarray]:
        """Each state's cost, and the state before it on the way from `start`. The map `toll` multiplies costs."""
        graph, tolls = self._graph, np.repeat(toll[tuple(self._cells.T)], HEADINGS)
        tolled = csr_array((graph.data * tolls[graph.indices], graph.indices, graph.indptr), shape=graph.shape)
        return dijkstra(tolled, indices=start, return_predecessors=True, limit=limit)


def way_to(goal: int, before: np.ndarray) -> np.ndarray:
    """The states from the start of an exploration to `goal`, both included."""
    states = [goal]
    while before[states[-1]] >= 0:
        states.append(before[states[-1]])
    return np.array(states[::-1])
