"""A hash of just the code that a method's result depends on: its modules and whatever they import."""

import hashlib
import re
import sys
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from cubesplat.runs.method import Method, Program

_RUNNER = "cubesplat.runs.runner"
# Parsing every file would take longer than the rest of a rerun that has nothing to do.
_IMPORT = re.compile(r"^[ \t]*(?:from ([\w.]+) )?import (\([^)]*\)|.+)", re.MULTILINE)


def code_hash(method: Method) -> str:
    create = method.create.func if isinstance(method.create, partial) else method.create
    code = _hash_of(_RUNNER, create.__module__, type(method.defaults).__module__)
    return hashlib.sha256((code + (create.identity() if isinstance(create, Program) else "")).encode()).hexdigest()[:16]


def sources(*modules: str) -> dict[str, Path]:
    """The files of `modules` and of all that they import from their own packages or this one, by module name."""
    packages = {name.partition(".")[0] for name in (*modules, __name__)}
    found: dict[str, Path] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name not in found and name.partition(".")[0] in packages and (path := _file_of(name)):
            found[name] = path
            waiting.extend(_imports(name, path))
    return found


@cache
def _hash_of(*modules: str) -> str:
    files = sorted(sources(*modules).items())
    return hashlib.sha256(repr([(name, _text(path)) for name, path in files]).encode()).hexdigest()


@cache
def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _file_of(module: str) -> Path | None:
    """Without importing it. None where the name is not a module's, or the module has no file."""
    top, *rest = module.split(".")
    home = getattr(sys.modules.get(top), "__file__", None)
    if home is None or not rest:
        return Path(home) if home else None
    stem = Path(home).parent.joinpath(*rest)
    return next((path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None)


def _imports(module: str, path: Path) -> Iterator[str]:
    package = module.split(".") if path.stem == "__init__" else module.split(".")[:-1]
    for origin, names in _IMPORT.findall(_text(path)):
        if dots := len(origin) - len(origin.lstrip(".")):
            origin = ".".join([*package[: len(package) - dots + 1], origin[dots:]]).rstrip(".")
        for name in re.findall(r"(?:^|[,(])\s*([\w.*]+)", re.sub("#.*", "", names)):
            inner = f"{origin}.{name}" if origin else name
            yield inner if not origin or _file_of(inner) else origin
