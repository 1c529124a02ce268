"""The CUDA back end: gsplat draws and differentiates, and the map stays on the device between uploads."""

from collections.abc import Callable

import gsplat
import numpy as np
import torch

from cubesplat.geometry import invert, skew
from cubesplat.splatting.gaussians import COLOUR, LOG_SCALE, LOGIT_OPACITY, MEAN, QUAT_WXYZ, Gaussians
from cubesplat.splatting.rasterizer import (
    ADAM_BETAS,
    ADAM_CORRECTIONS,
    ADAM_EPSILON,
    MIN_WEIGHT,
    PEAK_WEIGHT,
    SCREEN_GRADIENT,
    STEPS,
    VISITS,
    Gradients,
    Loss,
    MapState,
    Rates,
    Rendering,
    VisibleGradients,
)


class GsplatRasterizer:
    def __init__(self, device: str = "cuda", state: MapState | None = None) -> None:
        self.device = device
        self._corrections = self._tensor(ADAM_CORRECTIONS)
        self.upload(state or MapState.fresh(Gaussians.empty()))

    def __reduce__(self) -> tuple[type, tuple[str, MapState]]:
        return GsplatRasterizer, (self.device, self.download())

    def upload(self, state: MapState) -> None:
        self._rows, self._moments, self._usage = (self._tensor(array) for array in state)

    def download(self) -> MapState:
        return MapState(*(tensor.cpu().numpy() for tensor in (self._rows, self._moments, self._usage)))

    def render(self, poses: np.ndarray, size: int) -> Rendering:
        image, _, _ = self._draw(self._rows, self._rows[:, COLOUR], self._tensor(poses), size)
        return Rendering(image.cpu().numpy())

    def gradients(self, pose: np.ndarray, size: int, loss: Loss) -> Gradients:
        rows, pose_gradient, screen, weight, _ = self._differentiate(pose, size, self._on_device(loss))
        return Gradients(rows.cpu().numpy(), pose_gradient, screen.cpu().numpy(), weight.cpu().numpy())

    def visible_gradients(self, pose: np.ndarray, size: int, loss: Loss) -> VisibleGradients:
        rows, pose_gradient, screen, weight, _ = self._differentiate(pose, size, self._on_device(loss))
        rows[:, -2], rows[:, -1], indices = screen, weight, weight.nonzero()[:, 0]
        return VisibleGradients(indices.cpu().numpy().astype(np.uint32), rows[indices].cpu().numpy(), pose_gradient)

    def pose_gradient(self, pose: np.ndarray, size: int, loss: Loss) -> np.ndarray:
        return self._differentiate(pose, size, self._on_device(loss))[1]

    def step(self, pose: np.ndarray, target: np.ndarray, rates: Rates, epsilon: float, weights: np.ndarray) -> float:
        wanted, shares = (torch.as_tensor(image, device=self.device) / 255 for image in (target, weights))

        def charbonnier(image: torch.Tensor) -> torch.Tensor:
            return (((image[..., :3] - wanted).square() + epsilon**2).sqrt() * shares[..., None]).sum()

        gradient, _, screen, weight, loss = self._differentiate(pose, len(target), charbonnier)
        unit = torch.ones_like(gradient)
        offsets = self._rows[:, MEAN] - self._tensor(invert(pose)[:3, 3])
        unit[:, MEAN] = offsets.norm(dim=1, keepdim=True) / (len(target) / 2)
        seen = weight > MIN_WEIGHT
        self._adam(gradient * unit, self._tensor(rates.row()) * unit, seen[:, None])
        self._usage[:, [STEPS, VISITS]] += seen[:, None]
        self._usage[:, SCREEN_GRADIENT] += screen * seen
        self._usage[:, PEAK_WEIGHT] = torch.maximum(self._usage[:, PEAK_WEIGHT], weight * seen)
        return loss.item() / target.size

    def _adam(self, gradient: torch.Tensor, rates: torch.Tensor, seen: torch.Tensor) -> None:
        first, second = self._moments.unbind(1)
        first.copy_(torch.where(seen, torch.lerp(gradient, first, ADAM_BETAS[0]), first))
        second.copy_(torch.where(seen, torch.lerp(gradient.square(), second, ADAM_BETAS[1]), second))
        correction = self._corrections[self._usage[:, STEPS, None].long().clamp(max=len(ADAM_CORRECTIONS) - 1)]
        self._rows -= rates * correction * seen * first / (second.sqrt() + ADAM_EPSILON)

    def _on_device(self, loss: Loss) -> Callable[[torch.Tensor], torch.Tensor]:
        """A function of the image with the gradient that `loss` states."""
        return lambda image: (image * self._tensor(loss(Rendering(image.detach().cpu().numpy())))).sum()

    def _differentiate(
        self, pose: np.ndarray, size: int, objective: Callable[[torch.Tensor], torch.Tensor]
    ) -> tuple[torch.Tensor, np.ndarray, torch.Tensor, torch.Tensor, torch.Tensor]:
        """Gradients of the rows and the pose, screen gradients, blend weights, and the objective's value."""
        rows, view = self._rows.detach().requires_grad_(), self._tensor(pose[None]).requires_grad_()
        # A channel of zeros leaves every other gradient alone, and its own is the summed blend weight.
        probe = torch.zeros((len(rows), 1), device=self.device, requires_grad=True)
        image, probed, centres = self._draw(rows, torch.cat([rows[:, COLOUR], probe], dim=1), view, size)
        value = objective(image[0])
        if not len(rows):
            return torch.zeros_like(rows), np.zeros(6), rows.new_zeros(0), rows.new_zeros(0), value
        d_rows, d_view, d_centres, weight = torch.autograd.grad(value + probed.sum(), (rows, view, centres, probe))
        moved = d_view[0, :3].double().cpu().numpy() @ pose.T
        pose_gradient = np.concatenate([moved[:, 3], np.einsum("kij,ij->k", skew(np.eye(3)), moved[:, :3])])
        return d_rows, pose_gradient, d_centres[0].norm(dim=1), weight[:, 0], value.detach()

    def _draw(
        self,
        rows: torch.Tensor,  # [N, 16]
        features: torch.Tensor,  # [N, 3 + extra]
        poses: torch.Tensor,  # [K, 4, 4]
        size: int,
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The five channels [K, S, S, 5], the extra ones, and the projected centres [K, N, 2]."""
        if not len(rows):
            blank = torch.zeros((len(poses), size, size, 5), device=self.device)
            return blank, blank[..., :0], blank.new_zeros((len(poses), 0, 2))
        half = size / 2
        intrinsics = self._tensor(np.array([[half, 0, half], [0, half, half], [0, 0, 1]]))
        image, opacity, details = gsplat.rasterization(
            means=rows[:, MEAN],
            quats=rows[:, QUAT_WXYZ],
            scales=rows[:, LOG_SCALE].exp(),
            opacities=rows[:, LOGIT_OPACITY].sigmoid(),
            colors=features,
            viewmats=poses,
            Ks=intrinsics.expand(len(poses), 3, 3),
            width=size,
            height=size,
            packed=False,
            render_mode="RGB+D",
        )
        return torch.cat([image[..., :3], image[..., -1:], opacity], dim=-1), image[..., 3:-1], details["means2d"]

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)
