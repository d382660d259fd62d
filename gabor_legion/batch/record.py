"""The run record: each input's outcome, time and settings, and every file that the tool wrote.

`run.json` is rewritten when a run starts and ends. In between, each change is a line of a journal,
so that a run that is killed loses nothing and a long one does not rewrite the record each time.
"""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from gabor_legion.batch.upgrade import upgrade
from gabor_legion.errors import UsageError
from gabor_legion.io.atomic import atomic_path

FORMAT, VERSION = "gabor-legion run record", 1
STATE = ".gabor-legion"
"""The hidden folder for the journal, unfinished files and each image's measurements."""
MODEL_FILE = "model.json"

_NAME = "run.json"
_MAPS = "labels/", "classes/"


class Findings(msgspec.Struct, frozen=True, omit_defaults=True):
    """The little that the run's last lines need to know of a result, whatever was saved of it."""

    by: str
    """What told the classes apart, such as "tone" or "texture"."""
    pixels: list[int]
    """The area of each class, from class 1."""
    marked: list[int] = []
    """How much of each area lies under marks, if the picture has any."""


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """What became of one picture."""

    source: str
    page: int | None = None
    mask: str | None = None
    outcome: str
    """Either "done" or "failed". A failed entry keeps the files of an earlier success, if any."""
    cause: str | None = None
    finished: str
    seconds: float = 0.0
    settings: str
    """A key of the record's `settings`."""
    method: int = 1
    """The version of the method that made the files."""
    numbering: str = ""
    """The checksum of the model that numbers its classes, if there is one."""
    marks: str = ""
    """A digest of the marks, if some were on this picture."""
    checksum: str = ""
    stamp: str = ""
    """The source's size and times. While they stay, the checksum need not be taken again."""
    basis: str | None = ""
    """The checksums of the source's mask and side files; None if they were not recorded."""
    findings: Findings | None = None
    files: dict[str, str] = {}
    """The checksum of each output, by its path below the folder."""

    def is_result(self, exists: Callable[[str], bool]) -> bool:
        """Whether it has outputs. The user removes a result by deleting its maps."""
        shown = [path for path in self.files if not path.startswith(STATE)]
        maps = [path for path in shown if path.startswith(_MAPS) and not is_side_file(path)]
        return any(map(exists, maps or shown)) if shown else bool(self.files)


class Contents(msgspec.Struct):
    """The state of an output folder."""

    folder: str = ""
    """Where the folder was when the paths in here were true."""
    settings: dict[str, dict[str, Any]] = {}
    requests: dict[str, dict[str, Any]] = {}
    """How the command was last called with each of the settings."""
    latest: str = ""
    """The key of the latest run's settings."""
    numbering: str = ""
    """The checksum of the model that numbers the classes of all results, if there is one."""
    classes: list[str] = []
    """The names in that model."""
    origin: str = ""
    """A digest of what that model was learnt from."""
    summaries: dict[str, str] = {}
    inputs: dict[str, Entry] = {}
    waiting: dict[str, Entry] = {}
    """Finished results that will take the place of earlier ones when their run ends."""
    arriving: set[str] = set()
    """Files that count as outputs already, but may not have been moved into place yet."""
    leaving: dict[str, str] = {}
    """Files that count as outputs no longer, but may not have been deleted yet."""

    def files(self) -> dict[str, str]:
        """The checksum of every output, by its path below the folder."""
        entries = self.inputs.values()
        return self.summaries | {path: crc for each in entries for path, crc in each.files.items()}


class Record:
    """The record of one command in one output folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._journal = path.parent / STATE / f"{path.name}l"
        self.is_foreign = False
        """Whether the path holds something that is not a record."""
        self.contents = self._load()
        _follow_move(self.contents, os.path.abspath(path.parent))  # noqa: PTH100

    @classmethod
    def of(cls, folder: Path, command: str) -> "Record":
        return cls(folder / prefixed(command, _NAME))

    @property
    def waiting_room(self) -> Path:
        """The folder for files that are finished, but not in place yet."""
        return self._journal.with_name(f"{self.path.stem}-waiting")

    def note(self, section: Literal["inputs", "waiting"], name: str, entry: Entry) -> None:
        """Set one entry, for good."""
        with self._journal.open("a", encoding="ascii") as journal:
            journal.write(json.dumps([section, name, msgspec.to_builtins(entry)]) + "\n")
        getattr(self.contents, section)[name] = entry

    def save(self, drafts: Path) -> None:
        """Fold the journal into the record, by way of a file in `drafts`."""
        document = {"format": FORMAT, "version": VERSION, **msgspec.to_builtins(self.contents)}
        with atomic_path(self.path, drafts) as draft:
            draft.write_text(_lines(document), encoding="ascii")
        self._journal.unlink(missing_ok=True)

    def fold_journal(self, drafts: Path) -> None:
        """Save the record if it has changed."""
        if self._journal.exists():
            self.save(drafts)

    def _load(self) -> Contents:
        if not self.path.exists():
            return Contents()
        try:
            document = json.loads(self.path.read_bytes())
            if document["format"] == FORMAT and document["version"] > VERSION:
                newer = f"{self.path} is from a newer gabor-legion. Upgrade, or use another folder."
                raise UsageError(newer)
            if document["format"] == FORMAT:
                lines = self._journal.read_bytes() if self._journal.exists() else b""
                # What follows the last line break is a line that was cut short.
                for section, name, value in map(json.loads, lines.split(b"\n")[:-1]):
                    document[section][name] = value
                    if value is None:
                        del document[section][name]
                if "folder" not in document:
                    upgrade(document, self.path.with_name(MODEL_FILE))
                return msgspec.convert(document, Contents)
        except UsageError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        self.is_foreign = True
        return Contents()


def prefixed(command: str, name: str) -> str:
    """`segment` has the plain names; other commands can share its folder."""
    return name if command == "segment" else f"{command}-{name}"


def is_side_file(path: str) -> bool:
    """Whether an output only gives another one its place on the map."""
    return path.endswith((".pgw", ".aux.xml"))


def relocated(path: str, before: str, now: str) -> str:
    """Where a file is, now that the output folder has moved: the two may have moved together."""
    if before in ("", now) or (os.path.lexists(path) and not os.path.lexists(before)):
        return path
    with suppress(ValueError):  # On Windows, no path leads from one drive to another.
        moved = os.path.normpath(Path(now, os.path.relpath(path, before)))
        if os.path.lexists(moved):
            return moved
    return path


def written_files(folder: Path, names: Iterable[str]) -> set[Path]:
    """The outputs that the records among a folder's entries account for, and the viewer's marks."""
    files: set[Path] = set()
    for name in names:
        if name.endswith(_NAME):
            with suppress(OSError, UsageError):
                contents = Record(folder / name).contents
                files.update(folder / path for path in contents.files() | contents.leaving)
                if contents.inputs and (folder / "marks" / "classes.csv").exists():
                    files.update((folder / "marks").rglob("*"))
    return files


def _lines(document: Mapping[str, Any]) -> str:
    """JSON with a line for each entry. This encoder can also write paths that are not UTF-8."""

    def section(value: Any) -> str:
        if not value or not isinstance(value, dict):
            return json.dumps(value)
        rows = (f"  {json.dumps(key)}: {json.dumps(each)}" for key, each in value.items())
        return "{\n" + ",\n".join(rows) + "\n }"

    rows = (f" {json.dumps(key)}: {section(value)}" for key, value in document.items())
    return "{\n" + ",\n".join(rows) + "\n}\n"


def _follow_move(contents: Contents, now: str) -> None:
    before, contents.folder = contents.folder, now
    if before in ("", now):
        return
    for entries in contents.inputs, contents.waiting:
        for name, entry in entries.items():
            mask = entry.mask and relocated(entry.mask, before, now)
            entries[name] = replace(entry, source=relocated(entry.source, before, now), mask=mask)
