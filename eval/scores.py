"""A run's stored scores. The report reads nothing else of the evaluator's, so this imports nothing heavy."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from cubesplat.errors import CubeSplatError
from cubesplat.files import sha256
from cubesplat.runs.record import METRICS, Status

HOLD_OUT = 5
LPIPS = "lpips.json"
# The faces that the method maps, the one that all methods map, and the four round the horizon.
ViewSet = Literal["own", "front", "ring"]


class TrajectoryError(BaseModel):
    """Lengths are in the reference's unit. A figure that the paths cannot decide is None, and `alignment` says why."""

    ate_rmse: float | None = None
    rpe_rmse: float | None = None  # translation, from one matched pose to the next
    rotation_rmse_degrees: float | None = None
    constant_rotation_degrees: float | None = None  # set when one turn of the camera's axes explains that error
    alignment: str
    scale: float | None = None
    matched_poses: int
    estimate_poses: int
    reference_poses: int
    repeated_timestamps: int


class Quality(BaseModel):
    psnr: float
    ssim: float | None  # None where a mask leaves no whole window
    psnr_after_gain: float  # with one least-squares gain a frame


class ImageScores(BaseModel):
    """Means over frames. A set of views that is wholly masked is None."""

    own: Quality | None
    front: Quality | None
    ring: Quality | None
    ws_psnr: float | None  # the whole sphere, weighted by solid angle
    frames: list[int]
    face_size: int
    against: Literal["input frames", "clean frames"]
    digest: str  # of the drawn and the real pixels


class GeometryScores(BaseModel):
    """Lengths are in metres, after the trajectory's alignment."""

    range_error: float | None  # the median, where both the map and the scene have a surface
    relative_range_error: float | None
    range_coverage: float  # the share of the scene's pixels where the map has a surface
    accuracy: float | None = None
    completeness: float | None = None
    f_score_5cm: float | None = None
    f_score_25cm: float | None = None


class Metrics(BaseModel):
    """`metrics.json`. What cannot be measured is None, with the cause in `notes`."""

    format_version: int = 1
    status: Status
    reason: str | None
    coverage: float
    fps: float
    ate_rmse: float | None = None
    keyframe_ate_rmse: float | None = None
    psnr: float | None = None
    ssim: float | None = None
    trajectory: TrajectoryError | None = None
    images: ImageScores | None = None
    geometry: GeometryScores | None = None
    notes: list[str] = []
    fingerprint: str = ""
    map_hash: str | None = None  # apart from the fingerprint, so that the scores outlive a map that is not kept


class Lpips(BaseModel):
    """`lpips.json`: VGG16's distances between the pixels that `digest` names, or why there are none."""

    digest: str
    code_hash: str
    distances: dict[ViewSet, float] = {}
    missing: str | None = None


@cache
def code_hash(*patterns: str) -> str:
    """Of the project's files that match."""
    root = Path(__file__).parents[1]
    return digest(*(sha256(path) for pattern in patterns for path in sorted(root.glob(pattern))))


def digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def read_metrics(run: Path) -> Metrics:
    try:
        return Metrics.model_validate_json((run / METRICS).read_bytes())
    except (FileNotFoundError, ValueError):
        raise CubeSplatError(f"{run / METRICS} is missing or damaged: run its experiment again") from None


def read_lpips(run: Path, metrics: Metrics) -> Lpips | None:
    """None unless it was computed from the very pixels that `metrics` scored."""
    try:
        lpips = Lpips.model_validate_json((run / LPIPS).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return lpips if metrics.images and lpips.digest == metrics.images.digest else None
