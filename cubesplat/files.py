"""Safe output: files appear whole or not at all, and a folder has one writer."""

import errno
import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cubesplat.errors import CubeSplatError

LOCK_NAME = ".lock"
_DRAFT = re.compile(r"^\.+(.+?)(?:\.\d+)+(\.\w+)$")  # the names that `atomic` gives, also to a draft of a draft


@contextmanager
def naming_a_full_disk(folder: Path) -> Iterator[None]:
    """The system's own error does not say which disk."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise CubeSplatError(f"the disk that holds {folder} is full ({error.strerror}): free some space") from None


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden path with the same suffix, and move it onto `path` if the block succeeds."""
    draft = path.with_name(f".{path.stem}.{os.getpid()}{path.suffix}")
    with naming_a_full_disk(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def find_drafts(folder: Path, names: Iterable[str]) -> list[Path]:
    """What a killed writer left of the files with these names. Only the folder's sole writer may remove them."""
    files = {folder / name for name in names}
    hidden = [path for parent in {file.parent for file in files} for path in parent.glob(".*")]
    return [path for path in hidden if path.with_name(_DRAFT.sub(r"\1\2", path.name)) in files]


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        # A file's name may hold bytes that are not UTF-8. Their escapes are also JSON's.
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def check_format_version(path: Path, found: object, newest: int) -> None:
    """Every earlier version stays readable."""
    if not isinstance(found, int):
        raise CubeSplatError(f"{path} has no whole number as its format_version: restore the file, or make it again")
    if found > newest:
        raise CubeSplatError(
            f"{path} has format version {found}, and this release reads up to {newest}: upgrade cubesplat"
        )


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def remembered_sha256(path: Path) -> str:
    """Reads a file once in a process, unless it changes."""
    status = path.stat()
    return _sha256_as_of(path.resolve(), status.st_size, status.st_ctime_ns)


@cache
def _sha256_as_of(path: Path, _size: int, _changed: int) -> str:
    return sha256(path)


def source_hash(*packages: Path) -> str:
    """Of the Python files in these folders."""
    sources = [path for package in packages for path in sorted(package.rglob("*.py"))]
    return hashlib.sha256("".join(map(sha256, sources)).encode()).hexdigest()


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Create `folder` and keep other writers out. The lock dies with the process."""
    lock = FileLock(folder / LOCK_NAME)
    try:
        with naming_a_full_disk(folder):
            folder.mkdir(parents=True, exist_ok=True)
            lock.acquire(blocking=False)
    except Timeout:
        raise CubeSplatError(f"another process is writing to {folder}: wait for it, or choose another --out") from None
    try:
        yield
    finally:
        lock.release()
