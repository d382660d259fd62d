"""Which of a folder's results still hold, which are left to make, and what became of each."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from gabor_legion.batch.folder import OutputFolder
from gabor_legion.batch.job import Failure, Item, Output, Task
from gabor_legion.batch.names import without_suffix
from gabor_legion.batch.record import Entry, checksum
from gabor_legion.errors import UsageError


def digest(value: Any) -> str:
    """A short key for plain JSON values."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


class Ledger:
    """Compares the inputs and settings of this run with the folder's record, and updates it."""

    def __init__(self, folder: OutputFolder, settings: dict[str, Any], overwrite: bool) -> None:
        self._folder, self._entries = folder, folder.record.inputs
        self._settings, self._overwrite = json.loads(json.dumps(settings)), overwrite
        self._checksums = {(old.source, old.stamp): old.checksum for old in self._entries.values()}
        self.key = digest(settings)
        self.joint_basis = ""
        self.fingerprint = cache(self._fingerprint)

    def earlier_names(self, plain: Mapping[Path, str]) -> dict[Path, tuple[str, int]]:
        """The name and page count of each file in the record, following files that were moved."""
        known: dict[Path, tuple[str, int]] = {}
        sums = {}
        for name, entry in self._entries.items():
            source, pages = Path(entry.source), entry.page or 1
            if entry.files or source in plain:
                stem = name.rpartition("_p")[0] if entry.page else name
                known[source] = stem, max(pages, known.get(source, (stem, 0))[1])
                sums[source] = entry.checksum
        vacant = {stem: source for source, (stem, _) in known.items() if source not in plain}
        for file, name in plain.items():
            old = vacant.get(name) or vacant.get(without_suffix(name))
            if file not in known and old in known and sums[old] == self.fingerprint(file)[1]:
                known[file] = known.pop(old)
        return known

    def join(self, items: Sequence[Item]) -> None:
        """Make every result depend on all of `items`."""
        parts = ((self.fingerprint(item.page.path)[1], self._mask(item)) for item in items)
        self.joint_basis = digest(sorted(parts))

    def basis(self, item: Item) -> str:
        return self.joint_basis or self._mask(item)

    def holds(self, item: Item) -> bool:
        """Whether the item's recorded outputs were made from this file with these settings."""
        entry = self._entries.get(item.name)
        if entry is None or not entry.files or entry.settings != self.key:
            return False
        now = self.fingerprint(item.page.path)[1], self.basis(item)
        return (entry.checksum, entry.basis) == now

    def missing(self, item: Item, outputs: Mapping[str, Output]) -> Mapping[str, Output]:
        """The kinds of output that the item lacks."""
        if not self.holds(item):
            return outputs
        there = self._folder.is_ours if self._overwrite else self._folder.has
        files = self._entries[item.name].files
        written = {kind: files.keys() & output.paths(item.name) for kind, output in outputs.items()}
        return {
            kind: output
            for kind, output in outputs.items()
            if not written[kind] or not all(map(there, written[kind]))
        }

    def results(self) -> Iterator[tuple[str, Entry]]:
        """What goes into the tables: this run's results, and like ones whose files still exist."""
        for name, entry in sorted(self._entries.items()):
            alike = entry.settings == self.key and self.joint_basis in ("", entry.basis)
            if alike and entry.outcome == "done" and os.path.lexists(entry.source):
                yield name, entry

    def refuse_other_settings(self, names: Iterable[str]) -> None:
        """Results that do not go together stay out of one folder, unless the user insists."""
        if self._overwrite:
            return
        current = set(names)
        for name, entry in self._entries.items():
            if entry.settings != self.key:
                old = self._folder.record.settings.get(entry.settings, {})
                why = "other settings: " + "; ".join(_changes(old, self._settings)[:4])
            elif self.joint_basis not in ("", entry.basis) and name not in current:
                why = f"classes shared among other images, such as {entry.source}"
            else:
                continue
            if any(map(self._folder.has, entry.files)):
                raise UsageError(
                    f"{self._folder.path} holds results made with {why}."
                    " Choose another output folder, or add --overwrite."
                )

    def begin(
        self, items: Sequence[Item], failures: Sequence[Failure], spare: Collection[Path]
    ) -> None:
        """Start writing: note unreadable files, and drop what is out of date, but for `spare`."""
        folder, record = self._folder, self._folder.record
        self._stamps = {item.page.path: _stamp(item.page.path) for item in items}
        sources = {str(path) for path in self._stamps}
        names = {item.name for item in items}
        # Pages that a file no longer has, and old failures that nobody asks about.
        obsolete = {
            name: entry
            for name, entry in self._entries.items()
            if name not in names and (entry.source in sources or not entry.files)
        }
        changed = any(item.name in self._entries and not self.holds(item) for item in items)
        folder.begin()
        # Shared classes stand or fall with their basis, whatever becomes of single results.
        stale = (record.latest, record.basis) != (self.key, self.joint_basis)
        if stale or (not self.joint_basis and (changed or obsolete)):
            folder.remove(name for name in record.summaries if folder.path / name not in spare)
        record.settings[self.key] = self._settings
        record.latest, record.basis = self.key, self.joint_basis
        record.save(folder.drafts)
        for name, entry in obsolete.items():
            folder.remove(entry.files)
            record.note("inputs", name, None)
        for failure in failures:
            self._unreadable(failure)

    def done(self, task: Task, seconds: float) -> None:
        """Move a task's drafts into place."""
        drafts = {
            target: draft
            for kind, output in task.wanted.items()
            for suffix, target in zip(output.suffixes, output.paths(task.name), strict=True)
            if (draft := task.path(kind, suffix)).exists()
        }
        files = {target: checksum(draft) for target, draft in drafts.items()}
        if self.holds(task.item):
            files = self._entries[task.name].files | files
        elif task.name in self._entries:
            self._folder.remove(self._entries[task.name].files)
        stamp, crc = self.fingerprint(task.page.path)
        if stamp != self._stamps[task.page.path]:
            stamp = crc = ""  # It changed during the run, so the next run must do it again.
        entry = Entry(
            source=str(task.page.path),
            page=task.item.number,
            outcome="done",
            finished=_now(),
            seconds=round(seconds, 3),
            settings=self.key,
            checksum=crc,
            stamp=stamp,
            basis=self.basis(task.item),
            files=files,
        )
        self._folder.commit("inputs", task.name, entry, drafts)

    def kept(self, item: Item) -> None:
        """Follow a file that was moved, touched or for a while unreadable."""
        old, path = self._entries[item.name], item.page.path
        stamp = self.fingerprint(path)[0]
        new = replace(old, source=str(path), stamp=stamp, outcome="done", cause=None)
        if new != old:
            self._folder.record.note("inputs", item.name, new)

    def failed(self, failure: Failure, page: int | None) -> None:
        """The files of an earlier success stay, since the cause may pass."""
        entry = self._entries.get(failure.name)
        if entry is None or not entry.files:
            source = str(failure.source)
            entry = Entry(source=source, page=page, outcome="", finished="", settings=self.key)
        entry = replace(entry, outcome="failed", cause=failure.cause, finished=_now())
        self._folder.record.note("inputs", failure.name, entry)

    def _unreadable(self, failure: Failure) -> None:
        source = str(failure.source)
        names = [name for name, entry in self._entries.items() if entry.source == source]
        for name in names or [failure.name]:
            self.failed(Failure(name, failure.source, failure.cause), None)

    def _mask(self, item: Item) -> str:
        return self.fingerprint(item.page.mask.path)[1] if item.page.mask else ""

    def _fingerprint(self, path: Path) -> tuple[str, str]:
        """A file's stamp and checksum; empty if it cannot be read, which its task will report."""
        stamp = _stamp(path)
        try:
            return stamp, self._checksums.get((str(path), stamp)) or checksum(path)
        except OSError:
            return "", ""


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def _changes(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> list[str]:
    changes = []
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            changes += _changes(before, after, f"{prefix}{key}.")
        elif before != after:
            changes.append(f"{prefix}{key} was {json.dumps(before)}, now {json.dumps(after)}")
    return changes
