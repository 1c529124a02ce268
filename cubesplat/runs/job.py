"""A method with its settings on a sequence, and the fingerprint of that work."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cubesplat.cameras.camera import Camera
from cubesplat.errors import CubeSplatError
from cubesplat.files import remembered_sha256
from cubesplat.runs.code_hash import code_hash
from cubesplat.runs.method import Method
from cubesplat.runs.record import Work, check_hold_out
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
        return resolve(self.method.defaults.updated(self.settings), self.sequence.camera)

    def work(self) -> Work:
        check_hold_out(self.hold_out)
        return work_of(self.method, self.config(), self.hold_out, self.sequence.content_hash, self.device)


def resolve(config: Settings, camera: Camera) -> Settings:
    return config.updated({"face_size": config.face_size_on(camera)})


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
