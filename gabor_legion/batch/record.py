"""The run record: each input's outcome, time and settings, and every file that the tool wrote.

`run.json` is rewritten when a run starts and ends. In between, each change is a line of a journal,
so that a run that is killed loses nothing and a long one does not rewrite the record each time.
"""

import json
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from gabor_legion.errors import UsageError
from gabor_legion.io.atomic import atomic_path

FORMAT, VERSION = "gabor-legion run record", 1
STATE = ".gabor-legion"
"""The hidden folder for the journal, unfinished files and each image's measurements."""

_NAME = "run.json"


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """What became of one picture."""

    source: str
    page: int | None = None
    outcome: str
    """Either "done" or "failed". A failed entry keeps the files of an earlier success, if any."""
    cause: str | None = None
    finished: str
    seconds: float = 0.0
    settings: str
    """A key of the record's `settings`."""
    checksum: str = ""
    stamp: str = ""
    """The source's size and times. While they stay, the checksum need not be taken again."""
    basis: str = ""
    """A digest of the other files that the result depends on: its mask, or all the inputs."""
    files: dict[str, str] = {}
    """The checksum of each output, by its path below the folder."""


class _Contents(msgspec.Struct):
    settings: dict[str, dict[str, Any]] = {}
    latest: str = ""
    """The key of the latest run's settings."""
    basis: str = ""
    """A digest of all its inputs, if each result depends on them."""
    summaries: dict[str, str] = {}
    inputs: dict[str, Entry] = {}


def checksum(path: Path) -> str:
    """Size and CRC-32, which are quick to take and enough to notice a change."""
    crc = size = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            crc, size = zlib.crc32(block, crc), size + len(block)
    return f"{size}:{crc:08x}"


def prefixed(command: str, name: str) -> str:
    """`segment` has the plain names; other commands can share its folder."""
    return name if command == "segment" else f"{command}-{name}"


class Record:
    """The record of one command in one output folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._journal = path.parent / STATE / f"{path.name}l"
        self.is_foreign = False
        """Whether the path holds something that is not a record."""
        contents = self._load()
        self.settings, self.latest, self.basis = contents.settings, contents.latest, contents.basis
        self.summaries, self.inputs = contents.summaries, contents.inputs

    @classmethod
    def of(cls, folder: Path, command: str) -> "Record":
        return cls(folder / prefixed(command, _NAME))

    def note(self, section: str, name: str, value: Entry | str | None) -> None:
        """Set one of the "inputs" or "summaries", or with None drop it."""
        with self._journal.open("a", encoding="ascii") as journal:
            journal.write(json.dumps([section, name, msgspec.to_builtins(value)]) + "\n")
        _apply(getattr(self, section), name, value)

    def save(self, drafts: Path) -> None:
        """Fold the journal into the record, by way of a file in `drafts`."""
        used = {entry.settings for entry in self.inputs.values()} | {self.latest}
        settings = {key: value for key, value in self.settings.items() if key in used}
        inputs = dict(sorted(self.inputs.items()))
        contents = _Contents(settings, self.latest, self.basis, self.summaries, inputs)
        document = {"format": FORMAT, "version": VERSION, **msgspec.structs.asdict(contents)}
        # The standard encoder can also write paths that are not valid UTF-8.
        with atomic_path(self.path, drafts) as draft, draft.open("w") as file:
            json.dump(document, file, indent=1, default=msgspec.to_builtins)
        self._journal.unlink(missing_ok=True)

    def files(self) -> dict[str, str]:
        """The checksum of every file that the tool wrote, by its path below the folder."""
        entries = self.inputs.values()
        return self.summaries | {path: crc for each in entries for path, crc in each.files.items()}

    def _load(self) -> _Contents:
        if not self.path.exists():
            return _Contents()
        try:
            document = json.loads(self.path.read_bytes())
            if document["format"] == FORMAT and document["version"] > VERSION:
                newer = f"{self.path} is from a newer gabor-legion. Upgrade, or use another folder."
                raise UsageError(newer)
            if document["format"] == FORMAT:
                lines = self._journal.read_bytes() if self._journal.exists() else b""
                # What follows the last line break is a line that was cut short.
                for section, name, value in map(json.loads, lines.split(b"\n")[:-1]):
                    _apply(document[section], name, value)
                return msgspec.convert(document, _Contents)
        except UsageError:
            raise
        except (ValueError, LookupError, TypeError, RecursionError, msgspec.ValidationError):
            pass
        self.is_foreign = True
        return _Contents()


def _apply(section: dict[str, Any], name: str, value: object) -> None:
    if value is None:
        section.pop(name, None)
    else:
        section[name] = value


def written_files(folder: Path, names: Iterable[str]) -> set[Path]:
    """The outputs that the records among a folder's entries account for."""
    files: set[Path] = set()
    for name in names:
        if name.endswith(_NAME):
            with suppress(OSError, UsageError):
                files.update(folder / path for path in Record(folder / name).files())
    return files
