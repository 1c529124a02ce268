"""3D Gaussians to 2D splats and back, sixteen at a time.

A task takes one chunk of Gaussians and packs its visible ones at the start of the same chunk of `splats`.
A splat's row is: x, y, conic a, b, c, opacity, red, green, blue, z, its box of tiles x0, x1, y0, y1,
the conic's determinant, and the conic's value at the splat's edge.
"""

from typing import Any

import numpy as np

from cubesplat.kernels import simd
from cubesplat.kernels.jit import inlined, kernel
from cubesplat.kernels.simd import LANES, Lanes
from cubesplat.kernels.threads import tasks
from cubesplat.kernels.vectors import Vector, cross, dot, plus, rotate, times, translation

CHUNK = 2048
NEAR, BLUR, TANGENT_LIMIT = 0.01, 0.3, 1.3


@inlined
def _unit_quaternion(g: Any) -> tuple[Lanes, Vector, Lanes]:
    """The real part, the vector part, and the inverse of the length they had."""
    vector = (g[7], g[8], g[9])
    inverse_length = 1.0 / simd.sqrt(simd.maximum(g[6] * g[6] + dot(vector, vector), 1e-24))
    return g[6] * inverse_length, times(vector, inverse_length), inverse_length


@inlined
def _axes(g: Any, pose: np.ndarray) -> tuple[Vector, Vector, Vector]:
    """The Gaussian's three scaled axes in the camera's frame: Σ is the sum of their outer products."""
    w, (x, y, z), _ = _unit_quaternion(g)
    first = (0.5 - y * y - z * z, x * y + w * z, x * z - w * y)
    second = (x * y - w * z, 0.5 - x * x - z * z, y * z + w * x)
    third = (x * z + w * y, y * z - w * x, 0.5 - x * x - y * y)
    return (
        rotate(pose, times(first, simd.exp(g[3]) * 2.0)),
        rotate(pose, times(second, simd.exp(g[4]) * 2.0)),
        rotate(pose, times(third, simd.exp(g[5]) * 2.0)),
    )


@inlined
def _footprint(centre: Vector, axes: Any, focal: float) -> Any:
    """The EWA projection Σ' = J Σ Jᵀ + blur, with J · axes as the two rows u and v."""
    inverse_z = 1.0 / simd.maximum(centre[2], NEAR)
    tx = simd.clamp(centre[0] * inverse_z, -TANGENT_LIMIT, TANGENT_LIMIT)
    ty = simd.clamp(centre[1] * inverse_z, -TANGENT_LIMIT, TANGENT_LIMIT)
    depths = (axes[0][2], axes[1][2], axes[2][2])
    u = times(plus((axes[0][0], axes[1][0], axes[2][0]), times(depths, 0.0 - tx)), inverse_z * focal)
    v = times(plus((axes[0][1], axes[1][1], axes[2][1]), times(depths, 0.0 - ty)), inverse_z * focal)
    return inverse_z, tx, ty, depths, u, v


@inlined
def _conic(u: Vector, v: Vector) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """a, b, c and their determinant."""
    uu, vv, area = dot(u, u), dot(v, v), cross(u, v)
    # This form of the determinant cannot cancel to zero on a needle.
    inverse = 1.0 / (dot(area, area) + (uu + vv + BLUR) * BLUR)
    return (vv + BLUR) * inverse, (0.0 - dot(u, v)) * inverse, (uu + BLUR) * inverse, inverse


@inlined
def _tiles(middle: Lanes, reach: Lanes, size: int, tile: int) -> tuple[Lanes, Lanes]:
    """The half-open range of tiles whose pixel centres lie within reach."""
    first, last = simd.maximum(simd.floor(middle - reach + 0.5), 0.0), simd.floor(middle + reach - 0.5)
    last = simd.minimum(size - 1, last)
    return simd.floor(first * (1 / tile)), simd.where_less(first - 1.0, last, simd.floor(last * (1 / tile)) + 1.0, 0.0)


@inlined
def _opacity(g: Any) -> Lanes:
    return 1.0 / (simd.exp(0.0 - g[10]) + 1.0)


@inlined
def _may_be_seen(g: Any, centre: Vector) -> int:
    """A cheap bound: 3.33 σ times the largest row of J is under 5.5 σ, and 5% of the view covers the blur."""
    reach = simd.exp(simd.maximum(g[3], simd.maximum(g[4], g[5]))) * 5.5
    aside = simd.maximum(simd.absolute(centre[0]), simd.absolute(centre[1]))
    return simd.bits_less(NEAR, centre[2]) & simd.bits_less(aside, centre[2] * 1.25 + reach)


@kernel
def project(
    counter: np.ndarray,
    rows: np.ndarray,  # [N, 16]
    pose: np.ndarray,  # [4, 4] camera_from_world
    size: int,
    tile: int,  # a power of two
    splats: np.ndarray,  # out [chunks · CHUNK, 16]
    owners: np.ndarray,  # out [chunks · CHUNK], the Gaussian behind each splat
    counts: np.ndarray,  # out [chunks], visible splats
    entry_counts: np.ndarray,  # out [chunks], pairs of a splat and a tile
) -> None:
    focal, scratch = np.float32(size / 2), np.zeros((LANES, LANES), np.float32)
    for chunk in tasks(counter, len(counts)):
        out, entries = chunk * CHUNK, 0
        for start in range(chunk * CHUNK, min((chunk + 1) * CHUNK, len(rows)), LANES):
            for ahead in range(start + 4 * LANES, start + 5 * LANES):
                simd.prefetch(rows, ahead * LANES)
            present = min(LANES, len(rows) - start)
            if present == LANES:
                g = simd.load_columns(rows, start * LANES)
            else:
                for lane in range(present):
                    simd.store(scratch, lane * LANES, simd.load(rows, (start + lane) * LANES))
                g = simd.load_columns(scratch, 0)
            centre = plus(rotate(pose, (g[0], g[1], g[2])), translation(pose))
            seen = _may_be_seen(g, centre)
            if not seen:
                continue
            inverse_z, _, _, _, u, v = _footprint(centre, _axes(g, pose), focal)
            a, b, c, determinant = _conic(u, v)
            x, y, opacity = (centre[0] * inverse_z + 1.0) * focal, (centre[1] * inverse_z + 1.0) * focal, _opacity(g)
            extent = simd.log(simd.maximum(opacity * 255.0, 1.0)) * 2.0
            x0, x1 = _tiles(x, simd.sqrt(extent * (dot(u, u) + BLUR)), size, tile)
            y0, y1 = _tiles(y, simd.sqrt(extent * (dot(v, v) + BLUR)), size, tile)
            seen &= simd.bits_less(x0, x1) & simd.bits_less(y0, y1) & simd.bits_less(0.0, extent * (a + c))
            row = (x, y, a, b, c, opacity, g[11], g[12], g[13], centre[2], x0, x1, y0, y1, determinant, extent)
            simd.store_columns(scratch, 0, row)
            for lane in range(present):  # branch-free: the next splat overwrites an unseen one
                simd.store(splats, out * LANES, simd.load(scratch, lane * LANES))
                owners[out] = start + lane
                out += (seen >> lane) & 1
        for i in range(chunk * CHUNK, out):
            entries += int((splats[i, 11] - splats[i, 10]) * (splats[i, 13] - splats[i, 12]))
        counts[chunk], entry_counts[chunk] = out - chunk * CHUNK, entries


@inlined
def _chain(g: Any, s: Any, pose: np.ndarray, world_from_camera: np.ndarray, focal: float) -> Any:
    """The chain rule from blending's sums `s` to the Gaussian's row, and to the pose's force and torque."""
    centre, axes = plus(rotate(pose, (g[0], g[1], g[2])), translation(pose)), _axes(g, pose)
    inverse_z, tx, ty, depths, u, v = _footprint(centre, axes, focal)
    a, b, c, _ = _conic(u, v)
    scale = inverse_z * focal

    # With C the conic and S the second moments, ∂L/∂Σ' = C S C / 2.
    dx, dy = a * s[1] + b * s[2], b * s[1] + c * s[2]
    p, q, r, t = a * s[3] + b * s[4], a * s[4] + b * s[5], b * s[3] + c * s[4], b * s[4] + c * s[5]
    du = plus(times(u, p * a + q * b), times(v, p * b + q * c))
    dv = plus(times(u, p * b + q * c), times(v, r * b + t * c))
    d0 = times((du[0], dv[0], 0.0 - du[0] * tx - dv[0] * ty), scale)
    d1 = times((du[1], dv[1], 0.0 - du[1] * tx - dv[1] * ty), scale)
    d2 = times((du[2], dv[2], 0.0 - du[2] * tx - dv[2] * ty), scale)

    # A clamped tangent no longer depends on the centre.
    fx = dx * scale - simd.where_less(simd.absolute(tx), TANGENT_LIMIT, dot(du, depths) * scale * inverse_z, 0.0)
    fy = dy * scale - simd.where_less(simd.absolute(ty), TANGENT_LIMIT, dot(dv, depths) * scale * inverse_z, 0.0)
    force = (fx, fy, s[9] - (fx * centre[0] + fy * centre[1] + dot(du, u) + dot(dv, v)) * inverse_z)
    spin = plus(cross(axes[0], d0), plus(cross(axes[1], d1), cross(axes[2], d2)))

    w, vector, inverse_length = _unit_quaternion(g)
    turn = times(rotate(world_from_camera, spin), inverse_length * 2.0)
    scales = (dot(axes[0], d0), dot(axes[1], d1), dot(axes[2], d2))
    quaternion = (0.0 - dot(turn, vector), *plus(times(turn, w), cross(turn, vector)))
    rest = (s[0] * (1.0 - _opacity(g)), s[6], s[7], s[8], simd.sqrt(dx * dx + dy * dy), s[10])
    row = rotate(world_from_camera, force) + scales + quaternion + rest
    return row, force + plus(cross(centre, force), spin)


@kernel
def project_backward(
    counter: np.ndarray,
    rows: np.ndarray,  # [N, 16]
    pose: np.ndarray,  # [4, 4]
    size: int,
    firsts: np.ndarray,  # [chunks + 1], each chunk's first entry
    entries: np.ndarray,  # [entries, 2], the splat and the stroke of each
    sums: np.ndarray,  # [strokes, 16], from blending
    splats: np.ndarray,  # out: the row's gradient, then screen gradient and blend weight
    owners: np.ndarray,
    counts: np.ndarray,
    pose_gradients: np.ndarray,  # out [chunks, 16], the first six columns
) -> None:
    focal, scratch, world_from_camera = np.float32(size / 2), np.empty((LANES, LANES), np.float32), pose.T
    for chunk in tasks(counter, len(counts)):
        stop, pose_gradient = chunk * CHUNK + counts[chunk], simd.broadcast(0.0)
        for i in range(chunk * CHUNK, chunk * CHUNK + -(-counts[chunk] // LANES) * LANES):
            simd.store(splats, i * LANES, 0.0)
            simd.prefetch(rows, owners[min(i, stop - 1)] * LANES)
        for entry in range(firsts[chunk], firsts[chunk + 1]):
            at, stroke = np.int64(entries[np.uint64(entry), 0]) * LANES, np.int64(entries[np.uint64(entry), 1])
            simd.store(splats, at, simd.load(splats, at) + simd.load(sums, stroke * LANES))
        for start in range(chunk * CHUNK, stop, LANES):
            for lane in range(LANES):
                simd.store(scratch, lane * LANES, simd.load(rows, owners[min(start + lane, stop - 1)] * LANES))
            g, s = simd.load_columns(scratch, 0), simd.load_columns(splats, start * LANES)
            row, twist = _chain(g, s, pose, world_from_camera, focal)
            simd.store_columns(splats, start * LANES, row)
            pose_gradient += simd.totals(twist)
        simd.store(pose_gradients, chunk * LANES, pose_gradient)
