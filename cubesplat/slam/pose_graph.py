"""A Sim(3) pose graph, solved by sparse Gauss-Newton. A step is (translation, rotation, log scale), on the left."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial.transform import Rotation

from cubesplat.geometry import rigid, skew
from cubesplat.slam.similarity import rigid_pose, scale_of


class Edge(NamedTuple):
    first: int
    second: int
    second_from_first: np.ndarray  # [4, 4], rigid or a similarity
    # A shift by this length, in the second camera's units, costs as much as a radian: use the scene's distance.
    length: float = 1.0
    weight: float = 1.0  # the inverse of a standard deviation


def optimise_graph(
    camera_from_world: np.ndarray,  # [F, 4, 4], rigid or similarities
    edges: Sequence[Edge],
    fixed: Sequence[int] = (0,),
    iterations: int = 20,
) -> np.ndarray:
    """The similarities camera_from_world [F, 4, 4] that fit the edges best. A node with no edge stays where it is.

    A point that node i holds moves by inv(new[i]) @ old[i], and the node's pose becomes `rigid_pose(new[i])`.
    """
    poses = np.array(camera_from_world, float)
    free = np.repeat(~np.isin(np.arange(len(poses)), fixed), 7)
    if not edges or not free.any():
        return poses
    first, second, measured, lengths, weights = map(np.array, zip(*edges, strict=True))
    first_from_second = np.linalg.inv(measured)
    weights = weights[:, None] / np.where(np.arange(7) < 3, lengths[:, None], 1)  # [E, 7]
    nodes, starts = np.stack([first, second], axis=1).ravel(), 2 * np.arange(len(edges) + 1)

    def misfit(poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        relative = poses[second] @ np.linalg.inv(poses[first])
        return relative, _to_steps(relative @ first_from_second)

    relative, errors = misfit(poses)
    for _ in range(iterations):
        by_second = weights[..., None] * _error_by_step(errors)
        blocks = np.stack([-by_second @ _adjoint(relative), by_second], axis=1).reshape(-1, 7, 7)
        jacobian = sparse.bsr_array((blocks, nodes, starts), shape=(errors.size, len(free))).tocsc()[:, free]
        step, cost = np.zeros(len(free)), ((weights * errors) ** 2).sum()
        step[free] = _least_squares(jacobian, -(weights * errors).ravel())
        for share in 0.5 ** np.arange(8):
            moved = _from_steps(share * step.reshape(-1, 7)) @ poses
            relative, errors = misfit(moved)
            if (gain := cost - ((weights * errors) ** 2).sum()) > 0:
                poses = moved
                break
        if not gain > 1e-4 * cost + 1e-20:
            break
    return poses


def _least_squares(jacobian: sparse.csc_array, wanted: np.ndarray) -> np.ndarray:
    hessian = jacobian.T @ jacobian
    damped = hessian + sparse.diags_array(1e-13 * hessian.diagonal() + 1e-20)  # for parts that nothing holds
    factors = splu(damped.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return factors.solve(jacobian.T @ wanted)


def _to_steps(similarities: np.ndarray) -> np.ndarray:
    turns = Rotation.from_matrix(rigid_pose(similarities)[:, :3, :3]).as_rotvec()
    return np.column_stack([similarities[:, :3, 3], turns, np.log(scale_of(similarities))])


def _from_steps(steps: np.ndarray) -> np.ndarray:
    return rigid(Rotation.from_rotvec(steps[:, 3:6]).as_matrix() * np.exp(steps[:, 6, None, None]), steps[:, :3])


def _error_by_step(errors: np.ndarray) -> np.ndarray:
    """[E, 7, 7]. The rotation block is left as the identity, which leaves the gradient exact."""
    jacobian = np.tile(np.eye(7), (len(errors), 1, 1))
    jacobian[:, :3, 3:6], jacobian[:, :3, 6] = -skew(errors[:, :3]), errors[:, :3]
    return jacobian


def _adjoint(similarities: np.ndarray) -> np.ndarray:
    rotations, shifts = rigid_pose(similarities)[:, :3, :3], similarities[:, :3, 3]
    adjoint = np.zeros((len(similarities), 7, 7))
    adjoint[:, :3, :3], adjoint[:, :3, 3:6] = similarities[:, :3, :3], skew(shifts) @ rotations
    adjoint[:, :3, 6], adjoint[:, 3:6, 3:6], adjoint[:, 6, 6] = -shifts, rotations, 1
    return adjoint
