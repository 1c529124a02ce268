"""The UniFuse network that Depth Anywhere trains. Modules are named as in its checkpoint."""

import torch
from torch import Tensor, nn
from torch.nn import functional

HEIGHT = 512  # of the panorama; a face has half as many rows
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's
_ENCODED, _DECODED = (512, 256, 128, 64, 64), (256, 128, 64, 32, 16)  # channels, from the coarsest scale
_SQUEEZE = 16


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.extend([nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)])

    def forward(self, x: Tensor) -> Tensor:
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)).relu()


class Encoder(nn.Module):
    """ResNet-18 without its classifier."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(Residual(inputs, outputs), Residual(outputs, outputs))
            for inputs, outputs in ((64, 64), (64, 128), (128, 256), (256, 512))
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        """RGB [N, H, W, 3] from 0 to 255, to five feature maps, the coarsest first."""
        images = images / 255
        normalised = (images - images.new_tensor(_MEAN)) / images.new_tensor(_DEVIATION)
        maps = [self.bn1(self.conv1(normalised.permute(0, 3, 1, 2))).relu()]
        maps.append(self.layer1(functional.max_pool2d(maps[0], 3, 2, 1)))
        for layer in (self.layer2, self.layer3, self.layer4):
            maps.append(layer(maps[-1]))
        return maps[::-1]


class Projector(nn.Module):
    """Resamples the six faces' features to a panorama's."""

    sample_grid: Tensor

    def __init__(self, height: int) -> None:
        super().__init__()
        self.register_buffer("sample_grid", torch.empty(1, 1, height, 2 * height, 3))

    def forward(self, faces: Tensor) -> Tensor:
        volume = faces.transpose(0, 1)[None]  # [1, C, 6, s, s]
        return functional.grid_sample(volume, self.sample_grid, padding_mode="border", align_corners=True)[:, :, 0]


class Gate(nn.Module):
    """Squeeze and excitation."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        few = channels // _SQUEEZE
        self.fc = nn.Sequential(nn.Linear(channels, few, bias=False), nn.ReLU(), nn.Linear(few, channels, bias=False))

    def forward(self, x: Tensor) -> Tensor:
        return x * self.fc(x.mean(dim=(2, 3))).sigmoid()[..., None, None]


class Fusion(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.res_conv1, self.res_bn1 = nn.Conv2d(2 * channels, channels, 1, bias=False), nn.BatchNorm2d(channels)
        self.res_conv2, self.res_bn2 = nn.Conv2d(channels, channels, 3, 1, 1, bias=False), nn.BatchNorm2d(channels)
        self.selayer, self.conv = Gate(2 * channels), nn.Conv2d(2 * channels, channels, 1, bias=False)

    def forward(self, panorama: Tensor, cube: Tensor) -> Tensor:
        mixed = self.res_bn1(self.res_conv1(torch.cat([panorama, cube], 1))).relu()
        mended = cube + self.res_bn2(self.res_conv2(mixed))
        return self.conv(self.selayer(torch.cat([panorama, mended], 1))).relu()


class Convolution(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(x)


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = Convolution(inputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return functional.elu(self.conv(x))


class UniFuse(nn.Module):
    max_depth: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("max_depth", torch.empty(()))
        self.equi_encoder, self.cube_encoder = Encoder(), Encoder()
        self.equi_decoder = nn.ModuleList([Fusion(_ENCODED[0]), Block(_ENCODED[0], _DECODED[0])])
        for encoded, before, after in zip(_ENCODED[1:], _DECODED[:-1], _DECODED[1:], strict=True):
            self.equi_decoder.extend([Fusion(encoded), Block(before + encoded, before), Block(before, after)])
        self.equi_decoder.extend([Block(_DECODED[-1], _DECODED[-1]), Convolution(_DECODED[-1], 1)])
        self.projectors = nn.ModuleList(Projector(HEIGHT >> halvings) for halvings in (5, 4, 3, 2, 1))

    def forward(self, panorama: Tensor, faces: Tensor) -> Tensor:
        """RGB from 0 to 255, [512, 1024, 3] and [6, 256, 256, 3], to relative inverse range [512, 1024]."""
        layers, x = iter(self.equi_decoder), None
        scales = zip(self.equi_encoder(panorama[None]), self.cube_encoder(faces), self.projectors, strict=True)
        for of_panorama, of_faces, project in scales:
            fused = next(layers)(of_panorama, project(of_faces))
            x = fused if x is None else next(layers)(torch.cat([x, fused], 1))
            x = functional.interpolate(next(layers)(x), scale_factor=2)
        last, head = layers
        return self.max_depth * head(last(x)).sigmoid()[0, 0]
