"""A sequence packed for publishing: one archive, its hash and a data card."""

import gzip
import tarfile
from pathlib import Path

from cubesplat.errors import CubeSplatError
from cubesplat.files import sha256, write_text
from cubesplat.progress import OnFrame
from cubesplat.sequences.folders import RECORD
from synpano.checks import check
from synpano.exporting.data_card import data_card
from synpano.layout import data_files
from synpano.sequence import load

_CARD = "README.md"


def write_archive(sequence: Path, out: Path, on_frame: OnFrame, license: str | None = None) -> None:
    """The same sequence always gives the same bytes: no time, owner or mode is taken from the files."""
    report = check(sequence, on_frame)
    if report.problems:
        raise CubeSplatError(f"{sequence} is not fit to publish ({report.problems[0]}): render it again")
    generated, name = load(sequence), sequence.resolve().name
    write_text(out / _CARD, data_card(generated, name, report, license))
    members = {_CARD: out / _CARD} | {file: sequence / file for file in (RECORD, *data_files(generated.record))}
    archive = out / f"{name}.tar.gz"
    with gzip.GzipFile(archive, "wb", compresslevel=1, mtime=0) as packed, tarfile.open(None, "w|", packed) as tar:
        for file, path in sorted(members.items()):
            entry = tarfile.TarInfo(f"{name}/{file}")
            entry.size = path.stat().st_size
            with path.open("rb") as content:
                tar.addfile(entry, content)
    write_text(out / f"{archive.name}.sha256", f"{sha256(archive)}  {archive.name}\n")
