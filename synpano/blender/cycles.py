"""Cycles as a panoramic camera in the current scene, and the renderer that path-traces every frame with it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from cubesplat.sequences.trajectory import CAMERA_FROM_BLENDER_CAMERA
from synpano.develop import MARGIN, develop, join_seam
from synpano.frame import Frame

bpy.utils.expose_bundled_modules()
import OpenImageIO  # noqa: E402  (the call above puts it on the path)

_GPU_BACK_ENDS = ("OPTIX", "CUDA", "HIP", "METAL", "ONEAPI")  # best first

Passes = dict[str, np.ndarray]  # each [H, W, C]


def choose_device() -> str:
    """Make the current scene render on the GPUs of the best back end that has any. Returns its name, or 'CPU'."""
    preferences, cycles = bpy.context.preferences.addons["cycles"].preferences, bpy.context.scene.cycles
    for back_end in _GPU_BACK_ENDS:
        devices = preferences.get_devices_for_type(back_end)
        if any(device.type == back_end for device in devices):
            for device in devices:
                device.use = device.type == back_end
            preferences.compute_device_type, cycles.device, cycles.denoising_use_gpu = back_end, "GPU", True
            return back_end
    return "CPU"


def limit_light_paths() -> None:
    """The light transport that every renderer solves."""
    cycles = bpy.context.scene.cycles
    cycles.max_bounces, cycles.diffuse_bounces, cycles.glossy_bounces = 8, 2, 2  # the rest are for refraction
    cycles.caustics_reflective = cycles.caustics_refractive = False
    cycles.sample_clamp_indirect = 3


class PanoramicCamera:
    def __init__(self, scratch: Path) -> None:
        scene, self._lens = bpy.context.scene, bpy.data.cameras.new("panorama")
        self._lens.type, self._lens.panorama_type = "PANO", "EQUIRECTANGULAR"
        self._lens.clip_start, self._lens.clip_end = 0.001, 1e5
        scene.camera = bpy.data.objects.new("panorama", self._lens)
        scene.collection.objects.link(scene.camera)
        scene.render.engine, scene.render.use_persistent_data = "CYCLES", True

        layer, output = bpy.context.view_layer, scene.render.image_settings
        layer.use_pass_z = layer.use_pass_object_index = True
        layer.pass_alpha_threshold = 0  # range and labels stop at the first surface, however clear it is
        output.media_type = "MULTI_LAYER_IMAGE"
        output.file_format, output.color_depth, output.exr_codec = "OPEN_EXR_MULTILAYER", "32", "NONE"
        scene.render.filepath = str(scratch / "frame.exr")

    def cover(self, width: int, left: float, columns: int, rows: int) -> None:
        """Take columns × rows pixels of a panorama `width` wide, from its column `left` and centred on the horizon."""
        lens, render, step = self._lens, bpy.context.scene.render, 2 * np.pi / width
        lens.longitude_min, lens.longitude_max = left * step - np.pi, (left + columns) * step - np.pi
        lens.latitude_min, lens.latitude_max = -rows * step / 2, rows * step / 2
        render.resolution_x, render.resolution_y = columns, rows

    def shoot(self, world_from_camera: np.ndarray, noise_seed: int) -> Passes:
        scene = bpy.context.scene
        scene.camera.matrix_world = Matrix(world_from_camera @ CAMERA_FROM_BLENDER_CAMERA)
        scene.cycles.seed = noise_seed
        scene.update_tag()  # with persistent data, Cycles otherwise keeps the previous frame's seed
        bpy.ops.render.render(write_still=True)
        return _read_passes(scene.render.filepath)


def sample_evenly(samples: int) -> None:
    limit_light_paths()
    cycles = bpy.context.scene.cycles
    cycles.samples, cycles.use_adaptive_sampling, cycles.use_light_tree = samples, False, False
    cycles.sampling_pattern = "AUTOMATIC"  # blue noise


class PathTracer:
    def __init__(self, width: int, samples: int, instance_classes: np.ndarray, scratch: Path) -> None:
        self._instance_classes, self._camera = instance_classes, PanoramicCamera(scratch)
        self._camera.cover(width, -MARGIN, width + 2 * MARGIN, width // 2)
        sample_evenly(samples)
        cycles = bpy.context.scene.cycles
        cycles.use_denoising, cycles.denoising_quality, cycles.denoising_prefilter = True, "BALANCED", "FAST"

    def frames(self, poses: np.ndarray, indices: Sequence[int]) -> Iterator[Frame]:
        return (self.render(poses[index], index) for index in indices)

    def render(self, world_from_camera: np.ndarray, noise_seed: int) -> Frame:
        passes = self._camera.shoot(world_from_camera, noise_seed)
        depth, instance = (passes[name][:, MARGIN:-MARGIN, 0] for name in ("Depth", "Object Index"))
        return develop(join_seam(passes["Combined"][..., :3], MARGIN), depth, instance, self._instance_classes)


def _read_passes(path: str) -> Passes:
    """Each pass is one part of the file, with channels named 'layer.pass.channel'."""
    file, passes = OpenImageIO.ImageInput.open(path), Passes()
    while file.seek_subimage(len(passes), 0):
        passes[file.spec().channelnames[0].split(".")[-2]] = file.read_image("float")
    file.close()
    return passes
