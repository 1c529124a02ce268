"""The sequences that an experiment runs on, from its file and from the command line."""

import glob
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from natsort import natsorted

from blender_scenes import SCENES
from cubesplat.errors import CubeSplatError
from cubesplat.sequences.folders import find_file
from eval import renders
from eval.experiment import Experiment, Source
from eval.renders import DATA, Render, experiment_render, is_file_option

SELECTION = {"start": 0, "stop": None, "stride": 1}  # with their defaults
_LENS = ("calibration", "mask", "field")


@dataclass(frozen=True)
class Wanted:
    """What the command line says of sequences."""

    scenes: list[str] = field(default_factory=list)
    data: list[Path] = field(default_factory=list)
    size: str = "standard"
    root: Path | None = None  # of an experiment's paths


@dataclass(frozen=True)
class Dataset:
    """A sequence before it is opened. It may be still to render."""

    path: Path
    options: dict[str, Any]  # of `open_sequence`
    grid: dict[str, Any]
    source: Source
    render: Render | None = None

    def name(self, natural: str) -> str:
        """Its name in tables, given that of the whole sequence."""
        given = _fill(self.source.name, self.path) if self.source.name else None
        shown = {key: value for key, value in self.options.items() if key in SELECTION or key in self.grid}
        if given:
            shown = {key: value for key, value in self.grid.items() if key not in SELECTION or key in shown}
        return ",".join([given or natural, *(f"{key}={value}" for key, value in sorted(shown.items()))])


def gather(experiment: Experiment, wanted: Wanted, on_note: Callable[[str], None]) -> list[Dataset]:
    folders = [wanted.root or Path(), experiment.file.parent]
    found: list[Dataset] = []
    for source in _sources(experiment, wanted):
        for point in source.points():
            options = source.options | point
            _check_options(experiment, options, renders.OPTIONS if source.scene else _LENS)
            reading = {key: options[key] for key in SELECTION if options.get(key, SELECTION[key]) != SELECTION[key]}
            others = {key: value for key, value in options.items() if key not in SELECTION}
            for scene in _scenes(source.scene):
                chosen = {"size": wanted.size, **others, "scene": scene}
                render = experiment_render(
                    {
                        key: _find(value, folders) if is_file_option(key, value) else value
                        for key, value in chosen.items()
                    }
                )
                found.append(Dataset(render.folder, reading, point, source, render))
            for path in _paths(source, Path() if wanted.data else wanted.root, on_note):
                lens = {
                    key: _find(_fill(value, path.absolute()), folders) if isinstance(value, str) else value
                    for key, value in others.items()
                }
                found.append(Dataset(path, reading | lens, point, source))
    if not found:
        raise CubeSplatError(f"{experiment.name} finds no sequence: give the folder that holds them as --root")
    return found


def _sources(experiment: Experiment, wanted: Wanted) -> list[Source]:
    """The command line's sequences take the place of the file's scenes, and keep their options and grids."""
    scenes, data = wanted.scenes, wanted.data
    if not scenes and not data:
        if experiment.sequences:
            return experiment.sequences
        data = [path for path in sorted(DATA.glob("*/")) if find_file(path, "rgb.txt")]
        scenes = [] if data else ["classroom"]
    for path in data:
        if not path.exists():
            raise CubeSplatError(f"{path} does not exist: give a sequence's folder or file")
    plain = [Source(scene=["classroom"])]
    generated = [source for source in experiment.sequences if source.scene]
    readable = [source for source in generated if {*source.options, *source.grid} <= SELECTION.keys()]
    unnamed, patterns = {"name": None, "dataset": None, "indoor": None}, [glob.escape(str(path)) for path in data]
    return [
        *(source.model_copy(update=unnamed | {"scene": scenes}) for source in generated or plain),
        *(source.model_copy(update=unnamed | {"scene": [], "path": patterns}) for source in readable or plain),
    ]


def _check_options(experiment: Experiment, options: dict[str, Any], own: tuple[str, ...]) -> None:
    for key, value in options.items():
        if key not in (known := (*SELECTION, *own)):
            raise CubeSplatError(f"{experiment.file}: unknown sequence option '{key}': use one of {', '.join(known)}")
        if key in SELECTION and (type(value) is not int or value < int(key != "start")):
            raise CubeSplatError(f"{experiment.file}: {key} is {value!r}: make it a positive whole number")
        if key == "field" and not (isinstance(value, list) and len(value) == 2):
            raise CubeSplatError(f"{experiment.file}: field is {value!r}: give two angles, such as [40, 120]")
        if key in (*renders.BUILT_IN, "calibration", "mask", "size", "renderer") and not isinstance(value, str):
            raise CubeSplatError(f"{experiment.file}: {key} is {value!r}: give a name in quotes")


def _scenes(names: list[str]) -> Iterator[str]:
    for name in names:
        if name in ("all", "indoors", "outdoors"):
            yield from (key for key, scene in SCENES.items() if name != ("outdoors" if scene.indoor else "indoors"))
        else:
            yield name


def _paths(source: Source, root: Path | None, on_note: Callable[[str], None]) -> Iterator[Path]:
    root = root or Path()
    for pattern in source.path:
        # Path.glob takes no absolute pattern.
        matches = [pattern] if (root / pattern).exists() else glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207
        if not matches:
            on_note(f"Nothing matches '{pattern}' in {root.absolute()}.")
        yield from (root / match for match in natsorted(matches))


def _fill(text: str, path: Path) -> str:
    for mark, value in {"{path}": path, "{parent}": path.parent, "{stem}": path.stem}.items():
        text = text.replace(mark, str(value))
    return text


def _find(name: str, folders: list[Path]) -> str | Path:
    """The file of that name in the first folder that has one. Otherwise it may name something built in."""
    return next(((folder / name).absolute() for folder in folders if (folder / name).is_file()), name)
