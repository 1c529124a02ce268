"""The map drawn along a path: as a fly-through, as a 360° video, or as images with range."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from cubesplat.errors import CubeSplatError
from cubesplat.exports.drawing import View, draw_panorama, draw_pinhole, focal_length
from cubesplat.exports.flight import FPS, flight
from cubesplat.exports.stored import StoredRun
from cubesplat.exports.video import mark_as_panorama, write_video
from cubesplat.files import write_json
from cubesplat.kernels.threads import THREADS, each
from cubesplat.progress import OnFrame
from cubesplat.sequences.images import write_png
from cubesplat.sequences.trajectory import Trajectory, read_trajectory, write_trajectory
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.rasterizer import MapState, Rasterizer

VIDEO, POSES = "video.mp4", "poses.txt"
_PINHOLE_WIDTH = 1280

Draw = Callable[[Rasterizer, np.ndarray], View]


def write_flythrough(
    run: StoredRun,
    out: Path,
    on_frame: OnFrame,
    width: int = _PINHOLE_WIDTH,
    height: int | None = None,
    fov: float = 90.0,
    poses: Path | None = None,
    seconds: float | None = None,
    device: str = "cpu",
) -> None:
    height = _height(width, height)
    if width % 2 or height % 2:
        raise CubeSplatError(f"a video's width and height must be even, not {width}×{height}")
    draw = partial(draw_pinhole, width=width, height=height, fov=fov)
    views = _views(run, _video_path(run, poses, seconds, turning=True), draw, device, out, on_frame)
    write_video(out / VIDEO, (view.colour for view in views), FPS)


def write_panorama_video(
    run: StoredRun,
    out: Path,
    on_frame: OnFrame,
    width: int | None = None,
    poses: Path | None = None,
    seconds: float | None = None,
    device: str = "cpu",
) -> None:
    width = _panorama_width(run, width)
    if width % 4:
        raise CubeSplatError(f"a panorama video's width must be a multiple of 4, not {width}")
    path = _video_path(run, poses, seconds, turning=False)
    views = _views(run, path, partial(draw_panorama, width=width), device, out, on_frame)
    write_video(out / VIDEO, (view.colour for view in views), FPS)
    mark_as_panorama(out / VIDEO)


def write_pinhole_images(
    run: StoredRun,
    out: Path,
    on_frame: OnFrame,
    width: int = _PINHOLE_WIDTH,
    height: int | None = None,
    fov: float = 90.0,
    poses: Path | None = None,
    device: str = "cpu",
) -> None:
    height = _height(width, height)
    _write_images(run, poses, partial(draw_pinhole, width=width, height=height, fov=fov), device, out, on_frame)
    focal = focal_length(width, height, fov)
    intrinsics = {"fx": focal, "fy": focal, "cx": (width - 1) / 2, "cy": (height - 1) / 2}  # centres on integers
    write_json(out / "camera.json", {"width": width, "height": height} | intrinsics)


def write_panorama_images(
    run: StoredRun,
    out: Path,
    on_frame: OnFrame,
    width: int | None = None,
    poses: Path | None = None,
    device: str = "cpu",
) -> None:
    _write_images(run, poses, partial(draw_panorama, width=_panorama_width(run, width)), device, out, on_frame)


def _height(width: int, height: int | None) -> int:
    return 2 * round(width * 9 / 32) if height is None else height


def _panorama_width(run: StoredRun, width: int | None) -> int:
    return min(4 * (run.record.config.get("face_size") or 512), 4096) if width is None else width


def _read_poses(file: Path) -> Trajectory:
    if not Path(file).is_file():
        raise CubeSplatError(f"there is no file {file}: give --poses a TUM trajectory")
    if not (path := read_trajectory(Path(file))):
        raise CubeSplatError(f"{file} holds no poses: it needs rows of 'timestamp tx ty tz qx qy qz qw'")
    return path


def _video_path(run: StoredRun, poses: Path | None, seconds: float | None, turning: bool) -> Trajectory:
    if poses and seconds is not None:
        raise CubeSplatError("each of --poses makes one video frame, which fixes the length: drop --seconds")
    path = _read_poses(poses).world_from_camera if poses else flight(run, seconds, turning)
    return Trajectory(np.arange(len(path)) / FPS, path)


def _views(run: StoredRun, path: Trajectory, draw: Draw, device: str, out: Path, on_frame: OnFrame) -> Iterator[View]:
    write_trajectory(out / POSES, path)
    splats = create_rasterizer(device, run.map.gaussians)
    for index, pose in enumerate(path.world_from_camera):
        if run.map.harmonics is not None:
            splats.upload(MapState.fresh(run.map.seen_from(pose[:3, 3])))
        yield draw(splats, pose)
        on_frame(index + 1, len(path))


def _write_images(run: StoredRun, poses: Path | None, draw: Draw, device: str, out: Path, on_frame: OnFrame) -> None:
    path = _read_poses(poses) if poses else run.path
    sky = run.map.gaussians.means[run.survey.sky]
    for kind in ("rgb", "depth"):
        (out / kind).mkdir()

    def save(numbered: tuple[int, View]) -> None:
        index, view = numbered
        horizon = np.linalg.norm(sky - path.world_from_camera[index, :3, 3], axis=1).min(initial=np.inf) / 2
        Image.fromarray(view.range * (view.range < horizon)).save(out / f"depth/{index:06d}.tiff")
        write_png(out / f"rgb/{index:06d}.png", view.colour)

    views = enumerate(_views(run, path, draw, device, out, on_frame))
    while batch := list(islice(views, THREADS)):  # encoding takes longer than drawing, so every core does some
        each(save, batch)
