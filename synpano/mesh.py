"""Rays cast at a scene's triangles, for the ground truth that no panorama's pixel grid can give exactly."""

import numpy as np

from cubesplat.geometry import normalise
from cubesplat.kernels.jit import inlined, kernel
from cubesplat.kernels.threads import share, tasks
from cubesplat.kernels.vectors import Vector

_LEAF, _BATCH = 4, 1024
_OVERLAP = 1e-9  # of a triangle's sides, so that no ray slips between two neighbours


class Mesh:
    """A balanced tree of boxes. Node k has the children 2k and 2k + 1, and the root is node 1."""

    def __init__(self, triangles: np.ndarray) -> None:
        self._triangles = triangles
        low, high = triangles.min(axis=1), triangles.max(axis=1)
        levels = int(np.ceil(np.log2(max(len(triangles) / _LEAF, 1))))
        # Triangles are repeated until every leaf is full.
        self._order = np.linspace(0, len(triangles), _LEAF << levels, endpoint=False).astype(np.int64)
        for level in range(levels):
            nodes = self._order.reshape(1 << level, -1)
            centres = low[nodes] + high[nodes]
            along = np.take_along_axis(centres, np.ptp(centres, axis=1).argmax(axis=1)[:, None, None], 2)[..., 0]
            self._order = np.take_along_axis(nodes, np.argpartition(along, nodes.shape[1] // 2), 1).ravel()
        self._sorted = triangles[self._order]
        self._boxes = np.zeros((2 << levels, 2, 3), np.float32)
        corners = self._sorted.reshape(1 << levels, -1, 3)
        for level in range(levels, -1, -1):
            boxes = self._boxes[1 << level : 2 << level] = np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1)
            corners = boxes.reshape(max(len(boxes) // 2, 1), -1, 3)

    def cast(self, origin: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The range along unit `directions` [..., 3] and the triangle that is hit; infinity and −1 for a miss."""
        flat = np.ascontiguousarray(directions, np.float64).reshape(-1, 3)
        ranges, slots = np.empty(len(flat)), np.empty(len(flat), np.int64)
        share(_cast, self._boxes, self._sorted, np.array(origin, np.float64), flat, ranges, slots)
        hits = np.where(slots < 0, -1, self._order[slots])
        return ranges.reshape(directions.shape[:-1]), hits.reshape(directions.shape[:-1])

    def normals(self, hits: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """The unit normals of the triangles that `cast` found, on the side that the rays came from; 0 for a miss."""
        a, b, c = self._triangles[hits[hits >= 0]].astype(np.float64).transpose(1, 0, 2)
        normals = np.zeros(directions.shape)
        normals[hits >= 0] = normalise(np.cross(b - a, c - a))
        return np.where((normals * directions).sum(axis=-1, keepdims=True) > 0, -normals, normals)


@kernel
def _cast(
    counter: np.ndarray,
    boxes: np.ndarray,
    triangles: np.ndarray,
    origin: np.ndarray,
    directions: np.ndarray,
    ranges: np.ndarray,
    slots: np.ndarray,
) -> None:
    leaves, start = len(boxes) // 2, (origin[0], origin[1], origin[2])
    pending, entries = np.empty(64, np.int64), np.empty(64)
    for batch in tasks(counter, -(-len(directions) // _BATCH)):
        for ray in range(batch * _BATCH, min((batch + 1) * _BATCH, len(directions))):
            along = (directions[ray, 0], directions[ray, 1], directions[ray, 2])
            inverse = (_reciprocal(along[0]), _reciprocal(along[1]), _reciprocal(along[2]))
            nearest, slot = np.inf, -1
            pending[0], entries[0], count = 1, 0.0, 1
            while count:
                count -= 1
                node = pending[count]
                if entries[count] >= nearest:
                    continue
                if node >= leaves:
                    for candidate in range((node - leaves) * _LEAF, (node - leaves + 1) * _LEAF):
                        distance = _meet(triangles, candidate, start, along)
                        if distance < nearest:
                            nearest, slot = distance, candidate
                    continue
                left, right = _enter(boxes, 2 * node, start, inverse), _enter(boxes, 2 * node + 1, start, inverse)
                nearer = 2 * node + (right < left)  # it goes on top, so that a hit in it may rule out the other
                pending[count], entries[count] = nearer ^ 1, max(left, right)
                pending[count + 1], entries[count + 1] = nearer, min(left, right)
                count += 2
            ranges[ray], slots[ray] = nearest, slot


@inlined
def _reciprocal(value: float) -> float:
    return 1 / value if abs(value) > 1e-30 else 1e30


@inlined
def _enter(boxes: np.ndarray, node: int, start: Vector, inverse: Vector) -> float:
    """The range at which a ray enters a box, or infinity."""
    first, last = 0.0, np.inf
    for axis in range(3):
        a = (boxes[node, 0, axis] - 1e-7 - start[axis]) * inverse[axis]
        b = (boxes[node, 1, axis] + 1e-7 - start[axis]) * inverse[axis]
        first, last = max(first, min(a, b)), min(last, max(a, b))
    return first if first <= last else np.inf


@inlined
def _meet(triangles: np.ndarray, slot: int, start: Vector, along: Vector) -> float:
    """The range at which a ray meets a triangle, or infinity. The ray passes on the same side of all three edges."""
    a, b, c = _corner(triangles, slot, 0, start), _corner(triangles, slot, 1, start), _corner(triangles, slot, 2, start)
    u, v, w = _volume(along, b, c), _volume(along, c, a), _volume(along, a, b)
    total = u + v + w
    if total == 0 or min(u / total, v / total, w / total) < -_OVERLAP:
        return np.inf
    distance = _volume(a, b, c) / total
    return distance if distance > 0 else np.inf


@inlined
def _corner(triangles: np.ndarray, slot: int, corner: int, start: Vector) -> Vector:
    return (
        triangles[slot, corner, 0] - start[0],
        triangles[slot, corner, 1] - start[1],
        triangles[slot, corner, 2] - start[2],
    )


@inlined
def _volume(a: Vector, b: Vector, c: Vector) -> float:
    return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) + a[2] * (b[0] * c[1] - b[1] * c[0])
