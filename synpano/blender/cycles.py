"""Path-traced panoramas of the current scene, with range and labels from the same render."""

from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from synpano.develop import join_seam, to_srgb
from synpano.frame import Frame

bpy.utils.expose_bundled_modules()
import OpenImageIO  # noqa: E402  (the call above puts it on the path)

MARGIN = 8  # columns rendered past ±180° on each side, because the denoiser does not know that the image wraps
_CAMERA_FROM_BLENDER_CAMERA = np.diag([1.0, -1.0, -1.0, 1.0])
_NO_HIT = 1e9  # Cycles reports a greater depth where a ray hits nothing


class PathTracer:
    def __init__(self, width: int, samples: int, instance_classes: np.ndarray, scratch: Path) -> None:
        self._instance_classes = instance_classes
        self._exr = scratch / "frame.exr"
        self._set_camera(width)
        self._set_sampling(samples)
        self._set_passes()

    def render(self, world_from_camera: np.ndarray, noise_seed: int) -> Frame:
        scene = bpy.context.scene
        scene.camera.matrix_world = Matrix(world_from_camera @ _CAMERA_FROM_BLENDER_CAMERA)
        scene.cycles.seed = noise_seed
        scene.update_tag()  # with persistent data, Cycles otherwise keeps the previous frame's seed
        bpy.ops.render.render(write_still=True)
        passes = _read_passes(self._exr)
        distance = passes["Depth"][:, MARGIN:-MARGIN, 0]
        instance = passes["Object Index"][:, MARGIN:-MARGIN, 0].astype(np.uint16)
        return Frame(
            colour=to_srgb(join_seam(passes["Combined"][..., :3], MARGIN)),
            range=np.where(distance < _NO_HIT, distance, np.float32(0)),
            semantic=self._instance_classes[instance],
            instance=instance,
        )

    def _set_camera(self, width: int) -> None:
        scene, lens = bpy.context.scene, bpy.data.cameras.new("panorama")
        lens.type, lens.panorama_type = "PANO", "EQUIRECTANGULAR"
        lens.clip_start, lens.clip_end = 0.001, 1e5
        lens.longitude_max = np.pi * (width + 2 * MARGIN) / width
        lens.longitude_min = -lens.longitude_max
        scene.camera = bpy.data.objects.new("panorama", lens)
        scene.collection.objects.link(scene.camera)
        scene.render.resolution_x, scene.render.resolution_y = width + 2 * MARGIN, width // 2

    def _set_sampling(self, samples: int) -> None:
        render, cycles = bpy.context.scene.render, bpy.context.scene.cycles
        render.engine, render.use_persistent_data = "CYCLES", True
        cycles.samples, cycles.use_adaptive_sampling, cycles.use_light_tree = samples, False, False
        cycles.sampling_pattern = "AUTOMATIC"  # blue noise
        cycles.max_bounces, cycles.diffuse_bounces, cycles.glossy_bounces = 3, 2, 2
        cycles.caustics_reflective = cycles.caustics_refractive = False
        cycles.sample_clamp_indirect = 3
        cycles.use_denoising, cycles.denoising_quality, cycles.denoising_prefilter = True, "BALANCED", "FAST"

    def _set_passes(self) -> None:
        render, layer = bpy.context.scene.render, bpy.context.view_layer
        layer.use_pass_z = layer.use_pass_object_index = True
        layer.pass_alpha_threshold = 0  # range and labels stop at the first surface, however clear it is
        output = render.image_settings
        output.media_type = "MULTI_LAYER_IMAGE"
        output.file_format, output.color_depth, output.exr_codec = "OPEN_EXR_MULTILAYER", "32", "NONE"
        render.filepath = str(self._exr)


def _read_passes(path: Path) -> dict[str, np.ndarray]:
    """Each pass is one part of the file, with channels named 'layer.pass.channel'."""
    file, passes = OpenImageIO.ImageInput.open(str(path)), dict[str, np.ndarray]()
    while file.seek_subimage(len(passes), 0):
        passes[file.spec().channelnames[0].split(".")[1]] = file.read_image("float")
    file.close()
    return passes
