"""An export's folder. A hidden list says which files are the export's, so that no others are ever removed."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cubesplat.errors import CubeSplatError
from cubesplat.files import LOCK_NAME, sole_writer, write_text

_LIST, _DRAFT = ".exported", ".exporting"


@contextmanager
def replacing(out: Path, overwrite: bool) -> Iterator[Path]:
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
        (out / name).parent.mkdir(exist_ok=True)
        (draft / name).replace(out / name)


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
