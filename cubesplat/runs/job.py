"""A method with its settings on a sequence, and the fingerprint of that work."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cubesplat.errors import CubeSplatError
from cubesplat.files import remembered_sha256
from cubesplat.runs.code_hash import code_hash
from cubesplat.runs.method import Method
from cubesplat.runs.record import Work
from cubesplat.sequences.sequence import Sequence
from cubesplat.settings import Settings


@dataclass(frozen=True)
class Job:
    sequence: Sequence
    method: Method
    settings: Mapping[str, Any]
    hold_out: int = 0
    device: str = "cpu"

    def config(self) -> Settings:
        """Every setting, resolved."""
        config = self.method.defaults.updated(self.settings)
        return config.updated({"face_size": config.face_size_on(self.sequence.camera)})

    def work(self) -> Work:
        if self.hold_out < 0 or self.hold_out == 1:
            raise CubeSplatError(f"cannot hold out one frame in {self.hold_out}: use 2 or more, or 0 for none")
        return work_of(self.method, self.config(), self.hold_out, self.sequence.content_hash, self.device)


def work_of(method: Method, config: Settings, hold_out: int, sequence_hash: str, device: str) -> Work:
    """A setting that names a file counts by the file's content, wherever it is stored."""
    files = {key: _fingerprint(key, value) for key, value in config if isinstance(value, Path)}
    return Work(
        method=method.name,
        config=config.model_dump(mode="json") | files,
        hold_out=hold_out,
        sequence_hash=sequence_hash,
        code_hash=code_hash(method),
        device=device,
    )


def _fingerprint(key: str, path: Path) -> str:
    if not path.is_file():
        raise CubeSplatError(f"there is no file {path}: mend the setting {key}")
    return f"sha256:{remembered_sha256(path)}"
