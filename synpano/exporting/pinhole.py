"""One 90° cube face as a TUM RGB-D sequence."""

from pathlib import Path

import numpy as np
from PIL import Image

from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import CUBE, Rig
from cubesplat.cameras.scaramuzza import Scaramuzza
from cubesplat.errors import CubeSplatError
from cubesplat.files import write_json, write_text
from cubesplat.geometry import invert
from cubesplat.progress import OnFrame
from cubesplat.sequences.trajectory import Trajectory, write_trajectory
from synpano.exporting.source import Source
from synpano.surface import patches

DEPTH_SCALE = 5000  # levels a metre, as in TUM's own files
FACE_SIZES = (16, 4096)
_FLAT = 1e-3


def write_tum(sequence: Path, out: Path, on_frame: OnFrame, face: str = "front", face_size: int | None = None) -> None:
    if face not in CUBE:
        raise CubeSplatError(f"there is no face '{face}': choose from {', '.join(CUBE)}")
    if face_size is not None and not FACE_SIZES[0] <= face_size <= FACE_SIZES[1]:
        raise CubeSplatError(f"the face size must be from {FACE_SIZES[0]} to {FACE_SIZES[1]}, not {face_size}")
    source = Source(sequence)
    camera = source.frames.camera
    rig = Rig.of((face,), face_size or camera.face_size)
    resample, rays = Resampler(camera, rig), camera.lens.rays()
    kinds = ("rgb", "depth") if source.generated else ("rgb",)
    for kind in kinds:
        (out / kind).mkdir()
        rows = [f"{time:.9f} {kind}/{index:06d}.png\n" for index, time in enumerate(source.timestamps)]
        # Some readers skip three lines without looking at them.
        write_text(out / f"{kind}.txt", "".join([f"# {kind} images\n# the {face} face\n# timestamp filename\n", *rows]))
    for index in source.indices(on_frame):
        Image.fromarray(resample(source.frames.read(index))[0]).save(out / f"rgb/{index:06d}.png")
        if source.generated:
            Image.fromarray(_depth(source.generated[index].range, camera.lens, rays, rig)).save(
                out / f"depth/{index:06d}.png"
            )
    world_from_face = source.world_from_camera @ invert(rig.face_from_camera[0])
    write_trajectory(out / "groundtruth.txt", Trajectory(source.timestamps, world_from_face))
    focal = rig.size / 2
    centre = focal - 0.5  # TUM's readers put pixel centres on integers
    intrinsics = {"width": rig.size, "height": rig.size, "fx": focal, "fy": focal, "cx": centre, "cy": centre}
    write_json(out / "camera.json", intrinsics | {"depth_scale": DEPTH_SCALE})


def _depth(ranges: np.ndarray, camera: Equirect | Scaramuzza, rays: np.ndarray, rig: Rig) -> np.ndarray:
    """z on the face. It is exact where the surface is flat; elsewhere it is the nearest pixel's, and never a blend."""
    directions = rig.rays().reshape(-1, 3)
    found = patches(rays, ranges, camera.project(directions), directions)
    distance = np.where(found.bend < _FLAT, found.range, ranges[found.pixel]).reshape(rig.size, rig.size)
    levels = np.rint(distance * rig.face_rays[..., 2] * DEPTH_SCALE)
    return np.where(levels < 2**16, levels, 0).astype(np.uint16)
