"""The rasterizer in plain torch, for tests and benchmarks to compare with. It follows gsplat 1.5.3's rules."""

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from cubesplat.geometry import skew
from cubesplat.splatting.gaussians import COLOUR, LOG_SCALE, LOGIT_OPACITY, MEAN, QUAT_WXYZ, Gaussians

TILE = 16


def random_gaussians(count, seed, scale=0.15):
    """Gaussians of mixed shapes all round the origin."""
    rng = np.random.default_rng(seed)
    directions = Rotation.random(count, rng).apply([0, 0, 1.0]).reshape(count, 3)
    return Gaussians.create(
        means=directions * rng.uniform(1.5, 4, (count, 1)),
        scales=scale * np.exp(rng.normal(0, 0.6, (count, 3))),
        quats_wxyz=rng.normal(size=(count, 4)),
        opacities=np.minimum(rng.uniform(0.002, 1.1, count), 0.9999),
        colours=rng.random((count, 3)),
    )


def project(means, quats, scales, pose, size):
    """Centres [N, 2], conics [N, 2, 2] and z [N]."""
    w, x, y, z = (quats / quats.norm(dim=1, keepdim=True)).T
    zero = torch.zeros_like(w)
    cross = torch.stack([zero, -z, y, z, zero, -x, -y, x, zero], dim=1).reshape(-1, 3, 3)
    rotations = torch.eye(3) + 2 * w[:, None, None] * cross + 2 * cross @ cross
    points = means @ pose[:3, :3].T + pose[:3, 3]
    depth, focal = points[:, 2:], size / 2
    tangents = points[:, :2] / depth
    jacobians = torch.cat([torch.eye(2).expand(len(means), 2, 2), -tangents.clamp(-1.3, 1.3)[..., None]], dim=2)
    spread = (focal / depth)[..., None] * jacobians @ pose[:3, :3] @ rotations * scales[:, None]
    return focal * (tangents + 1), torch.linalg.inv(spread @ spread.mT + 0.3 * torch.eye(2)), depth[:, 0]


def blend(centres, conics, depths, opacities, features, size):
    """The blended features, then Σ weight · z and Σ weight, as [S, S, C + 2]; and each Gaussian's summed weight."""
    order = torch.argsort(depths, stable=True)
    order = order[depths[order] >= 0.01]
    reach = 3.33 * torch.linalg.inv(conics.detach()).diagonal(dim1=1, dim2=2).sqrt()[order]
    low, high = centres.detach()[order] - reach, centres.detach()[order] + reach
    features = torch.cat([features, depths[:, None], torch.ones_like(depths)[:, None]], dim=1)
    bands, painted = [], torch.zeros_like(depths)
    for top in range(0, size, TILE):
        tiles = []
        for left in range(0, size, TILE):
            corner = torch.tensor([left, top])
            near = order[((high > corner) & (low < corner + TILE)).all(dim=1)]
            xs, ys = torch.meshgrid(torch.arange(TILE) + left + 0.5, torch.arange(TILE) + top + 0.5, indexing="xy")
            dx, dy, c = xs[..., None] - centres[near, 0], ys[..., None] - centres[near, 1], conics[near]
            alpha = opacities[near] * torch.exp(-0.5 * (c[:, 0, 0] * dx**2 + c[:, 1, 1] * dy**2) - c[:, 0, 1] * dx * dy)
            alpha = alpha.clamp(max=0.999) * (alpha >= 1 / 255) * ((xs < size) & (ys < size))[..., None]
            after = torch.cumprod(1 - alpha, dim=-1)
            weights = alpha * after / (1 - alpha) * (after > 1e-4)
            tiles.append(weights @ features[near])
            painted[near] += weights.detach().sum(dim=(0, 1))
        bands.append(torch.cat(tiles, dim=1))
    return torch.cat(bands)[:size, :size], painted


def differentiate(gaussians, pose, size, upstream, dtype=torch.float64):
    """The image; and for the loss Σ image · upstream, the gradients of the rows, pose and centres, and the weights."""
    rows = torch.tensor(gaussians.rows, dtype=dtype, requires_grad=True)
    twist = torch.zeros(6, dtype=dtype, requires_grad=True)
    generators = np.zeros((6, 4, 4))
    generators[:3, :3, 3], generators[3:, :3, :3] = np.eye(3), skew(np.eye(3))
    moved = torch.matrix_exp(torch.einsum("k,kij->ij", twist, torch.tensor(generators, dtype=dtype)))
    moved = moved @ torch.tensor(pose, dtype=dtype)
    centres, conics, depths = project(rows[:, MEAN], rows[:, QUAT_WXYZ], rows[:, LOG_SCALE].exp(), moved, size)
    image, weight = blend(centres, conics, depths, rows[:, LOGIT_OPACITY].sigmoid(), rows[:, COLOUR], size)
    d_rows, d_twist, d_centres = torch.autograd.grad((image * torch.tensor(upstream)).sum(), (rows, twist, centres))
    return image.detach().numpy(), (d_rows.numpy(), d_twist.numpy(), d_centres.norm(dim=1).numpy(), weight.numpy())
