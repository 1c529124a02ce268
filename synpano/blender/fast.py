"""The fast renderer: each frame finds its own surfaces and colours, and takes their light from nearby key poses."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import bpy
import cv2
import numpy as np

from cubesplat.cameras.equirect import Equirect
from cubesplat.geometry import invert
from cubesplat.kernels.threads import share
from synpano.blender.cycles import PanoramicCamera, Passes, sample_evenly
from synpano.blender.denoiser import BALANCED, FAST, Denoiser
from synpano.blender.shaders import ALBEDO, NORMAL, add_surface_passes
from synpano.develop import develop, strip_around
from synpano.exposures import Exposure, expose, merge
from synpano.frame import Frame
from synpano.light_cache import Key, choose_keys, key_shares, shade

KEY_SAMPLES = 4
INDOOR_SPACING, OUTDOOR_SPACING = 0.4, 1.0  # metres between keys
NEIGHBOURS = 2  # frames on each side whose samples a frame shares


class FastRenderer:
    def __init__(self, width: int, indoor: bool, instance_classes: np.ndarray, scratch: Path) -> None:
        self._width, self._instance_classes = width, instance_classes
        self._spacing = INDOOR_SPACING if indoor else OUTDOOR_SPACING
        self._camera, self._end_paths = PanoramicCamera(scratch), add_surface_passes()
        self._key_denoiser = Denoiser(BALANCED, clean_guides=True)
        self._frame_denoiser = Denoiser(FAST, clean_guides=False)
        self._for_key: bool | None = None
        bpy.context.view_layer.use_pass_position = True
        cycles = bpy.context.scene.cycles
        cycles.use_denoising = False
        cycles.filter_width = 0.01  # all of a pixel's samples then meet one surface

    def frames(self, poses: np.ndarray, indices: Sequence[int]) -> Iterator[Frame]:
        """A frame depends on `poses` and its index alone, not on which other frames are asked for."""
        key_frames, places = choose_keys(poses[:, :3, 3], self._spacing)
        rays = Equirect(self._width, self._width // 2).rays().astype(np.float32)

        @lru_cache(5)
        def key(number: int) -> Key:
            return self._key(poses[key_frames[number]], noise_seed=len(poses) + number)

        @lru_cache(2 * NEIGHBOURS + 2)
        def shot(index: int) -> tuple[Exposure, np.ndarray, np.ndarray]:
            numbers, shares = key_shares(places[index], len(key_frames))
            return self._shot(poses[index], index, tuple(map(key, numbers.tolist())), shares)

        for index in indices:
            near = {
                other: shot(other) for other in range(len(poses))[max(index - NEIGHBOURS, 0) : index + NEIGHBOURS + 1]
            }
            exposure, depth, instances = near.pop(index)
            radiance = merge(exposure, [other for other, _, _ in near.values()], rays)
            yield develop(radiance, depth, instances, self._instance_classes)

    def _key(self, world_from_camera: np.ndarray, noise_seed: int) -> Key:
        passes = self._shoot(world_from_camera, noise_seed, for_key=True)
        normals, instances, emitted = passes[NORMAL][..., :3], passes["Object Index"], passes["Emission"]
        albedo = np.where(instances > 0, passes[ALBEDO][..., :3], -1)
        light, colour = passes["Diffuse Direct"] + passes["Diffuse Indirect"], passes["Diffuse Color"]
        gloss = np.maximum(passes["Combined"][..., :3] - light * colour - emitted, 0)
        diffuse = colour * self._denoise_light(light, normals, albedo.sum(axis=-1) > 0)
        gloss = self._denoise_light(gloss, normals, albedo[..., 0] >= 0)
        # As far as a glow has the surface's colour, it is kept as diffuse light, whose texture stays sharp.
        glow = albedo * (emitted / np.maximum(albedo, 1e-3)).min(axis=-1, keepdims=True)
        parts = passes["Position"], normals, instances, diffuse + glow, albedo, gloss + emitted - glow
        return Key(np.concatenate(parts, axis=-1, dtype=np.float32), invert(world_from_camera))

    def _denoise_light(self, light: np.ndarray, normals: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Where it is not known, light is first filled in from around, or the gaps would bleed into their borders."""
        both = np.dstack([light, normals, np.ones_like(light[..., 0])]) * known[..., None]
        around = cv2.GaussianBlur(both, (0, 0), 2)
        filled = np.where(known[..., None], both, around / (around[..., 6:] + 1e-6))
        return self._key_denoiser.panorama(filled[..., :3], np.full_like(light, 0.8), filled[..., 3:6])

    def _shot(
        self, world_from_camera: np.ndarray, noise_seed: int, keys: tuple[Key, ...], shares: np.ndarray
    ) -> tuple[Exposure, np.ndarray, np.ndarray]:
        """The frame's own samples, and the depth and object index at its pixel centres."""
        passes = self._shoot(world_from_camera, noise_seed, for_key=False)
        depth, instances, traced = passes["Depth"][..., 0], passes["Object Index"][..., 0], passes[ALBEDO][..., 0] < 0
        share(shade, passes["Combined"], passes["Position"], passes[NORMAL], instances, passes[ALBEDO], keys, shares)
        if traced.any():
            self._denoise_traced(passes, *strip_around(traced))
        exposure = expose(world_from_camera, passes["Combined"][..., :3], depth, traced)
        return exposure, depth[::2, ::2].copy(), instances[::2, ::2].copy()

    def _denoise_traced(self, passes: Passes, strip: np.ndarray, kept: np.ndarray) -> None:
        """This comes before the pixel filter, because the denoiser leaves noise that neighbouring pixels share."""
        radiance, albedo, normals, far_albedo, far_normals = (
            passes[name].reshape(-1, passes[name].shape[-1]).take(strip, axis=0)[..., :3]
            for name in ("Combined", ALBEDO, NORMAL, "Denoising Albedo", "Denoising Normal")
        )
        traced = albedo < 0  # there the guides are of what glass or a mirror shows
        guides = np.where(traced, far_albedo, albedo + far_albedo), np.where(traced, far_normals, normals)
        passes["Combined"].reshape(-1, 4)[strip[kept], :3] = self._frame_denoiser.image(radiance, *guides)[kept]

    def _shoot(self, world_from_camera: np.ndarray, noise_seed: int, for_key: bool) -> Passes:
        layer, width = bpy.context.view_layer, self._width
        if for_key != self._for_key:  # setting these, even to the same values, makes Cycles compile every shader
            layer.use_pass_diffuse_color = layer.use_pass_diffuse_direct = layer.use_pass_diffuse_indirect = for_key
            self._for_key = layer.use_pass_emit = for_key
            self._end_paths.default_value = layer.cycles.denoising_store_passes = not for_key
            sample_evenly(KEY_SAMPLES if for_key else 1)
            if for_key:
                self._camera.cover(width, 0, width, width // 2)
            else:
                self._camera.cover(2 * width, 0.5, 2 * width, width - 1)
        return self._camera.shoot(world_from_camera, noise_seed)
