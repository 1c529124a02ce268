"""Folders that the first release wrote must open in every later one. Add to these samples, and never edit them."""

import json
import struct

import numpy as np
import pytest

from cubesplat import CubeSplatError, load_run, open_sequence
from cubesplat.sequences.truth import open_truth
from tests import room

RUN = {
    "format_version": 1,
    "method": "cube-splat",
    "config": {"face_size": 64},
    "hold_out": 0,
    "sequence_hash": "0" * 64,
    "code_hash": "0" * 16,
    "device": "cpu",
    "status": "partial",
    "reason": "interrupted",
    "source": "walk.mp4",
    "source_path": "../walk.mp4",
    "source_options": {"calibration": "palvio", "mask": "/rig.png", "field": [40, 120.5], "start": 1, "stride": 2},
    "frames": 3,
    "keyframes": [0],
    "lost": [1],
    "faces": ["front"],
    "gaussians": 1,
    "seconds": 1.0,
    "fps": 3.0,
    "stage_seconds": {},
    "counts": {},
    "peak_memory_bytes": 1,
    "hardware": "",
    "versions": {},
}
TRAJECTORY = "# timestamp tx ty tz qx qy qz qw\n0.1 0 0 0 0 0 0 1\n0.3 1 2 3 0 0 0 1\n"
SPLAT = {"x": 0, "y": 0, "z": 2, "nx": 0, "ny": 0, "nz": 0, "f_dc_0": 1.8, "f_dc_1": -1.8, "f_dc_2": 0, "opacity": 9}
SPLAT |= {"scale_0": -1, "scale_1": -1, "scale_2": -1, "rot_0": 1, "rot_1": 0, "rot_2": 0, "rot_3": 0}


def write_run(folder, **changes):
    (folder / "run.json").write_text(json.dumps(RUN | changes))
    (folder / "trajectory.txt").write_text(TRAJECTORY)
    properties = "".join(f"property float {name}\n" for name in SPLAT)
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex 1\n{properties}end_header\n"
    (folder / "map.ply").write_bytes(header.encode() + struct.pack("<17f", *SPLAT.values()))
    return folder


def write_sequence(folder, version):
    room.write_images(folder / "rgb", [np.zeros((64, 128, 3), np.uint8)])
    (folder / "rgb.txt").write_text("# timestamp filename\n0.1 rgb/0.png\n")
    (folder / "groundtruth.txt").write_text(TRAJECTORY)
    record = {"format_version": version, "generator": "synpano", "indoor": True, "camera": {"model": "equirect"}}
    (folder / "sequence.json").write_text(json.dumps(record))
    return folder


def test_a_run_of_version_1_opens(tmp_path):
    run = load_run(write_run(tmp_path))
    assert {index: pose[:3, 3].tolist() for index, pose in run.poses.items()} == {0: [0, 0, 0], 2: [1, 2, 3]}
    view = run.map.panorama(run.poses[0])
    assert view.colour[64, 128] == pytest.approx([255, 0, 127], abs=3)
    assert view.range[64, 128] == pytest.approx(2, abs=0.01)


def test_a_sequence_of_version_1_opens(tmp_path):
    truth = open_truth(open_sequence(write_sequence(tmp_path, 1)))
    assert (truth.dataset, truth.indoor, len(truth.trajectory)) == ("SynPano", True, 2)


def test_later_versions_are_refused(tmp_path):
    with pytest.raises(CubeSplatError, match=r"run\.json has format version 2, .* upgrade"):
        load_run(write_run(tmp_path, format_version=2, frames="something new"))
    with pytest.raises(CubeSplatError, match=r"sequence\.json has format version 2, .* upgrade"):
        open_sequence(write_sequence(tmp_path, 2), calibration="palvio")


@pytest.mark.parametrize(
    "change", [{"source_options": {"source": "x"}}, {"source_options": {"stop": "3"}}, {"rig_from_camera": [[1]]}]
)
def test_an_edited_record_is_named(tmp_path, change):
    with pytest.raises(CubeSplatError, match=r"run\.json is damaged"):
        load_run(write_run(tmp_path, **change))
