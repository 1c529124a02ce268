"""What can be said about a user's scene without Blender: its format, and the classes that its names stand for."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from blender_scenes import CLASSES
from cubesplat.errors import CubeSplatError

SUFFIXES = (".blend", ".gltf", ".glb", ".obj")
UNLABELLED = "unlabelled"
_MAX_CLASSES, _MAX_MAPPING_BYTES = 256, 2**20
_SYNONYMS = {
    "board": "blackboard chalkboard whiteboard noticeboard",
    "boat": "ship",
    "box": "crate carton",
    "building": "house facade",
    "cabinet": "cupboard wardrobe locker dresser drawer",
    "chair": "stool seat armchair",
    "device": "computer laptop monitor keyboard tv television projector speaker phone",
    "fence": "railing",
    "floor": "flooring",
    "ground": "grass lawn",
    "lamp": "light bulb chandelier lantern",
    "pavement": "sidewalk",
    "picture": "painting poster photo",
    "plant": "bush flower hedge",
    "road": "street",
    "rug": "carpet",
    "shelf": "shelves shelving bookshelf bookcase rack",
    "sofa": "couch",
    "terrain": "landscape",
    "vehicle": "car truck bus van bicycle bike",
    "water": "sea lake river pond",
}
_WORDS = {name: name for name in CLASSES[1:]} | {w: name for name, words in _SYNONYMS.items() for w in words.split()}


def check_scene_file(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise CubeSplatError(f"cannot use {path} as a scene: save or export it as one of {', '.join(SUFFIXES)}")


def read_mapping(path: Path) -> dict[str, str]:
    """Patterns of names, each with its class."""
    form = 'it must be JSON like {"Seat*": "chair", "Robot": "robot"}'
    try:
        if path.stat().st_size > _MAX_MAPPING_BYTES:
            raise CubeSplatError(f"{path} is over the limit of 1 MiB for a class mapping: use patterns like 'Seat*'")
        mapping = json.loads(path.read_bytes())
    except OSError as error:
        raise CubeSplatError(f"cannot read the class mapping {path} ({error.strerror}): check its path") from None
    except (ValueError, RecursionError) as error:
        raise CubeSplatError(f"cannot read the class mapping {path} ({error}): {form}") from None
    if not isinstance(mapping, dict) or not all(isinstance(name, str) and name.strip() for name in mapping.values()):
        raise CubeSplatError(f"{path} does not map each pattern to the name of a class: {form}")
    mapping = {pattern.strip(): name.strip().lower() for pattern, name in mapping.items()}
    class_table(mapping.values())
    return mapping


def class_table(names: Collection[str]) -> tuple[str, ...]:
    """The built-in classes keep their ids, and new ones follow."""
    if CLASSES[0] in names:
        raise CubeSplatError(
            f"the class '{CLASSES[0]}' is kept for rays that hit nothing: call it 'backdrop' or the like"
        )
    table = tuple(dict.fromkeys([*CLASSES, UNLABELLED, *names]))
    if len(table) > _MAX_CLASSES:
        raise CubeSplatError(f"there are {len(table)} classes with the built-in ones, over {_MAX_CLASSES}: merge some")
    return table


class Labeller:
    """Gives an object a class from its names: its own first, then those of what holds it."""

    def __init__(self, mapping: dict[str, str]) -> None:
        self._mapping = mapping
        self._used: set[str] = set()
        self._unlabelled: list[str] = []

    def label(self, names: Sequence[str], stated: str = "") -> str:
        """`stated` is the class that the object gives itself. Only the mapping overrides it."""
        for name in map(str.lower, names):
            forms = name, re.sub(r"\.\d+$", "", name)  # Blender numbers copies
            for pattern, label in self._mapping.items():
                if any(form == pattern.lower() or fnmatchcase(form, pattern.lower()) for form in forms):
                    self._used.add(pattern)
                    return label
        label = stated or next(filter(None, map(_named_class, names)), UNLABELLED)
        if label == UNLABELLED:
            self._unlabelled.append(names[0])
        return label

    def notes(self) -> Iterator[str]:
        if names := self._unlabelled:
            yield f"{len(names)} object(s) are {UNLABELLED} ({some(names)}): give them classes with --classes"
        if unused := [pattern for pattern in self._mapping if pattern not in self._used]:
            yield f"these patterns in the class mapping label nothing: {some(unused)}"


def some(names: Iterable[str]) -> str:
    """The first few, for a message."""
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:3]) + (f" and {len(distinct) - 3} more" if len(distinct) > 3 else "")


def _named_class(name: str) -> str | None:
    """The last word counts most: a floor lamp is a lamp."""
    for word in map(str.lower, reversed(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name))):
        for singular in (word, word.removesuffix("s"), word.removesuffix("es")):
            if singular in _WORDS:
                return _WORDS[singular]
    return None
