"""The sequences that a benchmark runs on."""

from collections.abc import Callable
from pathlib import Path

import synpano
from cubesplat.errors import CubeSplatError
from cubesplat.progress import OnFrame
from cubesplat.sequences.sequence import Sequence, find_file, open_sequence

DATA = Path("data")

Progress = Callable[[str], OnFrame]  # starts a task with a title


def scene_folder(scene: str, size: str, **changes: int | None) -> Path:
    """Where a generated sequence goes by default. `changes` keep it apart from the one that the benchmark renders."""
    return DATA / "-".join([scene, size, *(f"{name}{value}" for name, value in changes.items() if value)])


def gather(
    scenes: list[str], folders: list[Path], size: str, progress: Progress, on_note: Callable[[str], None]
) -> dict[str, Sequence]:
    """The `folders` and the `scenes`, rendered if need be, by name. With neither, whatever `DATA` holds."""
    if not scenes and not folders:
        folders = [path for path in sorted(DATA.glob("*/")) if find_file(path, "rgb.txt")]
        scenes = [] if folders else ["classroom"]
    sequences = [open_sequence(folder) for folder in folders]
    for scene in scenes:
        folder = scene_folder(scene, size)
        try:
            synpano.render(scene, folder, size=size, on_frame=progress(f"rendering {scene}"), on_note=on_note)
        except CubeSplatError as error:  # the options that it names are that command's, not the benchmark's
            raise CubeSplatError(f"'cubesplat synpano render --scene {scene} --size {size}' fails: {error}") from error
        sequences.append(open_sequence(folder))
    named: dict[str, Sequence] = {}
    for sequence in sequences:
        folder = sequence.folder.resolve()
        other = named.setdefault(folder.name, sequence).folder
        if other.resolve() != folder:
            raise CubeSplatError(f"{other} and {sequence.folder} would share one name in the table: rename one")
    return named
