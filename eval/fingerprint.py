"""Whether a run's stored scores still hold. This loads no kernels, so that a rerun can ask at once."""

from functools import lru_cache
from pathlib import Path

from cubesplat.errors import CubeSplatError
from cubesplat.files import sha256
from cubesplat.runs.record import MAP, RECORD, TRAJECTORY
from cubesplat.sequences.sequence import Sequence
from cubesplat.sequences.truth import open_truth
from eval.scores import code_hash, digest, read_metrics

_SOURCES = (
    "eval/aligned.py",
    "eval/geometry_error.py",
    "eval/image_quality.py",
    "eval/protocol.py",
    "eval/scores.py",
    "eval/trajectory_error.py",
    "eval/views.py",
    "cubesplat/cameras/*.py",
    "cubesplat/geometry.py",
    "cubesplat/kernels/*.py",
    "cubesplat/sequences/*.py",
    "cubesplat/splatting/**/*.py",
)
_EVALUATOR_HASH = code_hash(*_SOURCES)  # now, so that it names the code that was loaded


def fingerprint(run: Path, sequence: Sequence) -> str:
    """Of everything but the map that decides a run's scores."""
    files = (sha256(run / name) for name in (RECORD, TRAJECTORY) if (run / name).exists())
    return digest(*files, sequence.content_hash, _truth_hash(sequence), _EVALUATOR_HASH)


def map_hash(run: Path) -> str | None:
    return sha256(run / MAP) if (run / MAP).exists() else None


@lru_cache(maxsize=256)
def _truth_hash(sequence: Sequence) -> str:
    """Once for each opened sequence, like the hash of its frames: many runs share it."""
    return open_truth(sequence).content_hash


def is_scored(run: Path, sequence: Sequence) -> bool:
    """Whether `metrics.json` is there, and the run, the ground truth and the evaluator are as they were then."""
    try:
        metrics = read_metrics(run)
        return metrics.fingerprint == fingerprint(run, sequence) and map_hash(run) in (None, metrics.map_hash)
    except CubeSplatError:
        return False
