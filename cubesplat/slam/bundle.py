"""Bundle adjustment on bearing vectors. A point is a ray of its host with an inverse range, which may be zero.

Each host's points are eliminated in the poses of their viewers relative to it. Adjoints then carry the result to the
frames' own twists, so the work grows with the sightings, and not with the square of the frames.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import bsr_array
from scipy.sparse.linalg import splu

from cubesplat import geometry
from cubesplat.kernels.jit import kernel
from cubesplat.kernels.threads import each
from cubesplat.kernels.vectors import cross, dot, plus, rotate, times, translation

CAUCHY = 3.0  # sigmas
DENSE_FRAMES = 64  # up to here, setting up a sparse solver costs more than it saves


class Points(NamedTuple):
    hosts: np.ndarray  # [P] frame numbers
    bearings: np.ndarray  # [P, 3] unit rays in the host
    inverse_ranges: np.ndarray  # [P]


class Sightings(NamedTuple):
    points: np.ndarray  # [O]
    frames: np.ndarray  # [O]
    # [O, 2, 3]. Both rows are normal to the measured ray; times a predicted unit ray, they give its error in sigmas.
    gauges: np.ndarray


class Bundle(NamedTuple):
    """One host's points, with their sightings."""

    host: int
    bearings: np.ndarray  # [N, 3]
    inverse_ranges: np.ndarray  # [N]; `adjust_bundles` changes them in place
    viewers: np.ndarray  # [V] frame numbers, each once; the host's only where bearings move, and then in place too
    gauges: np.ndarray  # float32 [V, N, 2, 3]; zeros where a point was not seen


class Adjusted(NamedTuple):
    camera_from_world: np.ndarray  # [F, 4, 4]
    inverse_ranges: np.ndarray  # [P]
    bearings: np.ndarray  # [P, 3]


class _Reduced(NamedTuple):
    """A bundle's normal equations for its M free frames, and what it takes to move its points after them."""

    slots: np.ndarray  # [M]
    hessian: np.ndarray  # [6M, 6M]
    gradient: np.ndarray  # [6M]
    chain: np.ndarray  # from the frames' twists to the relative motions'
    coupling: np.ndarray  # see `_whiten`
    give: np.ndarray

    def point_steps(self, twists: np.ndarray) -> np.ndarray:
        """[N, D]: inverse range, then any turns of the bearing."""
        motions = np.append(self.chain @ twists[self.slots].ravel(), 1)
        pull = (self.coupling.reshape(-1, len(motions)) @ motions).reshape(self.give.shape[:2])
        return -np.einsum("nij,ni->nj", self.give, pull)


def round_gauges(bearings: np.ndarray, sigma: float) -> np.ndarray:
    """Gauges for rays [O, 3] that are good to `sigma` radians in every direction."""
    first = geometry.normalise(np.cross(bearings, np.eye(3)[np.abs(bearings).argmin(axis=1)]))
    return np.stack([first, np.cross(bearings, first)], axis=1) / sigma


def adjust(
    camera_from_world: np.ndarray,  # [F, 4, 4]
    free: np.ndarray,  # the numbers of the frames to move
    points: Points,
    sightings: Sightings,
    iterations: int,
    move_points: bool = True,
    move_bearings: bool = False,  # for hosts' rays that are as noisy as any sighting, and are listed as sightings
) -> Adjusted:
    """`adjust_bundles`, for flat lists of points and sightings."""
    hosts, bundles = np.unique(points.hosts), []
    seen_from, inverse_ranges = points.hosts[sightings.points], points.inverse_ranges.astype(float)
    bearings, counts = points.bearings.astype(float), move_bearings | (sightings.frames != seen_from)
    for host in hosts:
        mine, seen = np.flatnonzero(points.hosts == host), (seen_from == host) & counts
        viewers, views = np.unique(sightings.frames[seen], return_inverse=True)
        gauges = np.zeros((len(viewers), len(mine), 2, 3), np.float32)
        gauges[views, np.searchsorted(mine, sightings.points[seen])] = sightings.gauges[seen]
        bundles.append(Bundle(host, bearings[mine], inverse_ranges[mine], viewers, gauges))
    poses = adjust_bundles(camera_from_world, free, bundles, iterations, move_points, move_bearings)
    for bundle in bundles:
        mine = points.hosts == bundle.host
        inverse_ranges[mine], bearings[mine] = bundle.inverse_ranges, bundle.bearings
    return Adjusted(poses, inverse_ranges, bearings)


def adjust_bundles(
    camera_from_world: np.ndarray,
    free: np.ndarray,
    bundles: Sequence[Bundle],
    iterations: int,
    move_points: bool = True,
    move_bearings: bool = False,
    scaled_by: int | None = None,  # how many of the first free frames hold the scale; None for all
) -> np.ndarray:
    """Gauss-Newton with a Cauchy loss. The other frames fix the gauge; when only one does, the scale is held."""
    poses, slots = camera_from_world.copy(), np.full(len(camera_from_world), -1)
    slots[free] = np.arange(len(free))
    # The damping keeps a point that lies along the baseline from running off.
    damping = 1 / (np.mean(np.concatenate([bundle.inverse_ranges for bundle in bundles]) ** 2) + 1e-12)
    damping = damping if move_points else np.inf
    # For each host, the directions in which its bearings may turn.
    turns = {b.host: round_gauges(b.bearings, 1) if move_bearings else np.empty((0, 0, 3)) for b in bundles}
    for _ in range(iterations):
        parts = each(lambda bundle: _reduce(bundle, turns[bundle.host], poses, slots, damping), bundles)
        growth = np.zeros((len(free), 6))
        if move_points and len(free) == len(poses) - 1:
            growth[:scaled_by, :3] = (poses[free[:scaled_by]] @ geometry.invert(poses[slots.argmin()]))[:, :3, 3]
        twists = _solve(parts, growth) if len(free) else growth
        for bundle, part in zip(bundles, parts, strict=True) if move_points else ():
            step = part.point_steps(twists)
            bundle.inverse_ranges[:] += step[:, 0]
            if move_bearings:
                turned = bundle.bearings + np.einsum("ni,nij->nj", step[:, 1:], turns[bundle.host])
                bundle.bearings[:] = geometry.normalise(turned)
        for frame, twist in zip(free, twists, strict=True):
            poses[frame] = geometry.exp(twist) @ poses[frame]
    return poses


def _reduce(bundle: Bundle, turns: np.ndarray, poses: np.ndarray, slots: np.ndarray, damping: float) -> _Reduced:
    motions = poses[bundle.viewers] @ geometry.invert(poses[bundle.host])
    places, host = slots[bundle.viewers], slots[bundle.host]
    moving = places >= 0 if host < 0 else bundle.viewers != bundle.host
    system, coupling, stiffness = _linearise(motions, moving, *bundle[1:3], turns, bundle.gauges)
    places, chain = places[moving], np.eye(len(system))  # a viewer's twist is its relative pose's
    if host >= 0:  # and the host's is that through the adjoint, reversed
        chain = np.hstack([chain[:, np.repeat(places >= 0, 6)], -geometry.adjoint(motions[moving]).reshape(-1, 6)])
        places = np.append(places[places >= 0], host)
    give, rows = _whiten(coupling, stiffness, damping), coupling.reshape(-1, coupling.shape[2])
    system = chain.T @ (system - (rows.T @ rows)[:-1])
    return _Reduced(places, system[:, :-1] @ chain, system[:, -1], chain, coupling, give)


def _solve(parts: list[_Reduced], growth: np.ndarray) -> np.ndarray:
    """The twists [free, 6], with no part along `growth`."""
    count, gradient = len(growth), np.zeros_like(growth)
    keys = [(part.slots[:, None] * count + part.slots).ravel() for part in parts]
    diagonal = np.arange(count) * (count + 1)
    pairs = np.unique(np.concatenate([diagonal, *keys]))
    blocks = np.zeros((len(pairs), 6, 6))
    for part, key in zip(parts, keys, strict=True):
        side = len(part.slots)
        blocks[np.searchsorted(pairs, key)] += part.hessian.reshape(side, 6, side, 6).swapaxes(1, 2).reshape(-1, 6, 6)
        gradient[part.slots] += part.gradient.reshape(-1, 6)
    blocks[np.searchsorted(pairs, diagonal)] += np.eye(6) * (1e-12 * blocks.max() + 1e-9)  # for a frame seen by none
    held = growth.ravel()
    step, give = _divide(blocks, pairs, np.column_stack([-gradient.ravel(), held])).T
    return (step - give * (held @ step) / (held @ give) if held.any() else step).reshape(-1, 6)


def _divide(blocks: np.ndarray, pairs: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Solve for `columns`, where the matrix has 6×6 `blocks` at the flat places `pairs`."""
    count = len(columns) // 6
    if count > DENSE_FRAMES:
        matrix = bsr_array((blocks, pairs % count, np.searchsorted(pairs, np.arange(count + 1) * count)))
        return splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0).solve(columns)
    dense = np.zeros((count, 6, count, 6))
    dense[pairs // count, :, pairs % count] = blocks
    return np.linalg.solve(dense.reshape(len(columns), -1), columns)


@kernel
def _linearise(
    motions: np.ndarray,  # [V, 4, 4]: each viewer from the host
    moving: np.ndarray,  # [V]: whether that motion is unknown
    bearings: np.ndarray,
    inverse_ranges: np.ndarray,
    turns: np.ndarray,  # [N, 2, 3], or empty
    gauges: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """The normal equations in blocks: [motions | gradient], each point's [coupling | gradient], and its own."""
    size, count, freedoms = 6 * moving.sum(), len(bearings), 1 + turns.shape[1]
    system, coupling = np.zeros((size, size + 1)), np.zeros((count, freedoms, size + 1))
    stiffness, by_point, at = np.zeros((count, freedoms, freedoms)), np.empty(freedoms), 0
    for view in range(len(motions)):
        motion, block = motions[view], np.zeros((6, 7))
        for point in range(count):
            first = (gauges[view, point, 0, 0], gauges[view, point, 0, 1], gauges[view, point, 0, 2])
            second = (gauges[view, point, 1, 0], gauges[view, point, 1, 1], gauges[view, point, 1, 2])
            if dot(first, first) == 0:
                continue
            rho, bearing = inverse_ranges[point], (bearings[point, 0], bearings[point, 1], bearings[point, 2])
            ray = plus(rotate(motion, bearing), times(translation(motion), rho))
            inverse_length = 1 / np.sqrt(dot(ray, ray))
            rows = times(first, inverse_length), times(second, inverse_length)
            weight = 1 / (1 + (dot(rows[0], ray) ** 2 + dot(rows[1], ray) ** 2) / CAUCHY**2)
            for row in rows:
                residual = dot(row, ray)
                along = plus(row, times(ray, -residual * inverse_length**2))
                terms = times(along, rho) + cross(ray, along) + (residual,)
                by_point[0] = dot(along, translation(motion))
                for k in range(freedoms - 1):
                    turn = (turns[point, k, 0], turns[point, k, 1], turns[point, k, 2])
                    by_point[k + 1] = dot(along, rotate(motion, turn))
                for k in range(freedoms):
                    weighted = weight * by_point[k]
                    coupling[point, k, size] += weighted * residual
                    for j in range(freedoms):
                        stiffness[point, k, j] += weighted * by_point[j]
                    if moving[view]:
                        for i in range(6):
                            coupling[point, k, at + i] += weighted * terms[i]
                if moving[view]:
                    for i in range(6):
                        for j in range(7):
                            block[i, j] += weight * terms[i] * terms[j]
        if moving[view]:
            system[at : at + 6, at : at + 6], system[at : at + 6, size] = block[:, :6], block[:, 6]
            at += 6
    return system, coupling, stiffness


@kernel
def _whiten(coupling: np.ndarray, stiffness: np.ndarray, damping: float) -> np.ndarray:
    """With L·Lᵀ a point's damped stiffness: multiply its coupling by L⁻¹ in place, and return L⁻¹."""
    give = np.zeros_like(stiffness)
    for point in range(len(stiffness)):
        lower, rows, inverse = stiffness[point], coupling[point], give[point]
        for i in range(len(lower)):
            inverse[i, i] = 1
            for j in range(i + 1):
                for k in range(j):
                    lower[i, j] -= lower[i, k] * lower[j, k]
                lower[i, j] = lower[i, j] / lower[j, j] if j < i else np.sqrt(max(lower[i, i], 0) + damping)
            for matrix in (rows, inverse):
                for j in range(i):
                    for column in range(matrix.shape[1]):
                        matrix[i, column] -= lower[i, j] * matrix[j, column]
                for column in range(matrix.shape[1]):
                    matrix[i, column] *= 1 / lower[i, i]
    return give
