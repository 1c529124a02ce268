"""Remembering what a pass over large files found, so that opening them again is quick."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from cubesplat.files import sha256, write_json

WORTH_KEEPING = 64 * 2**20  # bytes; less is scanned again in a moment


def file_digests(paths: list[Path]) -> list[str]:
    return remembered(paths, lambda: [sha256(path) for path in paths])


def remembered(paths: list[Path], scan: Callable[[], Any]) -> Any:
    """The JSON value of `scan`, which runs again only if one of the files, or its own module, has been touched."""
    stats = [path.stat() for path in paths]
    if sum(stat.st_size for stat in stats) < WORTH_KEEPING:
        return scan()
    states = [(path.resolve(), s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in zip(paths, stats, strict=True)]
    key = hashlib.sha256(ascii([sha256(Path(scan.__code__.co_filename)), states]).encode()).hexdigest()
    note = user_cache_path("cubesplat") / "scans" / f"{key}.json"
    with suppress(OSError, ValueError):
        return json.loads(note.read_bytes())
    found = scan()
    with suppress(OSError):  # a home that cannot be written to only costs time
        write_json(note, found)
    return found
