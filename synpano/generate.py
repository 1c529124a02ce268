"""The recipe for a sequence: build the scene, plan a path, render the frames, write the rest."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.scaramuzza import write_calibration
from cubesplat.errors import CubeSplatError
from cubesplat.files import atomic, sole_writer, write_text
from cubesplat.progress import OnFrame
from cubesplat.sequences.trajectory import Trajectory, write_trajectory
from synpano import imu, layout, paths
from synpano.cloud import write_cloud
from synpano.contact_sheet import ROWS, write_contact_sheet
from synpano.estimates import Estimate, amount_of_disk, estimate_for
from synpano.folder import SequenceFolder
from synpano.frame import frame_file, read_frame, write_frame
from synpano.options import resolve, with_degradations
from synpano.record import Record, path_of, request_record, scene_record
from synpano.sensor import Sensor
from synpano.sequence import load
from synpano.session import blender_session
from synpano.settings import DEGRADATIONS, FRAME_RATE, Settings
from synpano.tracer import Tracer

OnNote = Callable[[str], None]


def _ignore(*_: object) -> None:
    """The callback of a caller who is not listening."""


def render(
    scene: str | Path,
    out: str | Path,
    *,
    overwrite: bool = False,
    on_frame: OnFrame = _ignore,
    on_note: OnNote = _ignore,
    **options: Any,
) -> Path:
    """Render a sequence into the folder `out`, or finish one that was interrupted, and return that folder.

    `options` are the keywords of `synpano.options.resolve`. `on_note(line)` gets the estimate, and then whatever is
    amiss with the scene or the path. `on_frame(done, total)` is called with 0 at the start, and then whenever more
    frames are on disk. A folder with other content is refused unless `overwrite` is set.
    """
    out = Path(out)
    with _plain_errors():
        settings = resolve(scene, **options)
        record = request_record(settings)
        with sole_writer(out):
            _generate(settings, record, out, SequenceFolder(out, overwrite), on_frame, on_note)
    return out


def degraded_copy(
    sequence: str | Path, out: str | Path, *, overwrite: bool = False, on_frame: OnFrame = _ignore, **degradations: Any
) -> Path:
    """What `render` would make with other degradations, from the clean frames of a sequence and without Blender."""
    out = Path(out)
    with _plain_errors():
        source = load(sequence)
        if not isinstance(source.camera, Equirect):
            raise CubeSplatError(f"{sequence} is seen through a lens: render it again with the degradations")
        if out.resolve() == source.folder.resolve():
            raise CubeSplatError(f"{out} is the sequence to copy: choose another --out")
        settings = with_degradations(Settings(**source.record["settings"]), **degradations)
        record = {name: value for name, value in source.record.items() if name != "checksums"}
        record["settings"] = record["settings"] | {name: getattr(settings, name) for name in DEGRADATIONS}
        with sole_writer(out):
            folder, sensor = SequenceFolder(out, overwrite), Sensor(settings, path_of(record), record["indoor"])
            folder.check(record)
            if not folder.holds(record):
                _affordable(estimate_for(settings, len(folder.missing(record))), out)
                for index in folder.begin(record):
                    on_frame(index, settings.frames)
                    frame = source[index]
                    frame = replace(frame, colour=frame.undegraded, clean=None, cover=None)
                    write_frame(out, index, sensor.degraded(index, frame, frame))
                _write_whole(out, record, sensor)
                folder.finish(record)
    on_frame(settings.frames, settings.frames)
    return out


def estimate(scene: str | Path, **options: Any) -> Estimate:
    """The disk space and time that `render` would take in an empty folder."""
    with _plain_errors():
        settings = resolve(scene, **options)
    return estimate_for(settings, settings.frames)


def preview(
    scene: str | Path, out: str | Path, *, overwrite: bool = False, on_note: OnNote = _ignore, **options: Any
) -> Path:
    """Draw the path that `render` would take over a top view of the scene, as the PNG file `out`."""
    out = Path(out)
    with _plain_errors():
        settings = resolve(scene, **options)
        if out.suffix.lower() != ".png":
            raise CubeSplatError(f"a preview is a PNG file: {out} must end in .png")
        if out.exists() and not overwrite:
            raise CubeSplatError(f"{out} exists: choose another --out, or pass --overwrite to replace it")
        with blender_session() as blender:
            survey = blender.build(settings)
        path = paths.plan(survey, settings.trajectory, settings.frames, settings.seed)
        for note in (*survey.notes, *path.notes):
            on_note(note)
        paths.preview(survey, path, settings.frames, out)
    return out


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CubeSplatError(f"cannot write or read a file ({error}): mend that or choose another path") from error


def _generate(
    settings: Settings, record: Record, out: Path, folder: SequenceFolder, on_frame: OnFrame, on_note: OnNote
) -> None:
    total = settings.frames
    folder.check(record)
    if missing := folder.missing(record):
        on_note(_affordable(estimate_for(settings, len(missing)), out))
    on_frame(0, total)
    if folder.holds(record):
        return on_frame(total, total)
    with blender_session() as blender:
        survey = blender.build(settings)
        for note in survey.notes:
            on_note(note)
        path = paths.plan(survey, settings.trajectory, total, settings.seed)
        for note in path.notes:
            on_note(note)
        record |= scene_record(survey, path, blender.device)
        if folder.holds(record):
            return on_frame(total, total)
        missing, sensor = folder.begin(record), Sensor(settings, path, survey.indoor)
        tracer = Tracer(sensor, survey)
        if kept := total - len(missing):
            on_frame(kept, total)
        for done, (index, panorama) in enumerate(blender.render(sensor.world_from_panorama, missing), kept + 1):
            write_frame(out, index, sensor.degraded(index, panorama, tracer.frame(index, panorama)))
            on_frame(done, total)
    _write_whole(out, record, sensor)
    return folder.finish(record)


def _affordable(cost: Estimate, out: Path) -> str:
    if (free := shutil.disk_usage(out).free) < cost.bytes:
        raise CubeSplatError(
            f"the sequence needs about {amount_of_disk(cost.bytes)}, but {out} has {amount_of_disk(free)} free: "
            "make room, or choose another --out or a smaller --size"
        )
    return str(cost)


def _write_whole(out: Path, record: Record, sensor: Sensor) -> None:
    """The files that describe the whole sequence. The frame list is last: it makes readers accept the folder."""
    settings, total, poses = sensor.settings, sensor.settings.frames, sensor.world_from_camera
    timestamps, shown = np.arange(total) / FRAME_RATE, range(0, total, -(-total // ROWS))
    write_cloud(out / layout.CLOUD, out, settings.camera, poses, settings.degraded)
    frames = ((index, read_frame(out, index, layout.frame_layers(record, index))) for index in shown)
    write_contact_sheet(out / layout.CONTACT_SHEET, frames)
    if settings.lens:
        write_calibration(out / layout.CALIBRATION, settings.lens)
        with atomic(out / layout.MASK) as draft:
            Image.fromarray(sensor.mask).convert("L").save(draft)
    if settings.imu:
        tables = imu.simulate(sensor.path, total, sensor.panorama_from_camera, settings.imu_noise, settings.seed)
        imu.write_imu(out / layout.IMU, out / layout.IMU_TRUTH, *tables)
    if settings.exposure_drift:
        _write_column(out / layout.EXPOSURE, timestamps, "gain", [f"{gain:.9f}" for gain in sensor.gains])
    write_trajectory(out / layout.POSES, Trajectory(timestamps, poses))
    _write_column(out / layout.FRAME_LIST, timestamps, "path", [frame_file("colour", index) for index in range(total)])


def _write_column(path: Path, timestamps: np.ndarray, name: str, values: list[str]) -> None:
    rows = [f"{timestamp:.9f} {value}\n" for timestamp, value in zip(timestamps, values, strict=True)]
    write_text(path, "".join([f"# timestamp {name}\n", *rows]))
