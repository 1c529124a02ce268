"""What a sequence is made from, and the limits on it."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral

from blender_scenes import SCENES
from cubesplat.errors import CubeSplatError

FRAME_RATE = 30
TRAJECTORIES = ("roam",)
WIDTHS, FRAMES, SEEDS = (32, 8192), (2, 5000), (0, 2**31 - 1)


@dataclass(frozen=True)
class Size:
    width: int
    face_size: int  # the side of the cube faces that suit this width
    frames: int


SIZES = {"small": Size(512, 128, 60), "standard": Size(960, 256, 150), "paper": Size(1920, 512, 300)}


@dataclass(frozen=True)
class Settings:
    scene: str  # a built-in scene's name, or a file's path
    trajectory: str  # a kind of path, or a file's path
    seed: int
    frames: int
    width: int
    samples: int  # light paths for each pixel
    classes: str | None = None  # the path of a file that maps the scene's names to classes
    renderer: str = "path-traced"
    normals: bool = False


def resolve(scene: str, size: str, frames: int | None, width: int | None, trajectory: str, seed: int) -> Settings:
    """Fill in what the size implies, and refuse anything out of range."""
    _check_choice("scene", scene, SCENES)
    _check_choice("size", size, SIZES)
    _check_choice("trajectory", trajectory, TRAJECTORIES)
    frames = _whole("frames", SIZES[size].frames if frames is None else frames, FRAMES)
    width = _whole("width", SIZES[size].width if width is None else width, WIDTHS)
    if width % 2:
        raise CubeSplatError(f"width must be even, because the height is half of it: try {width + 1}")
    return Settings(scene, trajectory, _whole("seed", seed, SEEDS), frames, width, _samples(width))


def _samples(width: int) -> int:
    """More of a small image's pixels lie on an edge, so each needs more samples."""
    return 8 if width <= 640 else 6 if width <= 1280 else 4


def _check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise CubeSplatError(f"there is no {name} '{value}': choose from {', '.join(choices)}")


def _whole(name: str, value: int, limits: tuple[int, int]) -> int:
    if not isinstance(value, Integral) or not limits[0] <= value <= limits[1]:
        raise CubeSplatError(f"{name} must be a whole number from {limits[0]} to {limits[1]}, not {value!r}")
    return int(value)
