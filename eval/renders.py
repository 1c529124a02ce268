"""Generated sequences: where each goes, and whether it is there yet."""

from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import synpano
from cubesplat.progress import OnFrame
from cubesplat.sequences.folders import RECORD, UNFINISHED
from synpano.options import LENSES, PANORAMA, resolve, title, with_degradations
from synpano.record import read_record
from synpano.settings import DEGRADATIONS

DATA = Path("data")
BUILT_IN: dict[str, Collection[str]] = {
    "scene": synpano.SCENES,
    "trajectory": synpano.TRAJECTORIES,
    "camera": (PANORAMA, *LENSES),
    "classes": (),
}
"""The options that take a file, and the names that they take in its place."""

_DEFAULTS: dict[str, Any] = (resolve.__kwdefaults__ or {}) | (with_degradations.__kwdefaults__ or {})
OPTIONS = tuple(_DEFAULTS)
_EXTRAS = {"normals": "normals", "flow": "flow", "imu": "imu", "imu_noise": "imu"}  # each with what turns it on


def is_file_option(key: str, value: Any) -> bool:
    return key in BUILT_IN and isinstance(value, str | Path) and value not in BUILT_IN[key]


@dataclass(frozen=True)
class Render:
    options: dict[str, Any]  # of `synpano.render`, the scene included
    folder: Path
    for_benchmark: bool = False
    clean: "Render | None" = None  # the same panoramas without degradations

    def make(self, on_frame: OnFrame, on_note: Callable[[str], None]) -> None:
        if self.clean and self.clean.is_finished():  # degrading its frames is far quicker than Blender
            degradations = {key: value for key, value in self.options.items() if key in DEGRADATIONS}
            synpano.degraded_copy(self.clean.folder, self.folder, on_frame=on_frame, **degradations)
        else:
            synpano.render(out=self.folder, on_frame=on_frame, on_note=on_note, **self.options)

    def preview(self, on_note: Callable[[str], None]) -> Path:
        picture = self.folder if self.folder.suffix.lower() == ".png" else f"{self.folder}-preview.png"
        return synpano.preview(out=picture, on_note=on_note, **self.options)

    def is_finished(self) -> bool:
        """Judged by its record alone, which is quick and needs no Blender. More ground truth does no harm."""
        wanted, record = asdict(resolve(**self.options)), read_record(self.folder / RECORD)
        if not record or (self.folder / UNFINISHED).exists():
            return False
        compared = wanted.keys() - {"samples", "lens", *(key for key in wanted if is_file_option(key, wanted[key]))}
        compared -= {key for key, switch in _EXTRAS.items() if not wanted[switch]}
        return all(record["settings"].get(key, _DEFAULTS.get(key)) == wanted[key] for key in compared)

    def absolute(self) -> Self:
        """The same from any working folder."""
        files = {key: Path(value).absolute() for key, value in self.options.items() if is_file_option(key, value)}
        clean = self.clean and self.clean.absolute()
        return replace(self, options=self.options | files, folder=self.folder.absolute(), clean=clean)


def _name(options: dict[str, Any], keys: tuple[str, ...]) -> str:
    """The scene and its size, then each of `keys` and the renderer where they are not at their defaults."""
    options = _DEFAULTS | options
    parts = [title(options["scene"], options["trajectory"], options["camera"]), options["size"]]
    for key in keys:
        if (value := options[key]) != _DEFAULTS[key]:
            numbers = value if isinstance(value, list | tuple) else [value]
            parts.append(key if value is True else key + "to".join(f"{number:.10g}" for number in numbers))
    if options["renderer"] != _DEFAULTS["renderer"]:
        parts.append(options["renderer"])
    return "-".join(parts)


def command_renders(scene: str, out: Path | None, options: dict[str, Any]) -> list[Render]:
    """What `synpano render` makes of its arguments."""
    renders = []
    for name in synpano.SCENES if scene == "all" else [scene]:
        chosen = options | {"scene": name}
        default = _name(chosen, ("frames", "width", "seed", *DEGRADATIONS))
        renders.append(Render(chosen, out if out and scene != "all" else (out or DATA) / default))
    return renders


def experiment_render(options: dict[str, Any]) -> Render:
    """Only a plain scene goes straight into `DATA`, all of which `bench` takes when it is given no sequences."""
    settings = resolve(**options)
    name = _name(options, tuple(key for key in OPTIONS if key not in (*BUILT_IN, "size", "renderer")))
    plain = name == f"{options['scene']}-{options['size']}"
    undegraded = {key: value for key, value in options.items() if key not in DEGRADATIONS}
    clean = experiment_render(undegraded) if settings.degraded and not settings.lens else None
    return Render(options, DATA / name if plain else DATA / "experiments" / name, for_benchmark=True, clean=clean)
