"""An export's folder. A hidden list says which files are the export's, so that no others are ever removed."""

import inspect
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cubesplat.errors import CubeSplatError
from cubesplat.files import LOCK_NAME, sole_writer, write_text
from cubesplat.progress import OnFrame

_LIST, _DRAFT = ".exported", ".exporting"

Writer = Callable[..., None]  # takes a source, an empty folder and an OnFrame; any further parameters are its options


def write_export(
    formats: Mapping[str, Writer],
    format: str,
    source: Any,
    out: Path,
    overwrite: bool,
    on_frame: OnFrame,
    options: Mapping[str, Any],
) -> Path:
    """Have the format's writer fill `out`. An option that is None keeps the writer's default."""
    if format not in formats:
        raise CubeSplatError(f"there is no format '{format}': choose from {', '.join(formats)}")
    options = {name: value for name, value in options.items() if value is not None}
    if foreign := set(options) - set(list(inspect.signature(formats[format]).parameters)[3:]):
        raise CubeSplatError(f"the format {format} takes no --{min(foreign).replace('_', '-')}: drop it")
    try:
        with _replacing(out, overwrite) as draft:
            formats[format](source, draft, on_frame, **options)
    except OSError as error:
        raise CubeSplatError(f"cannot export to {out} ({error}): mend that or choose another --out") from error
    return out


@contextmanager
def _replacing(out: Path, overwrite: bool) -> Iterator[Path]:
    """Yield an empty folder. If the block succeeds, its files take the place of the last export's."""
    with sole_writer(out):
        if not overwrite and (found := {path.name for path in out.iterdir()} - {LOCK_NAME, _LIST, _DRAFT}):
            raise CubeSplatError(f"{out} already holds {min(found)}: choose another --out, or pass --overwrite")
        draft = out / _DRAFT
        shutil.rmtree(draft, ignore_errors=True)  # that of a killed export
        draft.mkdir()
        try:
            yield draft
            _move_in(draft, out)
        finally:
            shutil.rmtree(draft)


def _move_in(draft: Path, out: Path) -> None:
    listed = (out / _LIST).read_text(encoding="utf-8").splitlines() if (out / _LIST).exists() else []
    new, present = _files(draft), _files(out)
    if taken := (new & present) - set(listed):
        raise CubeSplatError(f"{out / min(taken)} is in the way and is not from an export: choose another --out")
    for name in present & set(listed):
        (out / name).unlink()
    write_text(out / _LIST, "".join(f"{name}\n" for name in sorted(new)))
    for name in sorted(new, key=lambda name: "/" not in name):  # the images before the files that list them
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(out / name)


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
