"""Drawing a map from Python, its file, and every format of `cubesplat export`."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import synpano
from benchmarks.frames import read_all
from benchmarks.subject import Subject
from benchmarks.table import Row
from benchmarks.timing import best, once
from cubesplat import load_run
from cubesplat.exports.formats import export_run
from cubesplat.geometry import invert
from cubesplat.runs.record import MAP
from cubesplat.sequences.trajectory import Trajectory, write_trajectory
from cubesplat.sequences.truth import open_truth
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.ply import read_map, write_map

VIEWS = 4
PINHOLE = 1280, 720  # the exports' default


def _bare_renders(subject: Subject) -> tuple[tuple[str, float], tuple[str, float]]:
    """Floors for a panorama and for a pinhole view."""
    splats = create_rasterizer("cpu", subject.stored.map.gaussians)
    poses = subject.cube.face_poses(invert(subject.stored.path.world_from_camera[0]))
    cube, front = best(splats.render, poses, subject.size), best(splats.render, poses[:1], PINHOLE[0])
    return ("rasterizing six faces", cube), (f"rasterizing one {PINHOLE[0]}² face", front)


def maps(subject: Subject) -> Iterator[Row]:
    run, (cube, front) = load_run(subject.stored.folder), _bare_renders(subject)
    pose, splats = next(iter(run.poses.values())), subject.stored.map
    yield Row("`Map.faces`", best(run.map.faces, pose), *cube)
    yield Row("`Map.panorama`", best(run.map.panorama, pose), *cube)
    yield Row("`Map.pinhole`, {}×{}".format(*PINHOLE), best(run.map.pinhole, pose, *PINHOLE), *front)
    with TemporaryDirectory() as folder:
        ply, raw, notes = Path(folder, MAP), Path(folder, "rows.npy"), f"{len(splats.gaussians):,} Gaussians"
        saved = best(np.save, raw, splats.gaussians.rows)
        yield Row(f"Writing `{MAP}`", best(write_map, ply, splats), "`numpy.save`", saved, notes)
        yield Row(f"Reading `{MAP}`", best(read_map, ply), "`numpy.load`", best(np.load, raw), notes)


def runs(subject: Subject) -> Iterator[Row]:
    run, (cube, front) = subject.stored, _bare_renders(subject)
    with TemporaryDirectory() as name:
        folder, path = Path(name), Trajectory(run.path.timestamps[:VIEWS], run.path.world_from_camera[:VIEWS])
        write_trajectory(poses := folder / "poses.txt", path)
        for format, floor in {
            "flythrough": front,
            "pinholes": front,
            "panorama-video": cube,
            "panoramas": cube,
        }.items():
            seconds = once(export_run, run.folder, folder / format, format, poses=poses)
            yield Row(f"Export `{format}`, a view", seconds / len(path), *floor, f"of {len(path)}, with the loading")
        every = -(-len(run.path) // VIEWS)
        seconds, count = (
            once(export_run, run.folder, folder / "colmap", "colmap", every=every),
            len(run.path.timestamps[::every]),
        )
        yield Row("Export `colmap`, a frame", seconds / count, *cube, f"of {count}, with the loading and the points")


def sequences(subject: Subject) -> Iterator[Row]:
    sequence, truth = subject.sequence, open_truth(subject.sequence)
    if truth.cloud is None:  # only a generated sequence can be checked and archived
        return
    floor = "decoding its colour frames", once(read_all, sequence)
    yield Row("`synpano.check` of the sequence", once(synpano.check, sequence.source), *floor)
    for format in synpano.FORMATS:
        with TemporaryDirectory() as folder:
            yield Row(
                f"Export `{format}` of the sequence", once(synpano.export, sequence.source, folder, format), *floor
            )
