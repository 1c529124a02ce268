"""The real frames' cube faces as a COLMAP model, with the run's poses and the map's points."""

from pathlib import Path

import numpy as np

from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import CUBE, Rig
from cubesplat.errors import CubeSplatError
from cubesplat.exports.drawing import SIZES
from cubesplat.exports.sightings import Sightings, find_sightings
from cubesplat.exports.stored import StoredRun
from cubesplat.geometry import invert
from cubesplat.kernels.threads import each
from cubesplat.progress import OnFrame
from cubesplat.sequences.images import write_png
from cubesplat.sequences.sequence import Sequence, open_sequence

_LARGEST_DEFAULT = 1600  # the reference trainer shrinks anything wider
_LEAST_SHOWN = 0.1  # the share of a face that must show the scene


def write_colmap(
    run: StoredRun,
    out: Path,
    on_frame: OnFrame,
    source: Path | None = None,
    face_size: int | None = None,
    every: int | None = None,
    device: str = "cpu",
) -> None:
    if face_size is not None and not SIZES[0] <= face_size <= SIZES[1]:
        raise CubeSplatError(f"the face size must be from {SIZES[0]} to {SIZES[1]}, not {face_size}")
    if every is not None and every < 1:
        raise CubeSplatError(f"--every must be 1 or more, not {every}")
    sequence = _frames_of(run, source)
    keyframes = [index for index in run.record.keyframes if index in run.poses]
    frames = keyframes if keyframes and every is None else run.record.tracked[::every]
    size = face_size or min(round(sequence.camera.lens.circumference / 4), _LARGEST_DEFAULT)
    shown = Resampler(sequence.camera, Rig.cube(64)).valid.mean(axis=(1, 2))
    faces = tuple(face for face, share in zip(CUBE, shown, strict=True) if share >= _LEAST_SHOWN)
    rig = Rig.of(faces, size)
    resample = Resampler(sequence.camera, rig)
    masks = None if resample.valid.all() else resample.valid * np.uint8(255)

    names = [[f"{index:06d}_{face}.png" for face in faces] for index in frames]
    for done, (index, row) in enumerate(zip(frames, names, strict=True), 1):
        images = resample(sequence.read(index))
        if masks is not None:  # some trainers take the mask from a folder, and some from the alpha channel
            images = np.concatenate([images, masks[..., None]], axis=-1)
            _save(out / "masks", row, masks)
        _save(out / "images", row, images)
        on_frame(done, len(frames))
    poses = np.concatenate([rig.face_poses(invert(run.poses[index])) for index in frames])
    sightings = find_sightings(run.map.gaussians, poses, resample.valid, device)
    _write_model(out / "sparse/0", [name for row in names for name in row], poses, size, sightings)


def _frames_of(run: StoredRun, source: Path | None) -> Sequence:
    record, cure = run.record, "give the run's frames as --source"
    if source is None:
        if record.source_path is None:
            raise CubeSplatError(f"{run.folder} was made from frames in memory, so it has none to export: {cure}")
        if not (source := run.folder / record.source_path).exists():
            raise CubeSplatError(f"the frames are no longer at {source.resolve()}: {cure}")
    sequence = open_sequence(source, **record.source_options)
    if len(sequence) != record.frames or (record.source_path and sequence.content_hash != record.sequence_hash):
        raise CubeSplatError(f"{source} does not hold the frames that {run.folder} was made from: {cure}")
    return sequence


def _save(folder: Path, names: list[str], images: np.ndarray) -> None:
    folder.mkdir(exist_ok=True)
    each(lambda face: write_png(folder / names[face], images[face]), range(len(names)))


def _write_model(folder: Path, names: list[str], poses: np.ndarray, size: int, seen: Sightings) -> None:
    import pycolmap

    model = pycolmap.Reconstruction()
    camera = pycolmap.Camera(camera_id=1, model="PINHOLE", width=size, height=size, params=[size / 2] * 4)
    model.add_camera_with_trivial_rig(camera)  # COLMAP's pixel centres are at +0.5, as ours are
    places = np.zeros_like(seen.views)  # each sighting's place in its image's list
    for view, (name, pose) in enumerate(zip(names, poses, strict=True)):
        here = np.nonzero(seen.views == view)
        places[here] = np.arange(len(here[0]))
        image = pycolmap.Image(name, seen.pixels[here].astype(float), camera_id=1, image_id=view + 1)
        model.add_image_with_trivial_frame(image, pycolmap.Rigid3d(pose[:3]))
    for point, colour, views, numbers in zip(
        seen.points, seen.colours, seen.views.tolist(), places.tolist(), strict=True
    ):
        track = [pycolmap.TrackElement(view + 1, at) for view, at in zip(views, numbers, strict=True) if view >= 0]
        model.add_point3D(point, pycolmap.Track(track), colour)
    model.update_point_3d_errors()
    folder.mkdir(parents=True)
    model.write(folder)
