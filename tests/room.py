"""A ray-cast box with patterned walls, an exact 360° sequence that needs no Blender."""

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter, map_coordinates

from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.resampling import Resampler
from cubesplat.geometry import exp, invert, transform_points
from cubesplat.sequences.trajectory import Trajectory, write_trajectory
from cubesplat.slam.frame import Frame
from cubesplat.slam.similarity import fit_similarity

HALF_SIZE = np.array([2.5, 1.3, 3.0])
SKY = (150, 190, 250)


def _pattern():
    noise = np.random.default_rng(7).normal(size=(3, 64, 64, 64))
    blobs = gaussian_filter(noise, (0.6, 0.9, 0.9, 0.9))
    return 110 + 75 * np.tanh(blobs / blobs.std())


PATTERN = _pattern()


def ranges(rays, world_from_camera):
    """The distance to the walls along camera rays [..., 3]."""
    directions = rays @ world_from_camera[:3, :3].T + 1e-12
    return ((np.sign(directions) * HALF_SIZE - world_from_camera[:3, 3]) / directions).min(axis=-1)


def colours(rays, world_from_camera, roofless=False):
    """uint8 RGB. Without a roof, the walls stop 0.4 above the origin and the sky shows."""
    points = (rays * ranges(rays, world_from_camera)[..., None]) @ world_from_camera[:3, :3].T
    points += world_from_camera[:3, 3]
    image = np.stack([map_coordinates(c, np.moveaxis(points * 10 + 32, -1, 0), order=1) for c in PATTERN], axis=-1)
    if roofless:
        image[points[..., 1] < -0.4] = SKY
    return image.round().astype(np.uint8)


def path(frames):
    """world_from_camera along a curve, about 4 cm and 2.5° a frame."""
    times = np.arange(frames) / 30
    twists = [[np.sin(t), 0.15 * np.sin(3 * t), 0.6 * t * t, 0.2 * np.sin(2 * t), 1.2 * t, 0.1 * t] for t in times]
    return np.array([exp(np.array(twist)) for twist in twists])


def panoramas(poses, width=512, roofless=False):
    rays = Equirect(width, width // 2).rays()
    return [colours(rays, pose, roofless) for pose in poses]


def posed_frames(rig, poses, roofless=False):
    resample = Resampler(Camera(Equirect(4 * rig.size, 2 * rig.size)), rig)
    images = panoramas(poses, 4 * rig.size, roofless)
    return [Frame(i, resample(image), False, invert(poses[i])) for i, image in enumerate(images)]


def write_images(folder, images):
    folder.mkdir(parents=True)
    for index, image in enumerate(images):
        Image.fromarray(image).save(folder / f"{index}.png", compress_level=1)
    return folder


def write_sequence(folder, frames, width=512):
    """In the TUM layout, with ground truth."""
    poses, times = path(frames), 100 + np.arange(frames) / 30
    write_images(folder / "rgb", panoramas(poses, width))
    (folder / "rgb.txt").write_text("".join(f"{time:.6f} rgb/{i}.png\n" for i, time in enumerate(times)))
    write_trajectory(folder / "groundtruth.txt", Trajectory(times, poses))
    return folder


def ate(estimate, truth):
    """Of world_from_camera by frame index, after Sim(3) alignment."""
    source, target = np.array([pose[:3, 3] for pose in estimate.values()]), truth[list(estimate), :3, 3]
    return np.sqrt(np.square(transform_points(fit_similarity(source, target), source) - target).sum(axis=1).mean())
