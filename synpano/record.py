"""The content of sequence.json."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

import blender_scenes
from blender_scenes import CLASSES, SCENES
from cubesplat.files import sha256
from synpano.bezier import Keypose
from synpano.session import blender_version
from synpano.settings import FRAME_RATE, Settings
from synpano.survey import Survey

Record = dict[str, Any]

FORMAT_VERSION = 1
GENERATOR = "synpano"
_CONVENTIONS = {
    "world": "metres, z up",
    "camera": "x right, y down, z forward; the middle column looks along +z; pixel centres are at +0.5",
    "poses": "world-from-camera",
    "depth": "range along the ray through the pixel centre, in metres; 0 where nothing is hit",
    "glass": "range and labels stop at the first surface, glass included; colour shows what lies behind",
    "keyposes": "velocity in metres a frame and spin in radians a frame, both in the world",
}


def request_record(settings: Settings) -> Record:
    """What is known before Blender starts."""
    return {
        "format_version": FORMAT_VERSION,
        "generator": GENERATOR,
        "scene": settings.scene,
        "indoor": SCENES[settings.scene].indoor,
        "seed": settings.seed,
        "settings": asdict(settings),
        "frame_rate": FRAME_RATE,
        "camera": {"model": "equirect", "width": settings.width, "height": settings.width // 2},
        "conventions": _CONVENTIONS,
        "versions": {"cubesplat": metadata.version("cubesplat"), "blender": blender_version(), "code": _code_digest()},
    }


def scene_record(survey: Survey, keyposes: Sequence[Keypose]) -> Record:
    """What is known once the scene is built and the path is planned."""
    return {
        "scene_digest": survey.digest,
        "classes": dict(enumerate(CLASSES)),
        "instance_classes": survey.instance_classes.tolist(),
        "keyposes": [{name: np.round(value, 9).tolist() for name, value in vars(key).items()} for key in keyposes],
    }


def difference(stored: Record, wanted: Record) -> str | None:
    """Why frames of the two records must not mix, judging by as much as `wanted` holds."""
    for name, value in wanted["settings"].items():
        if stored["settings"].get(name) != value:
            return f"{name} {stored['settings'].get(name)}, not {value}"
    if stored["versions"]["blender"] != wanted["versions"]["blender"]:
        return f"Blender {stored['versions']['blender']}, not {wanted['versions']['blender']}"
    for key, name in (("format_version", "format"), ("scene_digest", "scene"), ("keyposes", "path")):
        if key in wanted and stored.get(key) != wanted[key]:
            return f"another version of the {name}"
    return None


def _code_digest() -> str:
    """While this stays the same, the same settings give the same scene, and there is no need to build it to see."""
    packages = Path(blender_scenes.__file__).parent, Path(__file__).parent
    sources = [path for package in packages for path in sorted(package.rglob("*.py"))]
    return hashlib.sha256("".join(map(sha256, sources)).encode()).hexdigest()
