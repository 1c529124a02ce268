"""Proving a sequence: its files are the ones that were written, and they tell one story."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from plyfile import PlyData, PlyParseError

from cubesplat.errors import CubeSplatError
from cubesplat.files import sha256
from cubesplat.geometry import transform_points
from cubesplat.progress import OnFrame
from cubesplat.sequences.rows import read_rows
from synpano.agreement import Agreement, agreement
from synpano.cloud import voxel_keys
from synpano.frame import Frame, frame_file
from synpano.layout import CLOUD, FRAME_LIST, POSES, data_files
from synpano.record import Record
from synpano.sequence import GeneratedSequence, finished_record, load

GAP = 8  # frames are compared with the next one, and with the one this far on, where a slow drift shows
LIMITS = Agreement(surface=1e-4, colour=12, misalignment=1.1)
_FAULTS = {
    "surface": "their surfaces lie {:.3%} of range apart",
    "colour": "their colours differ by {:.0f} levels",
    "misalignment": "their colours match {:.2f} times better when moved by a pixel or two",
}
_SHINY = ("glass", "mirror", "water")
_SHOWN = 10


@dataclass
class Report:
    files: int
    problems: list[str] = field(default_factory=list)
    pairs: list[Agreement] = field(default_factory=list)

    def __str__(self) -> str:
        if self.problems:
            more = [f"and {len(self.problems) - _SHOWN} more"] if len(self.problems) > _SHOWN else []
            return "\n".join([*self.problems[:_SHOWN], *more])
        surface, colour, _ = np.max(self.pairs, axis=0)
        return (
            f"{self.files} files match their checksums, and {len(self.pairs)} pair(s) of frames agree through range "
            f"and poses, at worst to {1000 * surface:.3f} mm a metre and {colour:.1f} colour levels"
        )


def check(folder: str | Path, on_frame: OnFrame = lambda done, total: None) -> Report:
    """The sequence is sound if the report has no `problems`. A folder that is no finished sequence is an error."""
    folder = Path(folder)
    record = finished_record(folder)
    report = Report(len(data_files(record)), list(_file_problems(folder, record)))
    try:
        for problem in _content_problems(load(folder), report.pairs, on_frame):
            report.problems.append(problem)
    except (CubeSplatError, OSError, PlyParseError) as error:
        report.problems.append(str(error))
    return report


def _file_problems(folder: Path, record: Record) -> Iterator[str]:
    for name in data_files(record):
        if not (folder / name).is_file():
            yield f"{name} is missing"
        elif sha256(folder / name) != record["checksums"].get(name):
            yield f"{name} does not match its checksum"


def _content_problems(sequence: GeneratedSequence, pairs: list[Agreement], on_frame: OnFrame) -> Iterator[str]:
    total, rays, poses = len(sequence), sequence.camera.rays(), sequence.world_from_camera
    yield from _list_problems(sequence)
    recent: dict[int, Frame] = {}
    gap = min(GAP, total - 1)
    shiny = [int(number) for number, name in sequence.record["classes"].items() if name in _SHINY]
    for index in range(total):
        on_frame(index, total)
        frame = sequence[index]
        if problem := _frame_problem(sequence, frame):
            yield f"frame {index}: {problem}"
            continue
        if index == 0 and not _in_cloud(sequence, transform_points(poses[0], rays * frame.range[..., None]), frame):
            yield f"frame 0 does not lie on {CLOUD} when placed by its pose"
        for earlier in sorted({index - gap, index - 1} & set(recent)):
            found = agreement(sequence.camera, rays, (recent[earlier], frame), poses[[earlier, index]], shiny)
            if found:
                pairs.append(found)
            if fault := _fault(found, neighbours=earlier == index - 1):
                yield f"frames {earlier} and {index} disagree through range and poses: {fault}"
        recent = {key: kept for key, kept in recent.items() if key > index - gap} | {index: frame}
    on_frame(total, total)


def _fault(found: Agreement | None, neighbours: bool) -> str | None:
    if found is None:
        return "they share no smooth surface" if neighbours else None
    over = (name for name, limit in LIMITS._asdict().items() if getattr(found, name) > limit)
    return next((_FAULTS[name].format(getattr(found, name)) for name in over), None)


def _list_problems(sequence: GeneratedSequence) -> Iterator[str]:
    rows = read_rows(sequence.folder / FRAME_LIST, "timestamp path")
    if [row.fields()[1:] for row in rows] != [[frame_file("colour", index)] for index in range(len(sequence))]:
        yield f"{FRAME_LIST} does not list the frames in order"
        return
    expected = np.arange(len(sequence)) / sequence.record["frame_rate"]
    for name, stamps in {FRAME_LIST: [row.number(row.fields()[0]) for row in rows], POSES: sequence.timestamps}.items():
        if np.abs(stamps - expected).max() > 1e-6:
            yield f"the timestamps in {name} do not run from 0 at {sequence.record['frame_rate']} Hz"


def _frame_problem(sequence: GeneratedSequence, frame: Frame) -> str | None:
    size, classes = (sequence.camera.height, sequence.camera.width), np.array(sequence.record["instance_classes"])
    basics = [
        (pixels.dtype, pixels.shape) for pixels in (frame.undegraded, frame.range, frame.semantic, frame.instance)
    ]
    if basics != [(np.uint8, (*size, 3)), (np.float32, size), (np.uint8, size), (np.uint16, size)]:
        return "a file has the wrong size or pixel type"
    if not (np.isfinite(frame.range).all() and frame.range.min() >= 0):
        return "range is negative or not finite"
    if frame.instance.max() >= len(classes) or frame.semantic.max() >= len(sequence.record["classes"]):
        return "a label is not in the tables"
    if (classes[frame.instance] != frame.semantic).any():
        return "a pixel's class is not that of its instance"
    if ((frame.range == 0) != (frame.instance == 0)).any():
        return "range and labels disagree on where the sky is"
    return None


def _in_cloud(sequence: GeneratedSequence, points: np.ndarray, frame: Frame) -> bool:
    """Frames that agree with each other may still all be moved alike. The cloud is fixed to the world.

    It has a point in each voxel that its first frame sees, but rounding moves a few across a voxel's side.
    """
    vertices = PlyData.read(sequence.folder / CLOUD)["vertex"]
    cloud = voxel_keys(np.stack([vertices[axis] for axis in "xyz"], axis=1))
    held = np.isin(voxel_keys(points[frame.range > 0].astype(np.float32)), cloud)
    return bool(held.sum() >= 0.98 * len(held))
