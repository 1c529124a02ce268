"""The CUDA back end: gsplat draws and differentiates, and the map and the images it is fitted to stay on the device."""

import weakref
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import gsplat
import numpy as np
import torch

from cubesplat.geometry import invert, skew
from cubesplat.splatting.gaussians import MEAN, TAG, Gaussians, row_motion
from cubesplat.splatting.rasterizer import (
    ADAM_BETAS,
    ADAM_CORRECTIONS,
    ADAM_EPSILON,
    FIXED_OPACITY,
    L1,
    MIN_WEIGHT,
    PEAK_WEIGHT,
    SCREEN_GRADIENT,
    STEPS,
    UNWEIGHTED,
    VISITS,
    Gradients,
    MapState,
    Rates,
    Rendering,
    Target,
    View,
)


class GsplatRasterizer:
    def __init__(self, device: str = "cuda", state: MapState | None = None) -> None:
        self.device = device
        self._corrections = self._tensor(ADAM_CORRECTIONS)
        self._images: dict[tuple, torch.Tensor] = {}
        # gsplat waits for the device once in each call, so iterations get a thread and the caller goes on.
        self._worker, self._pending = ThreadPoolExecutor(1, thread_name_prefix="gsplat"), deque[Future[None]]()
        self.upload(state or MapState.fresh(Gaussians.empty()))

    def __reduce__(self) -> tuple[type, tuple[str, MapState]]:
        return GsplatRasterizer, (self.device, self.download())

    def upload(self, state: MapState) -> None:
        self.wait()
        self._rows, self._moments, self._usage = map(self._tensor, state)

    def download(self) -> MapState:
        return MapState(*(part.cpu().numpy() for part in self._state()))

    def add(self, state: MapState) -> None:
        pairs = zip(self._state(), map(self._tensor, state), strict=True)
        self._rows, self._moments, self._usage = map(torch.cat, pairs)

    def take(self, tags: Sequence[int]) -> MapState:
        state = self._state()
        leaving = torch.isin(self._rows[:, TAG], self._tensor(np.array(tags)))
        self._rows, self._moments, self._usage = (part[~leaving] for part in state)
        return MapState(*(part[leaving].cpu().numpy() for part in state))

    def move(self, tag: int, new_from_old: np.ndarray) -> None:
        rows, (matrix, offset) = self._state()[0], map(self._tensor, row_motion(new_from_old))
        self._rows = torch.where(rows[:, TAG, None] == tag, rows @ matrix + offset, rows)

    def painted(self) -> np.ndarray:
        rows, _, usage = self._state()
        return torch.bincount(rows[:, TAG].long(), usage[:, PEAK_WEIGHT]).cpu().numpy()

    def render(self, poses: np.ndarray, size: int, inverse_depth: bool = False) -> Rendering:
        rows = self._state()[0]
        if not len(rows):
            return Rendering(np.zeros((len(poses), size, size, 5), np.float32))
        views = self._tensor(poses)
        if inverse_depth:
            depths = views[:, 2, :3] @ rows[:, MEAN].T + views[:, 2, 3:]
            channels, _ = self._draw(rows, views, size, depth=True, extra=1 / depths[..., None].clamp(min=1e-6))
            channels = torch.cat([channels[..., :3], channels[..., 5:], channels[..., 4:5]], dim=-1)
        else:
            channels, _ = self._draw(rows, views, size, depth=True)
        pinned = channels.to("cpu", non_blocking=True)  # a blocking copy would go to pageable memory, which is slower
        self._synchronise()
        return Rendering(pinned.numpy())

    def gradients(self, views: Sequence[View]) -> list[Gradients]:
        gradients = []
        for rows, camera in map(self._differentiate, views):
            indices = rows[:, -1].nonzero()[:, 0]
            gradients.append(Gradients(indices.cpu().numpy().astype(np.uint32), rows[indices].cpu().numpy(), camera))
        return gradients

    def camera_gradients(self, views: Sequence[View]) -> np.ndarray:
        return np.array([self._differentiate(view)[1] for view in views])

    def fit(self, targets: Sequence[Target], rates: Rates, epsilon: float) -> None:
        def work() -> None:
            if len(self._rows):
                self._iterate(targets, rates, epsilon)
            self._synchronise()  # torch waits without the GIL; left to the next iteration, gsplat would wait with it

        self._pending.append(self._worker.submit(work))

    def wait(self) -> None:
        while self._pending:
            self._pending[0].exception()  # an interrupt leaves it pending
            self._pending.popleft().result()

    def _state(self) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        self.wait()
        return self._rows, self._moments, self._usage

    def _iterate(self, targets: Sequence[Target], rates: Rates, epsilon: float) -> None:
        """Only launches kernels: no value or shape here depends on what the device has computed."""
        poses, size = np.array([target.pose for target in targets]), len(targets[0].image)
        wanted = torch.stack([self._resident(target.image) for target in targets]) / 255
        shares = torch.stack([self._weights(target) for target in targets])[..., None] / 255
        rows, probe = self._leaves(len(targets))
        channels, centres = self._draw(rows, self._tensor(poses), size, depth=False, extra=probe)
        residual = channels.detach()[..., :3] - wanted
        slopes = shares * residual * (residual.square() + epsilon**2).rsqrt()
        upstream = torch.cat([slopes, torch.ones_like(shares)], dim=-1)
        gradient, d_centres, weights = torch.autograd.grad(channels, (rows, centres, probe), upstream)

        shown, (peak, best) = weights[..., 0] > MIN_WEIGHT, weights[..., 0].max(dim=0)
        seen, cameras = peak > MIN_WEIGHT, self._tensor(invert(poses)[:, :3, 3])
        unit = torch.ones_like(gradient)
        unit[:, MEAN] = (self._rows[:, MEAN] - cameras.index_select(0, best)).norm(dim=1, keepdim=True) / (size / 2)
        self._adam(gradient * unit, self._tensor(rates.row()) * unit, seen[:, None])
        self._usage[:, STEPS] += seen
        self._usage[:, VISITS] += shown.sum(dim=0)
        self._usage[:, SCREEN_GRADIENT] += (d_centres.norm(dim=2) * shown).sum(dim=0)
        self._usage[:, PEAK_WEIGHT] = torch.maximum(self._usage[:, PEAK_WEIGHT], peak * seen)

    def _adam(self, gradient: torch.Tensor, rates: torch.Tensor, seen: torch.Tensor) -> None:
        first, second = self._moments.unbind(1)
        first.copy_(torch.where(seen, torch.lerp(gradient, first, ADAM_BETAS[0]), first))
        second.copy_(torch.where(seen, torch.lerp(gradient.square(), second, ADAM_BETAS[1]), second))
        correction = self._corrections.take(self._usage[:, STEPS, None].long().clamp(max=len(ADAM_CORRECTIONS) - 1))
        self._rows -= rates * (correction * seen) * first / (second.sqrt() + ADAM_EPSILON)

    def _differentiate(self, view: View) -> tuple[torch.Tensor, np.ndarray]:
        """`Gradients.rows` for every Gaussian, and `Gradients.camera`."""
        self.wait()
        pose, size, loss = view
        if not len(self._rows):
            return self._rows, np.zeros(8)
        (rows, probe), matrix = self._leaves(1), self._tensor(pose[None]).requires_grad_()
        (channels,), centres = self._draw(rows, matrix, size, depth=True, extra=probe)
        exposure = self._tensor(loss.exposure if isinstance(loss, L1) else np.zeros(2)).requires_grad_()
        if isinstance(loss, L1):
            value = self._l1(loss, channels, exposure)
        else:
            drawn = channels[..., :5]
            value = (drawn * self._tensor(loss(Rendering(drawn.detach().contiguous().cpu().numpy())))).sum()
        d_rows, d_matrix, d_exposure, d_centres, weight = torch.autograd.grad(
            value + channels[..., 5].sum(), (rows, matrix, exposure, centres, probe), materialize_grads=True
        )
        d_rows[:, -2], d_rows[:, -1] = d_centres[0].norm(dim=1), weight[0, :, 0]
        moved = d_matrix[0, :3].double().cpu().numpy() @ pose.T
        turn = np.einsum("kij,ij->k", skew(np.eye(3)), moved[:, :3])
        return d_rows, np.concatenate([moved[:, 3], turn, d_exposure.cpu().numpy()])

    def _l1(self, loss: L1, channels: torch.Tensor, exposure: torch.Tensor) -> torch.Tensor:
        residuals = exposure[0].exp() * channels[..., :3] + exposure[1] - self._resident(loss.image) / 255
        errors, opacity = loss.weight * residuals.abs().sum(dim=-1), channels[..., 4]
        if loss.opacity != UNWEIGHTED:
            errors = errors * (opacity.detach() if loss.opacity == FIXED_OPACITY else opacity)
        if loss.depths is not None:
            depths = self._resident(loss.depths)
            errors = errors + loss.depth_weight * (depths > 0) * (channels[..., 3] - depths).abs()
        return (errors * self._resident(loss.counted)).sum()

    def _leaves(self, views: int) -> tuple[torch.Tensor, torch.Tensor]:
        """The rows, and a probe: a channel of zeros that changes no other gradient. Its own is the blend weight."""
        return self._rows.detach().requires_grad_(), self._rows.new_zeros((views, len(self._rows), 1)).requires_grad_()

    def _draw(
        self,
        rows: torch.Tensor,  # [N, 16]
        poses: torch.Tensor,  # [K, 4, 4]
        size: int,
        depth: bool,
        extra: torch.Tensor | None = None,  # [K, N, 1]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Colour, then depth and opacity if asked for, then `extra`, [K, S, S, ·]; and the centres [K, N, 2]."""
        means, log_scales, quats, logit_opacities, colours, _ = rows.split([3, 3, 4, 1, 3, 2], dim=1)
        half = size / 2
        intrinsics = self._tensor(np.array([[half, 0, half], [0, half, half], [0, 0, 1]]))
        image, opacity, details = gsplat.rasterization(
            means=means,
            quats=quats,
            scales=log_scales.exp(),
            opacities=logit_opacities[:, 0].sigmoid(),
            colors=colours if extra is None else torch.cat([colours.expand(len(poses), -1, -1), extra], dim=2),
            viewmats=poses,
            Ks=intrinsics.expand(len(poses), 3, 3),
            width=size,
            height=size,
            packed=False,  # the packed mode waits for the device a second time
            render_mode="RGB+D" if depth else "RGB",
        )
        if depth:
            image = torch.cat([image[..., :3], image[..., -1:], opacity, image[..., 3:-1]], dim=-1)
        return image, details["means2d"]

    def _weights(self, target: Target) -> torch.Tensor:
        weights = self._resident(target.weights)
        return weights if target.valid is None else weights * self._resident(target.valid)

    def _resident(self, image: np.ndarray) -> torch.Tensor:
        """The device's copy of an array, or of a slice of one. It is made once, and freed with the array."""
        key = image.ctypes.data, image.shape, image.strides, image.dtype
        if key not in self._images:
            self._images[key] = self._send(image)
            weakref.finalize(image.base if isinstance(image.base, np.ndarray) else image, self._images.pop, key)
        return self._images[key]

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return self._send(np.asarray(array, np.float32))

    def _send(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(np.require(array, None, ["C", "W"])).to(self.device, non_blocking=True, copy=True)

    def _synchronise(self) -> None:
        torch.get_device_module(self.device).synchronize()
