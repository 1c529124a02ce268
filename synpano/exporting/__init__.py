"""A sequence in the forms that other programs read."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from cubesplat.errors import CubeSplatError
from cubesplat.progress import OnFrame
from synpano.exporting.archive import write_archive
from synpano.exporting.output import replacing
from synpano.exporting.panoramas import write_omniblender, write_released_synpano
from synpano.exporting.pinhole import write_tum

# Each format's writer, and the options that it takes.
FORMATS: dict[str, tuple[Callable[..., None], tuple[str, ...]]] = {
    "synpano": (write_released_synpano, ()),
    "omniblender": (write_omniblender, ()),
    "tum": (write_tum, ("face", "face_size")),
    "archive": (write_archive, ("license",)),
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
    if format not in FORMATS:
        raise CubeSplatError(f"there is no format '{format}': choose from {', '.join(FORMATS)}")
    write, known = FORMATS[format]
    options = {name: value for name, value in options.items() if value is not None}
    if foreign := set(options) - set(known):
        raise CubeSplatError(f"the format {format} takes no --{min(foreign).replace('_', '-')}: drop it")
    if not sequence.is_dir():
        raise CubeSplatError(f"{sequence} is not a folder: give the folder of a sequence")
    if out.resolve() == sequence.resolve():
        raise CubeSplatError(f"{out} is the sequence itself: choose another --out")
    try:
        with replacing(out, overwrite) as draft:
            write(sequence, draft, on_frame, **options)
    except OSError as error:
        raise CubeSplatError(f"cannot export to {out} ({error}): mend that or choose another --out") from error
    return out
