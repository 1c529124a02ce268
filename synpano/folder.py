"""A sequence's folder: which files are the generator's, which can be kept, and which must not be touched."""

from pathlib import Path

from cubesplat.errors import CubeSplatError
from cubesplat.files import LOCK_NAME, find_drafts, sha256, write_json
from cubesplat.sequences.folders import RECORD, UNFINISHED
from synpano.layout import FRAME_LIST, data_files, frame_files
from synpano.record import Record, difference, read_record


def _own_files(record: Record) -> list[str]:
    """In a safe order for removal: first what makes the folder look finished, last what says whose it is."""
    return [*data_files(record), RECORD, UNFINISHED]


class SequenceFolder:
    """The caller must be the folder's sole writer."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        self._path, self._overwrite = path, overwrite
        self._stored = read_record(path / UNFINISHED) or read_record(path / RECORD)
        checksums = self._stored.get("checksums", {}) if self._stored else {}
        present = [name for name in data_files(self._stored) if self._has(name)] if self._stored and checksums else []
        self._altered = [name for name in present if sha256(path / name) != checksums.get(name)]

    def holds(self, wanted: Record) -> bool:
        """Whether the wanted sequence is certainly here and finished.

        Until the scene is built, that is known only for a built-in scene and the very code that made it: a scene
        file draws on other files.
        """
        stored = self._stored
        if not stored or difference(stored, wanted):
            return False
        same_recipe = stored["versions"] == wanted["versions"] and "scene" not in wanted["inputs"]
        known = same_recipe or "scene_digest" in wanted
        return known and not self._has(UNFINISHED) and not self._altered and all(map(self._has, data_files(stored)))

    def check(self, wanted: Record) -> None:
        """Refuse, changing nothing, unless the wanted sequence may be written here."""
        ours = set(_own_files(self._stored)) if self._stored else set()
        for name in _own_files(wanted):
            if name not in ours and self._has(name):
                raise CubeSplatError(f"{self._path / name} is in the way and is not SynPano's: choose another --out")
        if self._overwrite:
            return
        if not self._stored:
            strangers = {entry.name for entry in self._path.iterdir()} - {LOCK_NAME}
            if strangers := strangers - {draft.name for draft in self._drafts(wanted)}:
                raise self._refusal(f"other files, such as {min(strangers)}", "write beside them")
        elif reason := self._conflict(self._stored, wanted):
            raise self._refusal(f"a different sequence ({reason})", "replace it")
        elif self._altered:
            raise self._refusal(f"a sequence whose {self._altered[0]} has changed since it was made", "restore it")

    def missing(self, wanted: Record) -> list[int]:
        """The frames still to render."""
        if self._stored and not self._conflict(self._stored, wanted):
            return self._gaps(self._stored)
        return list(range(wanted["settings"]["frames"]))

    def begin(self, wanted: Record) -> list[int]:
        """Clear away what cannot be kept, claim the folder, and return the frames still to render."""
        self.check(wanted)
        missing, stale = self.missing(wanted), [FRAME_LIST, *self._altered]
        if self._stored and self._conflict(self._stored, wanted):
            stale = _own_files(self._stored)
        for path in (*(self._path / name for name in stale), *self._drafts(self._stored or wanted)):
            path.unlink(missing_ok=True)
        write_json(self._path / UNFINISHED, wanted)
        (self._path / RECORD).unlink(missing_ok=True)
        return missing

    def finish(self, record: Record) -> None:
        checksums = {name: sha256(self._path / name) for name in data_files(record)}
        write_json(self._path / RECORD, record | {"checksums": checksums})
        (self._path / UNFINISHED).unlink()

    def _conflict(self, stored: Record, wanted: Record) -> str | None:
        """Other code or another device may shade a little differently, which matters only where frames would mix."""
        if reason := difference(stored, wanted):
            return reason
        if 0 < len(self._gaps(stored)) < stored["settings"]["frames"]:
            if stored["versions"] != wanted["versions"]:
                return "begun by another version of CubeSplat"
            if "device" in wanted and stored.get("device") != wanted["device"]:
                return f"begun on {stored.get('device')}, not {wanted['device']}"
        return None

    def _gaps(self, stored: Record) -> list[int]:
        def is_whole(index: int) -> bool:
            return all(self._has(name) and name not in altered for name in frame_files(stored, index))

        altered = set(self._altered)
        return [index for index in range(stored["settings"]["frames"]) if not is_whole(index)]

    def _has(self, name: str) -> bool:
        return (self._path / name).exists()

    def _refusal(self, content: str, effect: str) -> CubeSplatError:
        return CubeSplatError(f"{self._path} holds {content}: choose another --out, or pass --overwrite to {effect}")

    def _drafts(self, record: Record) -> list[Path]:
        return find_drafts(self._path, _own_files(record))
