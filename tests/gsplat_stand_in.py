"""`gsplat.rasterization` without a GPU: its signature and its own projection, with the twin's blending."""

import inspect

import gsplat
import torch
from gsplat.cuda._torch_impl import _fully_fused_projection, _quat_scale_to_covar_preci

from cubesplat.splatting.cpu import projection
from tests import twin

SIGNATURE = inspect.signature(gsplat.rasterization)


def reference_projection(means, quats, scales, viewmats, intrinsics, size):
    covariances, _ = _quat_scale_to_covar_preci(quats, scales, compute_preci=False)
    return _fully_fused_projection(means, covariances, viewmats, intrinsics, size, size)


def checked_arguments(*args, **kwargs):
    given = SIGNATURE.bind(*args, **kwargs)
    given.apply_defaults()
    a = given.arguments
    assert (a["packed"], a["rasterize_mode"], a["sh_degree"]) == (False, "classic", None)
    assert (a["near_plane"], a["eps2d"], a["width"]) == (projection.NEAR, projection.BLUR, a["height"])
    tensors = [value for value in a.values() if torch.is_tensor(value)]
    assert {(tensor.dtype, tensor.device) for tensor in tensors} == {(torch.float32, a["means"].device)}
    return a


def rasterization(*args, **kwargs):
    a = checked_arguments(*args, **kwargs)
    _, centres, depths, conics, _ = reference_projection(
        a["means"], a["quats"], a["scales"], a["viewmats"], a["Ks"], a["width"]
    )
    conics, colours = conics[..., [0, 1, 1, 2]].unflatten(-1, (2, 2)), a["colors"].expand(len(centres), -1, -1)
    views = zip(centres, conics, depths, a["opacities"].expand(len(centres), -1), colours, strict=True)
    images = torch.stack([twin.blend(*view, a["width"])[0] for view in views])
    return images[..., : {"RGB": -2, "RGB+D": -1}[a["render_mode"]]], images[..., -1:], {"means2d": centres}


def replace_kernels(monkeypatch):
    """Keep gsplat's real `rasterization`, which checks every shape, over kernels that are right in shape only."""

    def project(means, covariances, quats, scales, viewmats, *_, **__):
        spread = (means.sum(1) + quats.sum(1) + scales.sum(1)).expand(len(viewmats), -1)
        return None, torch.stack([spread] * 2, dim=2), spread, torch.stack([spread] * 3, dim=2), None

    def blend(centres, conics, colours, opacities, width, height, *_, **__):
        mixed = (colours * (centres.sum(2) + conics.sum(2) + opacities)[..., None]).sum(1)
        image = mixed[:, None, None].expand(-1, height, width, -1)
        return image, image[..., :1]

    monkeypatch.setattr(gsplat.rendering, "fully_fused_projection", project)
    monkeypatch.setattr(gsplat.rendering, "isect_tiles", lambda *_, **__: (None, None, None))
    monkeypatch.setattr(gsplat.rendering, "isect_offset_encode", lambda _, *shape: torch.zeros(shape))
    monkeypatch.setattr(gsplat.rendering, "rasterize_to_pixels", blend)
