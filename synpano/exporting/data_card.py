"""The page that tells a stranger what a published sequence is."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from cubesplat.sequences.folders import RECORD
from synpano import layout
from synpano.checks import Report
from synpano.frame import frame_file
from synpano.sequence import GeneratedSequence

_CONTENT = {
    frame_file("colour", 0): "8-bit sRGB frames",
    frame_file("clean", 0): "the frames before they were degraded",
    frame_file("cover", 0): "128 where a passer hides the scene, 255 where the camera's mount does",
    frame_file("range", 0): "float32 range in metres",
    frame_file("semantic", 0): "8-bit class ids",
    frame_file("instance", 0): "16-bit object ids",
    frame_file("normals", 0): "16-bit RGB; (value − 32768) / 32767 is the normal's x, y and z in the camera's axes",
    frame_file("flow", 0): "Middlebury optical flow to the next frame, in pixels",
    frame_file("occlusion", 0): "in the next frame the point is 0 visible, 128 out of view, 255 hidden",
    layout.FRAME_LIST: "`timestamp path` rows",
    layout.POSES: "`timestamp tx ty tz qx qy qz qw` rows",
    layout.CLOUD: "the fused cloud, with colour and class",
    layout.CONTACT_SHEET: "an overview",
    layout.CALIBRATION: "the lens, as OCamCalib text",
    layout.MASK: "white where the lens sees the scene",
    layout.IMU: "IMU readings in the camera's axes, as EuRoC CSV",
    layout.IMU_TRUTH: "true velocity in the world, and the IMU's biases",
    layout.EXPOSURE: "`timestamp gain` rows",
}


def data_card(sequence: GeneratedSequence, name: str, report: Report, license: str | None) -> str:
    record, poses, camera = sequence.record, sequence.world_from_camera, sequence.camera
    steps = np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1)
    rotations = Rotation.from_matrix(poses[:, :3, :3])
    turns = np.degrees((rotations[:-1].inv() * rotations[1:]).magnitude())
    files, versions, inputs = set(layout.data_files(record)), record["versions"], record.get("inputs", {})
    summary = {
        "Scene": f"{record['scene']}, {'indoors' if record['indoor'] else 'outdoors'}",
        "Frames": f"{len(sequence)} of {camera.width}×{camera.height} at {record['frame_rate']} Hz",
        "Camera": record["camera"]["model"],
        "Path": f"{steps.sum():.2f} m, with at most {100 * steps.max():.1f} cm and {turns.max():.1f}° a frame",
        "Made by": f"CubeSplat {versions['cubesplat']} with Blender {versions['blender']}",
        "Licence": license or "not stated",
    }
    moving = "the truth leaves out the passers" if record["settings"].get("passers") else "nothing in the scene moves"
    limits = [
        f"The frames are synthetic and {moving}. Labels come from the scene's objects.",
        *(["The scene came from a file, whose own terms also apply."] if "scene" in inputs else []),
        *record.get("notes", []),
    ]
    sections = {
        f"# {name}": "A rendered sequence with exact ground truth.\n\n" + _table("Item", "Value", summary),
        "## Files": _table("File", "Content", {f"`{file}`": text for file, text in _CONTENT.items() if file in files}),
        "## Conventions": _table("Subject", "Rule", record["conventions"]),
        "## Classes": ", ".join(f"{number} {label}" for number, label in record["classes"].items()),
        "## Settings": _table(
            "Setting", "Value", {key: json.dumps(value) for key, value in record["settings"].items()}
        ),
        "## Checks": f"{report}. `{RECORD}` has the checksums, and `cubesplat synpano check` repeats the test.",
        "## Limits": _bullets(limits),
    }
    return "\n".join(f"{heading}\n\n{text}\n" for heading, text in sections.items())


def _table(left: str, right: str, rows: Mapping[str, Any]) -> str:
    return "\n".join([f"| {left} | {right} |", "|---|---|", *(f"| {key} | {value} |" for key, value in rows.items())])


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
