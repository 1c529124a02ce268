"""The content of sequence.json."""

import json
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

import blender_scenes
from blender_scenes import SCENES
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.scaramuzza import Scaramuzza
from cubesplat.files import sha256, source_hash
from cubesplat.sequences.folders import GENERATOR, SEQUENCE_VERSION
from synpano.imu import imu_record
from synpano.paths import KINDS, CameraPath, Keypose
from synpano.paths.survey import Survey
from synpano.session import blender_version
from synpano.settings import FRAME_RATE, FRAMES, Camera, Settings

Record = dict[str, Any]

_CONVENTIONS = {
    "world": "metres, z up",
    "poses": "world-from-camera",
    "depth": "range along the ray through the pixel centre, in metres; 0 where nothing is hit",
    "glass": "range and labels stop at the first surface, glass and cut-outs included; colour shows what lies behind",
    "keyposes": "the panorama's, with velocity in metres a frame and spin in radians a frame, both in the world",
}
_PANORAMA_AXES = "x right, y down, z forward; the middle column looks along +z; pixel centres are at +0.5"
_LENS_AXES = "x along the columns, y along the rows, z along the optical axis; pixel centres are at +0.5"


def request_record(settings: Settings) -> Record:
    """What is known before Blender starts. A file goes by its name and hash, so that it may move but not change."""
    chosen = {"scene": settings.scene, "trajectory": settings.trajectory, "classes": settings.classes}
    files = {role: Path(name) for role, name in chosen.items() if name and name not in (*SCENES, *KINDS)}
    values = asdict(settings) | {role: path.name for role, path in files.items()}
    samples, _ = values.pop("samples"), values.pop("lens")
    values["samples"] = None if settings.renderer == "fast" else samples  # last, as it follows from the others
    record = {
        "format_version": SEQUENCE_VERSION,
        "generator": GENERATOR,
        "scene": values["scene"],
        "seed": settings.seed,
        "settings": values,
        "inputs": {role: sha256(path) for role, path in files.items()},
        "frame_rate": FRAME_RATE,
        "camera": {"model": "scaramuzza" if settings.lens else "equirect", **asdict(settings.camera)},
        "imu": imu_record(settings.imu_noise) if settings.imu else None,
        "conventions": {"camera": _LENS_AXES if settings.lens else _PANORAMA_AXES, **_CONVENTIONS},
        "versions": {"cubesplat": metadata.version("cubesplat"), "blender": blender_version(), "code": _code_digest()},
    }
    return json.loads(json.dumps(record))  # as it will read back: tuples become lists


def scene_record(survey: Survey, path: CameraPath, device: str) -> Record:
    """What is known once the scene is built and the path is planned."""
    keyposes = [{name: np.round(value, 9).tolist() for name, value in vars(key).items()} for key in path.keyposes]
    return {
        "indoor": bool(survey.indoor),
        "device": device,
        "notes": [*survey.notes, *path.notes],
        "scene_digest": survey.digest,
        "classes": dict(enumerate(survey.classes)),
        "instance_classes": survey.instance_classes.tolist(),
        "keyposes": keyposes,
    }


def path_of(record: Record) -> CameraPath:
    keys = [{name: np.array(value) for name, value in key.items()} for key in record["keyposes"]]
    return CameraPath(tuple(Keypose(float(key.pop("frame")), **key) for key in keys))


def read_record(path: Path) -> Record | None:
    """None unless the file is one that the generator wrote."""
    try:
        record = json.loads(path.read_bytes())
        frames = record["settings"]["frames"]
        whole = isinstance(frames, int) and FRAMES[0] <= frames <= FRAMES[1] and "blender" in record["versions"]
        return record if whole and camera_of(record) and record["generator"] == GENERATOR else None
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None


def camera_of(record: Record) -> Camera:
    values = dict(record["camera"])
    if values.pop("model") == "equirect":
        return Equirect(**values)
    values["stretch"] = map(tuple, values["stretch"])
    values.update({name: tuple(values[name]) for name in ("poly", "centre", "stretch", "field")})
    return Scaramuzza(**values)


def difference(stored: Record, wanted: Record) -> str | None:
    """Why frames of the two records must not mix, judging by as much as `wanted` holds."""
    if stored["camera"] != wanted["camera"] and "poly" in stored["camera"] | wanted["camera"]:
        return "another camera or calibration"
    for name, value in wanted["settings"].items():
        if (stored["settings"].get(name) or 0) != (value or 0):  # a setting that is not recorded was off
            return f"{name} {stored['settings'].get(name, 'off')}, not {value}"
    for role, digest in wanted["inputs"].items():
        if stored.get("inputs", {}).get(role) != digest:
            return f"{wanted['settings'][role]} has changed"
    if stored["versions"]["blender"] != wanted["versions"]["blender"]:
        return f"Blender {stored['versions']['blender']}, not {wanted['versions']['blender']}"
    for key, name in (("format_version", "format"), ("scene_digest", "scene"), ("keyposes", "path")):
        if key in wanted and stored.get(key) != wanted[key]:
            return f"another version of the {name}"
    return None


def _code_digest() -> str:
    """While this stays the same, the same settings give the same scene, and there is no need to build it to see."""
    return source_hash(Path(blender_scenes.__file__).parent, Path(__file__).parent)
