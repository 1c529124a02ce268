"""The recipe for a sequence: build the scene, plan a path, render the frames, write the rest."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from cubesplat.cameras.equirect import Equirect
from cubesplat.errors import CubeSplatError
from cubesplat.files import sole_writer, write_text
from cubesplat.sequences.trajectory import Trajectory, write_trajectory
from synpano.bezier import poses_at
from synpano.cloud import write_cloud
from synpano.folder import CLOUD, FRAME_LIST, POSES, SequenceFolder
from synpano.frame import frame_files, write_frame
from synpano.free_space import FreeSpace
from synpano.record import request_record, scene_record
from synpano.roam import roam
from synpano.session import blender_session
from synpano.settings import FRAME_RATE, Settings, resolve

Progress = Callable[[int, int], None]


def render(
    scene: str,
    out: Path,
    *,
    size: str = "standard",
    frames: int | None = None,
    width: int | None = None,
    trajectory: str = "roam",
    seed: int = 0,
    overwrite: bool = False,
    on_frame: Progress | None = None,
) -> Path:
    """Render a sequence into the folder `out`, or finish one that was interrupted, and return that folder.

    `frames` and `width` override the size's own. `on_frame(done, total)` is called with 0 at the start, and then
    whenever more frames are on disk. A folder with other content is refused unless `overwrite` is set.
    """
    settings, out = resolve(scene, size, frames, width, trajectory, seed), Path(out)
    try:
        _generate(settings, out, overwrite, on_frame or (lambda done, total: None))
    except OSError as error:
        raise CubeSplatError(
            f"cannot write the sequence to {out} ({error}): mend that or choose another --out"
        ) from error
    return out


def _generate(settings: Settings, out: Path, overwrite: bool, on_frame: Progress) -> None:
    record, total = request_record(settings), settings.frames
    with sole_writer(out):
        folder = SequenceFolder(out, overwrite)
        folder.check(record)
        on_frame(0, total)
        if folder.holds(record):
            on_frame(total, total)
            return
        with blender_session() as blender:
            survey = blender.build(settings)
            keyposes = roam(FreeSpace(survey), total, np.random.default_rng(settings.seed))
            poses = poses_at(keyposes, np.arange(total))
            record |= scene_record(survey, keyposes)
            missing = folder.begin(record)
            if kept := total - len(missing):
                on_frame(kept, total)
            for done, (index, frame) in enumerate(blender.render({i: poses[i] for i in missing}), kept + 1):
                write_frame(out, index, frame)
                on_frame(done, total)
        write_cloud(out / CLOUD, out, Equirect(settings.width, settings.width // 2), poses)
        _write_lists(out, Trajectory(np.arange(total) / FRAME_RATE, poses))
        folder.finish(record)


def _write_lists(out: Path, trajectory: Trajectory) -> None:
    """The frame list comes last: it is what makes readers take the folder for a sequence."""
    write_trajectory(out / POSES, trajectory)
    rows = [f"{timestamp:.9f} {frame_files(index)[0]}\n" for index, timestamp in enumerate(trajectory.timestamps)]
    write_text(out / FRAME_LIST, "".join(["# timestamp path\n", *rows]))
