"""`cubesplat eval`: the scores of one run or one trajectory file, as a few lines of text or as JSON."""

import json
from pathlib import Path

from cubesplat.errors import CubeSplatError
from cubesplat.runs.record import read_record
from cubesplat.sequences.sequence import open_sequence
from cubesplat.sequences.trajectory import read_trajectory
from eval.columns import COLUMNS, measure
from eval.scores import TrajectoryError, read_lpips
from eval.trajectory_error import compare

Line = tuple[str, object, str]  # a name, a value or None, and the value's format

_OF_A_RUN = ["keyframe_ate_m", "coverage", "psnr_db", "ssim", "lpips", "psnr_after_gain_db", "front_psnr_db"]
_OF_A_RUN += ["ring_psnr_db", "ws_psnr_db", "range_error_m", "accuracy_m", "completeness_m", "f_score_5cm", "fps"]


def describe(estimate: Path, reference: Path, lpips: bool = False, as_json: bool = False) -> str:
    """Score a run folder against its sequence, or one trajectory file against another."""
    if estimate.is_dir():
        return _describe_run(estimate, reference, lpips, as_json)
    if reference.is_dir() or lpips:
        raise CubeSplatError(f"{estimate} is not a run folder: give a run and its sequence, or two trajectory files")
    error = compare(read_trajectory(estimate), read_trajectory(reference)).error
    return error.model_dump_json(indent=1) if as_json else _text(_trajectory_lines(error))


def _describe_run(run: Path, source: Path, with_lpips: bool, as_json: bool) -> str:
    from eval.lpips import add_lpips
    from eval.plots import draw_run
    from eval.protocol import evaluate

    record = read_record(run)
    sequence = open_sequence(source, **record.source_options)
    metrics = evaluate(run, sequence)
    draw_run(run, sequence, metrics)
    why_not = add_lpips([(run, sequence)]) if with_lpips else None
    lpips = read_lpips(run, metrics)
    if as_json:
        return json.dumps(metrics.model_dump() | {"lpips": lpips and lpips.model_dump()}, indent=1)
    figures = measure(record, metrics, lpips)
    notes = [*metrics.notes, *(f"unverified: {doubt}" for doubt in record.unverified)]
    notes += [f"LPIPS was not computed, as {why_not}"] if why_not else []
    return _text(
        [
            ("status", metrics.status, "{}"),
            ("reason", metrics.reason, "{}"),
            *(_trajectory_lines(metrics.trajectory) if metrics.trajectory else []),
            *((COLUMNS[key].title, COLUMNS[key].format(figures[key]), "{}") for key in _OF_A_RUN if key in figures),
            ("scored against", metrics.images and metrics.images.against, "{}"),
            *(("note", note, "{}") for note in notes),
        ]
    )


def _trajectory_lines(error: TrajectoryError) -> list[Line]:
    poses = f"{error.matched_poses} of {error.estimate_poses}, to {error.reference_poses} in the reference"
    turned = "{:.1f}° of that is one constant rotation: the two probably differ in their camera axes"
    return [
        ("ATE (m)", error.ate_rmse, "{:.6f}"),
        ("RPE (m)", error.rpe_rmse, "{:.6f}"),
        ("rotation error", error.rotation_rmse_degrees, "{:.3f}°"),
        ("note", error.constant_rotation_degrees, turned),
        ("alignment", error.alignment, "{}"),
        ("matched poses", poses, "{}"),
        ("repeated times", error.repeated_timestamps or None, "{}"),
    ]


def _text(lines: list[Line]) -> str:
    return "\n".join(f"{name:22}{form.format(value)}" for name, value, form in lines if value is not None)
