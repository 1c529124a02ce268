"""From what the user asks for to Settings: fill in what is implied, and refuse anything out of range."""

from collections.abc import Collection
from dataclasses import replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from blender_scenes import SCENES
from cubesplat.cameras.scaramuzza import PALVIO, Scaramuzza, read_calibration
from cubesplat.errors import CubeSplatError
from synpano.paths import KINDS, frames_for
from synpano.scene_file import check_scene_file, read_mapping
from synpano.settings import FRAMES, SEEDS, SIZES, WIDTHS, Settings

PANORAMA = "equirect"
LENSES = {"palvio": PALVIO}
RENDERERS = ("fast", "path-traced")
_WIDEST_FAST = 2560  # its memory grows with the pixels
_PROBE = 256  # a width at which a lens is quick to measure


def resolve(
    scene: str | Path,
    *,
    size: str = "standard",
    frames: int | None = None,
    width: int | None = None,
    trajectory: str | Path = "roam",
    seed: int = 0,
    classes: str | Path | None = None,
    renderer: str = Settings.renderer,
    camera: str | Path = PANORAMA,
    field: tuple[float, float] | None = None,
    normals: bool = False,
    flow: bool = False,
    imu: bool = False,
    imu_noise: float | None = None,
    **degradations: Any,
) -> Settings:
    _check_choice("size", size, SIZES)
    _check_choice("renderer", renderer, RENDERERS)
    scene, trajectory = _name_or_file("scene", scene, SCENES), _name_or_file("trajectory", trajectory, KINDS)
    if scene not in SCENES:
        check_scene_file(Path(scene))
    natural = SIZES[size].frames if trajectory in KINDS else frames_for(Path(trajectory))
    width = None if width is None else _whole("width", width, WIDTHS)
    lens = _lens(_name_or_file("camera", camera, (PANORAMA, *LENSES)), field, width, SIZES[size].lens_scale)
    width = _panorama_width(lens) if lens else width or SIZES[size].width
    if width % 2:
        raise CubeSplatError(f"width must be even, because the height is half of it: try {width + 1}")
    if renderer == "fast" and width > _WIDEST_FAST:
        raise CubeSplatError(
            f"the fast renderer takes panoramas up to {_WIDEST_FAST} wide, and this one is {width}: "
            "pass --renderer path-traced or a smaller --width"
        )
    plain = Settings(
        scene=scene,
        trajectory=trajectory,
        seed=_whole("seed", seed, SEEDS),
        frames=_whole("frames", natural if frames is None else frames, FRAMES),
        width=width,
        samples=_samples(width),
        classes=None if classes is None else _mapping(Path(classes), scene),
        renderer=renderer,
        lens=lens,
        normals=bool(normals),
        flow=bool(flow),
        imu=bool(imu) or imu_noise is not None,
        imu_noise=_amount("IMU noise", Settings.imu_noise if imu_noise is None else imu_noise, 100),
    )
    return with_degradations(plain, **degradations)


def with_degradations(
    settings: Settings,
    *,
    noise: float = 0,
    blur: float = 0,
    exposure_drift: float = 0,
    mount: bool = False,
    passers: float = 0,
) -> Settings:
    return replace(
        settings,
        noise=_amount("noise", noise, 50),
        blur=_amount("blur", blur, 1),
        exposure_drift=_amount("exposure drift", exposure_drift, 4),
        mount=bool(mount),
        passers=_amount("passers", passers, 5),
    )


def title(scene: str | Path, trajectory: str | Path, camera: str | Path) -> str:
    """A short name for a sequence, without the defaults. A scene file's suffix keeps it apart from a built-in one."""
    others = [choice for choice in (trajectory, camera) if choice not in ("roam", PANORAMA)]
    return "-".join([Path(scene).name.replace(".", "-"), *(Path(choice).stem for choice in others)])


def _lens(camera: str, field: tuple[float, float] | None, width: int | None, scale: float) -> Scaramuzza | None:
    if camera == PANORAMA:
        if field is not None:
            raise CubeSplatError("a panorama sees everything: drop --field, or choose a lens with --camera")
        return None
    lens = LENSES.get(camera) or read_calibration(Path(camera))
    inner, outer = (_amount("field", angle, 180) for angle in field or lens.field)
    if outer < inner + 10:
        raise CubeSplatError(f"the field's second angle must be at least 10° more than its first, {inner:g}°")
    lens = replace(lens, field=(inner, outer)).resized(width or _whole("width", round(lens.width * scale), WIDTHS))
    _whole("the frames' height", lens.height, (WIDTHS[0] // 2, WIDTHS[1]))
    if lens.resized(_PROBE).mask().mean() < 0.01:
        raise CubeSplatError(f"the lens sees next to nothing from {inner:g}° to {outer:g}°: choose another --field")
    return lens


def _panorama_width(lens: Scaramuzza) -> int:
    """The width at which pixels on the horizon are as fine as the lens's are on average."""
    probe = lens.resized(_PROBE)
    steradians = np.linalg.norm(np.cross(*np.gradient(probe.rays(), axis=(0, 1))), axis=-1)[probe.mask()].mean()
    width = 2 * np.pi / np.sqrt(steradians) * lens.width / _PROBE
    return int(np.clip(16 * np.ceil(width / 16), *WIDTHS))


def _mapping(path: Path, scene: str) -> str:
    if scene in SCENES:
        raise CubeSplatError(f"{scene} has its own classes: --classes is for a scene file")
    read_mapping(path)
    return str(path.resolve())


def _samples(width: int) -> int:
    """More of a small image's pixels lie on an edge, so each needs more samples."""
    return 8 if width <= 640 else 6 if width <= 1280 else 4


def _name_or_file(name: str, value: str | Path, choices: Collection[str]) -> str:
    if isinstance(value, str) and value in choices:
        return value
    if not Path(value).is_file():
        raise CubeSplatError(f"there is no {name} '{value}': choose from {', '.join(choices)}, or give a file")
    return str(Path(value).absolute())


def _check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise CubeSplatError(f"there is no {name} '{value}': choose from {', '.join(choices)}")


def _whole(name: str, value: int, limits: tuple[int, int]) -> int:
    if not isinstance(value, Integral) or not limits[0] <= value <= limits[1]:
        raise CubeSplatError(f"{name} must be a whole number from {limits[0]} to {limits[1]}, not {value!r}")
    return int(value)


def _amount(name: str, value: float, most: float) -> float:
    if not isinstance(value, Real) or not 0 <= value <= most:
        raise CubeSplatError(f"{name} must be a number from 0 to {most}, not {value!r}")
    return float(value)
