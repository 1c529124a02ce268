"""A sequence in the forms that other programs read."""

from pathlib import Path
from typing import Any

from cubesplat.errors import CubeSplatError
from cubesplat.exports.output import Writer, write_export
from cubesplat.progress import OnFrame
from synpano.exporting.archive import write_archive
from synpano.exporting.panoramas import write_omniblender, write_released_synpano
from synpano.exporting.pinhole import write_tum

FORMATS: dict[str, Writer] = {
    "synpano": write_released_synpano,
    "omniblender": write_omniblender,
    "tum": write_tum,
    "archive": write_archive,
}


def export(
    sequence: str | Path,
    out: str | Path,
    format: str,
    *,
    overwrite: bool = False,
    on_frame: OnFrame = lambda done, total: None,
    **options: Any,
) -> Path:
    """Write the folder `sequence` into the folder `out` in one of FORMATS, and return `out`."""
    sequence, out = Path(sequence), Path(out)
    if not sequence.is_dir():
        raise CubeSplatError(f"{sequence} is not a folder: give the folder of a sequence")
    if out.resolve() == sequence.resolve():
        raise CubeSplatError(f"{out} is the sequence itself: choose another --out")
    return write_export(FORMATS, format, sequence, out, overwrite, on_frame, options)
