"""Bundle adjustment on bearing vectors. A point is a ray of its host with an inverse range, which may be zero."""

from typing import NamedTuple

import numpy as np

from cubesplat import geometry
from cubesplat.kernels.jit import kernel
from cubesplat.kernels.vectors import cross, dot, plus, rotate, times, translation

CAUCHY = 3.0  # sigmas


class Points(NamedTuple):
    hosts: np.ndarray  # [P] frame numbers
    bearings: np.ndarray  # [P, 3] unit rays in the host
    inverse_ranges: np.ndarray  # [P]


class Sightings(NamedTuple):
    points: np.ndarray  # [O]
    frames: np.ndarray  # [O]
    # [O, 2, 3]. Both rows are normal to the measured ray; times a predicted unit ray, they give its error in sigmas.
    gauges: np.ndarray


class Adjusted(NamedTuple):
    camera_from_world: np.ndarray  # [F, 4, 4]
    inverse_ranges: np.ndarray  # [P]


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
) -> Adjusted:
    """Gauss-Newton with a Cauchy loss. The other frames fix the gauge; when only one does, the scale is held."""
    poses, inverse_ranges = camera_from_world.copy(), points.inverse_ranges.copy()
    slots = np.full(len(poses), -1)
    slots[free] = np.arange(len(free))
    for _ in range(iterations):
        relative = poses[:, None] @ geometry.invert(poses)
        hessian, gradient, coupling, stiffness, pull = _linearise(
            relative, slots, len(free), points.hosts, points.bearings, inverse_ranges, *sightings
        )
        # The damping keeps a point that lies along the baseline from running off.
        compliance = move_points / (stiffness + 1 / (np.mean(inverse_ranges**2) + 1e-12))
        hessian -= coupling.T @ (coupling * compliance[:, None])
        gradient -= coupling.T @ (pull * compliance)
        if move_points and len(free) == len(poses) - 1:
            growth = np.pad(relative[free, slots.argmin(), :3, 3], ((0, 0), (0, 3))).ravel()
            hessian += np.outer(growth, growth) * np.trace(hessian) / (growth @ growth)
        step = -np.linalg.lstsq(hessian, gradient, rcond=1e-12)[0]
        inverse_ranges -= (pull + coupling @ step) * compliance
        for frame, twist in zip(free, step.reshape(-1, 6), strict=True):
            poses[frame] = geometry.exp(twist) @ poses[frame]
    return Adjusted(poses, inverse_ranges)


@kernel
def _linearise(
    relative: np.ndarray,  # [F, F, 4, 4]: frame i from frame j
    slots: np.ndarray,  # [F]: each frame's place among the free ones, or −1
    free: int,
    hosts: np.ndarray,
    bearings: np.ndarray,
    inverse_ranges: np.ndarray,
    points: np.ndarray,
    frames: np.ndarray,
    gauges: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """The normal equations in blocks: poses, their gradient, point × pose, points, their gradient."""
    hessian, gradient = np.zeros((6 * free, 6 * free)), np.zeros(6 * free)
    coupling, stiffness, pull = np.zeros((len(hosts), 6 * free)), np.zeros(len(hosts)), np.zeros(len(hosts))
    jacobian, columns = np.empty(12), np.empty(12, np.int64)
    for o in range(len(points)):
        point, frame = points[o], frames[o]
        host, rho = hosts[point], inverse_ranges[point]
        bearing = (bearings[point, 0], bearings[point, 1], bearings[point, 2])
        motion, back = relative[frame, host], relative[host, frame]
        ray = plus(rotate(motion, bearing), times(translation(motion), rho))
        inverse_length = 1 / np.sqrt(dot(ray, ray))
        rows = (
            times((gauges[o, 0, 0], gauges[o, 0, 1], gauges[o, 0, 2]), inverse_length),
            times((gauges[o, 1, 0], gauges[o, 1, 1], gauges[o, 1, 2]), inverse_length),
        )
        weight = 1 / (1 + (dot(rows[0], ray) ** 2 + dot(rows[1], ray) ** 2) / CAUCHY**2)
        for row in rows:
            residual = dot(row, ray)
            along = plus(row, times(ray, -residual * inverse_length**2))
            in_host, used = times(rotate(back, along), -1.0), 0
            for slot, force, arm in ((slots[frame], along, ray), (slots[host], in_host, bearing)):
                if slot >= 0:
                    for i, value in enumerate(times(force, rho) + cross(arm, force)):
                        jacobian[used], columns[used] = value, 6 * slot + i
                        used += 1
            by_range = dot(along, translation(motion))
            stiffness[point] += weight * by_range * by_range
            pull[point] += weight * by_range * residual
            for i in range(used):
                weighted = weight * jacobian[i]
                gradient[columns[i]] += weighted * residual
                coupling[point, columns[i]] += weighted * by_range
                for j in range(used):
                    hessian[columns[i], columns[j]] += weighted * jacobian[j]
    return hessian, gradient, coupling, stiffness, pull
