"""Every figure that a table can show: its key in CSV files, its title, and where it comes from."""

from typing import Literal, NamedTuple

from cubesplat.runs.record import Record
from eval.scores import Lpips, Metrics, ViewSet


class Column(NamedTuple):
    title: str
    places: int
    best: Literal["low", "high"] | None = None
    timed: bool = False  # it depends on the hardware

    def format(self, value: float) -> str:
        """With two digits at least, so that a small error never reads as zero."""
        places = self.places
        while 0 < abs(value) < 10 ** (1 - places) * 0.995 and places < self.places + 2:
            places += 1
        return f"{value:.{places}f}"


TIMED_STAGES = ("tracking", "mapping", "depth")
_PREFIXES: dict[ViewSet, str] = {"own": "", "front": "front_", "ring": "ring_"}
_IMAGE = {
    "psnr_db": Column("PSNR (dB)", 2, "high"),
    "ssim": Column("SSIM", 4, "high"),
    "lpips": Column("LPIPS", 4, "low"),
}

COLUMNS = {
    "ate_m": Column("ATE (m)", 4, "low"),
    "keyframe_ate_m": Column("Keyframe ATE (m)", 4, "low"),
    "rpe_m": Column("RPE (m)", 4, "low"),
    "rotation_error_deg": Column("Rotation error (°)", 3, "low"),
    "coverage": Column("Coverage", 3),
    **{
        prefix + key: column._replace(title=prefix.replace("_", " ").title() + column.title)
        for prefix in _PREFIXES.values()
        for key, column in _IMAGE.items()
    },
    "ws_psnr_db": Column("WS-PSNR (dB)", 2, "high"),
    "psnr_after_gain_db": Column("PSNR after gain (dB)", 2, "high"),
    "range_error_m": Column("Range error (m)", 3, "low"),
    "range_coverage": Column("Range coverage", 3, "high"),
    "accuracy_m": Column("Accuracy (m)", 3, "low"),
    "completeness_m": Column("Completeness (m)", 3, "low"),
    "f_score_5cm": Column("F-score (5 cm)", 3, "high"),
    "f_score_25cm": Column("F-score (25 cm)", 3, "high"),
    "fps": Column("FPS", 2, "high", timed=True),
    "seconds_per_frame": Column("Total (s/frame)", 3, "low", timed=True),
    "tracking_seconds_per_frame": Column("Tracking (s/frame)", 3, "low", timed=True),
    "mapping_seconds_per_frame": Column("Mapping (s/frame)", 3, "low", timed=True),
    "depth_seconds_per_frame": Column("Depth (s/frame)", 3, timed=True),
    "ms_per_iteration": Column("Iteration (ms)", 2, "low", timed=True),
    "iterations_per_frame": Column("Iterations", 1),
    "renders_per_frame": Column("Renders", 1),
    "keyframes": Column("Keyframes", 0),
    "gaussians": Column("Gaussians", 0),
    "peak_memory_mb": Column("Memory (MB)", 0, timed=True),
}


def measure(record: Record, metrics: Metrics, lpips: Lpips | None) -> dict[str, float]:
    """A run's figures by column. Those that it lacks are absent."""
    figures = {"ate_m": metrics.ate_rmse, "keyframe_ate_m": metrics.keyframe_ate_rmse, "coverage": metrics.coverage}
    if path := metrics.trajectory:
        figures |= {"rpe_m": path.rpe_rmse, "rotation_error_deg": path.rotation_rmse_degrees}
    if images := metrics.images:
        figures["ws_psnr_db"] = images.ws_psnr
        figures["psnr_after_gain_db"] = images.own.psnr_after_gain if images.own else None
        for name, prefix in _PREFIXES.items():
            if quality := getattr(images, name):
                figures |= {f"{prefix}psnr_db": quality.psnr, f"{prefix}ssim": quality.ssim}
            figures[f"{prefix}lpips"] = lpips.distances.get(name) if lpips else None
    if shape := metrics.geometry:
        figures |= {"range_error_m": shape.range_error, "range_coverage": shape.range_coverage}
        figures |= {"accuracy_m": shape.accuracy, "completeness_m": shape.completeness}
        figures |= {"f_score_5cm": shape.f_score_5cm, "f_score_25cm": shape.f_score_25cm}
    return {key: value for key, value in (figures | _cost(record)).items() if value is not None}


def _cost(record: Record) -> dict[str, float | None]:
    def ratio(amount: float | None, count: float | None) -> float | None:
        return amount / count if amount is not None and count else None

    stages, counts = record.stage_seconds, record.counts
    return {
        "fps": record.fps,
        "seconds_per_frame": ratio(1, record.fps),
        **{f"{stage}_seconds_per_frame": ratio(stages.get(stage), record.frames) for stage in TIMED_STAGES},
        "ms_per_iteration": ratio(stages.get("tracking"), counts.get("tracking_iterations", 0) / 1000),
        "iterations_per_frame": ratio(counts.get("tracking_iterations"), counts.get("tracker_calls")),
        "renders_per_frame": ratio(counts.get("tracking_renders"), counts.get("tracker_calls")),
        "keyframes": len(record.keyframes) or None,
        "gaussians": record.gaussians or None,
        "peak_memory_mb": record.peak_memory_bytes / 1e6,
    }
