"""The state of an unfinished run, from which the same command goes on.

A checkpoint is a pickle, and unpickling runs code. So each is signed with a key that never leaves its user's home,
and a file with any other signature is never unpickled. The signature also covers the work, with the hash of its code,
and the libraries' versions, so the classes in a pickle are always those that wrote it.
"""

import hashlib
import hmac
import pickle
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from platformdirs import user_state_path

from cubesplat.errors import CubeSplatError
from cubesplat.files import atomic
from cubesplat.runs import provenance
from cubesplat.runs.record import CHECKPOINT, Work

LEAST_SECONDS = 10.0  # between checkpoints
SHARE = 0.02  # of a run's time, at most, goes to writing them
_DIGEST = 32  # bytes. The file is the work's digest, the pickle, and the signature of both


class Checkpoint:
    def __init__(self, folder: Path, work: Work) -> None:
        self._path = folder / CHECKPOINT
        self._work = hashlib.sha256(work.model_dump_json().encode()).digest()
        self._due = time.monotonic() + LEAST_SECONDS

    def exists(self) -> bool:
        return self._path.exists()

    def is_of_other_work(self) -> bool:
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            return file.read(_DIGEST) != self._work
        return False

    def load(self) -> Any:
        """None unless this user saved it, whole, for this work and with these libraries."""
        try:
            content, key = memoryview(self._path.read_bytes()), _key()
        except (OSError, CubeSplatError):
            return None
        signed, signature = content[:-_DIGEST], content[-_DIGEST:]
        if signed[:_DIGEST] != self._work or not hmac.compare_digest(hmac.digest(key, signed, "sha256"), signature):
            return None
        return pickle.loads(signed[_DIGEST:])

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, state: Any) -> bool:
        """False where it cannot be written. The run goes on, since its results take far less room."""
        start = time.monotonic()
        try:
            with atomic(self._path) as draft, draft.open("wb") as file:
                signed = _Signer(file, _key())
                signed.write(self._work)
                pickle.dump(state, signed, protocol=5)
                file.write(signed.signature.digest())
        except (OSError, CubeSplatError):
            return False
        finally:
            self._due = time.monotonic() + max(LEAST_SECONDS, (time.monotonic() - start) / SHARE)
        return True

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)


class _Signer:
    """Signs what passes through, so that the map is never held twice."""

    def __init__(self, file: IO[bytes], key: bytes) -> None:
        self._file, self.signature = file, hmac.new(key, digestmod="sha256")

    def write(self, data: Any) -> None:
        raw = pickle.PickleBuffer(data).raw()  # an array in column order has no plain byte view
        self.signature.update(raw)
        self._file.write(raw)


def _key_file() -> Path:
    return user_state_path("cubesplat") / "checkpoint.key"


def _key() -> bytes:
    if not _key_file().exists():
        with atomic(_key_file()) as draft:
            draft.touch(mode=0o600)
            draft.write_bytes(secrets.token_bytes(_DIGEST))
    return hmac.digest(_key_file().read_bytes(), repr(provenance.versions()).encode(), "sha256")
