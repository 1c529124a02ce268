"""The LPIPS stage. It costs more than most runs, so it is apart from the other scores and cached by the pixels."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cubesplat.errors import CubeSplatError
from cubesplat.files import write_json
from cubesplat.progress import OnFrame
from cubesplat.runs.record import read_record
from cubesplat.sequences.sequence import Sequence
from eval.means import gather
from eval.scores import LPIPS, Lpips, ViewSet, code_hash, read_lpips, read_metrics

if TYPE_CHECKING:
    from eval.perceptual import Perceptual

_BATCH = 7  # runs whose maps, and one face's features, are in memory together
_SOURCES = ("eval/lpips.py", "eval/perceptual.py", "eval/winograd.py")


def lacks_lpips(run: Path) -> bool:
    """Whether a scored run should have LPIPS, and has none that is current."""
    metrics = read_metrics(run)
    if not metrics.images or metrics.status != "ok":
        return False
    stored = read_lpips(run, metrics)
    return not stored or bool(stored.missing) or stored.code_hash != code_hash(*_SOURCES)


def add_lpips(pairs: list[tuple[Path, Sequence]], on_frame: OnFrame = lambda done, total: None) -> str | None:
    """Write `lpips.json` for each of these scored runs that lacks it. Returns why not, if there are no weights."""
    sequences = dict(pairs)
    wanted = {run: images for run in sequences if lacks_lpips(run) and (images := read_metrics(run).images)}
    if not wanted:
        return None

    def store(run: Path, **content: Any) -> None:
        write_json(
            run / LPIPS, Lpips(digest=wanted[run].digest, code_hash=code_hash(*_SOURCES), **content).model_dump()
        )

    from eval.perceptual import Perceptual

    try:
        network = Perceptual()
    except CubeSplatError as error:
        for run in wanted:
            if not read_lpips(run, read_metrics(run)):  # an older version's figures are better than none
                store(run, missing=f"no LPIPS, as {error}")
        return str(error)
    alike = gather(wanted, lambda run: wanted[run].digest)  # a setting that changed nothing costs nothing
    done = 0
    on_frame(done, len(alike))
    for runs in gather((same[0] for same in alike.values()), lambda run: sequences[run].content_hash).values():
        for start in range(0, len(runs), _BATCH):
            batch = {run: wanted[run].frames for run in runs[start : start + _BATCH]}
            for measured, distances in _measure(network, sequences[runs[0]], batch).items():
                for run in alike[wanted[measured].digest]:
                    store(run, distances=distances)
            done += len(batch)
            on_frame(done, len(alike))
    return None


def _measure(
    network: "Perceptual", sequence: Sequence, frames: dict[Path, list[int]]
) -> dict[Path, dict[ViewSet, float]]:
    """Frame by frame, so that each real face goes through the network once for all the runs."""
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
