"""The LPIPS stage. It costs more than most runs, so it is apart from the other scores and cached by the pixels."""

from pathlib import Path
from typing import TYPE_CHECKING

from cubesplat.errors import CubeSplatError
from cubesplat.files import write_json
from cubesplat.progress import OnFrame
from cubesplat.runs.record import METRICS, read_record
from cubesplat.sequences.sequence import Sequence
from eval.scores import LPIPS, ImageScores, Lpips, ViewSet, code_hash, read_lpips, read_metrics

if TYPE_CHECKING:
    from eval.perceptual import Perceptual

_BATCH = 24  # runs whose maps are in memory together


def add_lpips(pairs: list[tuple[Path, Sequence]], on_frame: OnFrame = lambda done, total: None) -> str | None:
    """Write `lpips.json` for each scored, successful run that lacks it. Returns why not, if there are no weights."""
    code = code_hash("eval/perceptual.py", "eval/lpips.py")
    wanted: dict[Path, ImageScores] = {}
    for run in dict(pairs):
        if (run / METRICS).exists() and (metrics := read_metrics(run)).images and metrics.status == "ok":
            stored = read_lpips(run, metrics)
            if not stored or stored.missing or stored.code_hash != code:
                wanted[run] = metrics.images
    if not wanted:
        return None

    def store(pixels: str, **content: object) -> None:
        for run, images in wanted.items():
            if images.digest == pixels:
                write_json(
                    run / LPIPS, Lpips.model_validate({"digest": pixels, "code_hash": code, **content}).model_dump()
                )

    from eval.perceptual import Perceptual

    distinct = {images.digest: run for run, images in wanted.items()}  # a setting that changed nothing costs nothing
    try:
        network = Perceptual()
    except CubeSplatError as error:
        for pixels in distinct:
            store(pixels, missing=f"no LPIPS, as {error}")
        return str(error)
    sequences, done = dict(pairs), 0
    by_sequence: dict[str, list[Path]] = {}
    for run in distinct.values():
        by_sequence.setdefault(sequences[run].content_hash, []).append(run)
    on_frame(done, len(distinct))
    for runs in by_sequence.values():
        for start in range(0, len(runs), _BATCH):
            batch = {run: wanted[run].frames for run in runs[start : start + _BATCH]}
            for run, distances in _measure(network, sequences[runs[0]], batch).items():
                store(wanted[run].digest, distances=distances)
            done += len(batch)
            on_frame(done, len(distinct))
    return None


def _measure(
    network: "Perceptual", sequence: Sequence, frames: dict[Path, list[int]]
) -> dict[Path, dict[ViewSet, float]]:
    """Frame by frame, so that each real face goes through the network once for all the runs."""
    import numpy as np

    from eval.views import Views

    views = {run: Views(run, read_record(run), sequence) for run in frames}
    first = next(iter(views.values()))
    pixels = first.valid.sum(axis=(1, 2))
    totals = {run: np.zeros(len(pixels)) for run in frames}
    for index in sorted({index for indices in frames.values() for index in indices}):
        real, drawn = first.real(index), {run: views[run].drawn(index) for run in frames if index in frames[run]}
        for face in np.flatnonzero(pixels):
            runs = [run for run in drawn if any(face in faces for faces in views[run].sets.values())]
            distances = network.distances(real[face], [drawn[run][face] for run in runs], first.valid[face])
            for run, distance in zip(runs, distances, strict=True):
                totals[run][face] += distance / len(frames[run])
    return {
        run: {
            name: float(np.average(totals[run][faces], weights=pixels[faces]))
            for name, faces in views[run].sets.items()
            if pixels[faces].any()
        }
        for run in frames
    }
