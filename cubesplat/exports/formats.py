"""The formats that a run is exported in."""

from pathlib import Path
from typing import Any

from cubesplat.errors import CubeSplatError
from cubesplat.exports import renders
from cubesplat.exports.colmap import write_colmap
from cubesplat.exports.output import Writer, write_export
from cubesplat.exports.stored import read_run
from cubesplat.progress import OnFrame

FORMATS: dict[str, Writer] = {
    "flythrough": renders.write_flythrough,
    "panorama-video": renders.write_panorama_video,
    "pinholes": renders.write_pinhole_images,
    "panoramas": renders.write_panorama_images,
    "colmap": write_colmap,
}


def export_run(
    run: str | Path,
    out: str | Path,
    format: str,
    *,
    overwrite: bool = False,
    on_frame: OnFrame = lambda done, total: None,
    **options: Any,
) -> Path:
    """Write the run in the folder `run` into the folder `out` in one of FORMATS, and return `out`."""
    stored = read_run(Path(run))
    if not len(stored.map.gaussians):
        raise CubeSplatError(f"the run in {run} has no map: {stored.record.reason or 'use a method that makes one'}")
    if Path(out).resolve() == stored.folder.resolve():
        raise CubeSplatError(f"{out} is the run itself: choose another --out")
    return write_export(FORMATS, format, stored, Path(out), overwrite, on_frame, options)
