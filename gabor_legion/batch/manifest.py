"""Which of a folder's results still hold, which are left to make, and what became of each.

A result that replaces another waits out of sight until its run ends. So a run that is refused or
broken leaves the earlier results whole, and a folder never shows two numberings of the classes.
"""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from msgspec.structs import replace

from gabor_legion.batch.digests import digest
from gabor_legion.batch.folder import OutputFolder, matches
from gabor_legion.batch.job import Drafts, Failure, Item, Numbering, Output
from gabor_legion.batch.record import STATE, Contents, Entry
from gabor_legion.batch.sources import Fingerprints, stamp
from gabor_legion.config.values import SECTIONS
from gabor_legion.errors import UsageError

_CHOICE_OF_CLASSES = "shared", "model", "examples", "marks", "links.classes", "links.by"
_HELD_BY_A_MODEL = *_CHOICE_OF_CLASSES, "bank.", "textons."


class Manifest:
    """Compares the inputs and settings of this run with the folder's record, and updates it."""

    def __init__(
        self, folder: OutputFolder, settings: dict[str, Any], method: int, overwrite: bool
    ) -> None:
        self._folder, self._method, self._overwrite = folder, method, overwrite
        self.settings = json.loads(json.dumps(settings))
        self.key = digest(settings)
        entries = self.contents.inputs | self.contents.waiting
        self.fingerprints = Fingerprints(entries.values())
        self._changes = cache(self._find_changes)
        self.results = {
            name: entry
            for name, entry in self.contents.inputs.items()
            if entry.is_result(folder.has)
        }
        """The results that the folder held when the run began."""
        self._damaged = {
            name: path
            for name, entry in self.results.items()
            for path in entry.files
            if path.startswith(STATE) and not folder.is_ours(path)
        }
        """The hidden file of a result, where it is not as it was written."""

    @property
    def contents(self) -> Contents:
        return self._folder.record.contents

    def use(self, numbering: Numbering) -> None:
        """Set the classes of this run's results."""
        self.numbering = numbering
        self._changes.cache_clear()
        same_classes = self.contents.numbering == numbering.key
        self._as_latest = same_classes and not self._changes(self.contents.latest, True)
        self.is_staged = bool(self.results) and not self._as_latest
        """Whether all new results must wait, since the folder's have other classes or settings."""

    def refuse_conflicts(self, items: Sequence[Item]) -> None:
        """Results that do not go together stay out of one folder, unless the user insists."""
        if self._overwrite:
            return
        names, sources = {item.name for item in items}, {str(item.page.path) for item in items}
        for name, entry in self.results.items():
            same_classes = entry.numbering == self.numbering.key
            changes = self._changes(entry.settings, same_classes)
            if changes and (name in names or not same_classes or not self._as_latest):
                raise UsageError(
                    f"{self._folder.path} holds results made with other settings, as for"
                    f" {entry.source}: {'; '.join(changes[:4])}."
                    " Choose another output folder, or add --overwrite."
                )
            if not same_classes and name not in names and entry.source not in sources:
                raise UsageError(
                    f"{self._folder.path} holds results made with classes shared among other"
                    f" images, such as {entry.source}, which this run cannot number anew. Give"
                    f" them as inputs too, or keep their classes with --model"
                    f" {self._folder.path / 'model.json'}, or add --overwrite to remove them."
                )

    def refuse_lost_rows(self, items: Sequence[Item]) -> None:
        """The tables are rewritten from hidden files, which only an input can replace."""
        names = {item.name for item in items}
        for name, path in self._damaged.items():
            if not self._overwrite and name not in names:
                raise UsageError(
                    f"{self._folder.path / path} is damaged or missing, so the tables would lose"
                    f" the rows of {name}. Give {self.results[name].source} as an input too, or"
                    " add --overwrite to go on without those rows."
                )

    def missing(self, item: Item, outputs: Mapping[str, Output]) -> Mapping[str, Output]:
        """The kinds of output that the item lacks."""
        entry, waiting = self.contents.inputs.get(item.name), self.contents.waiting.get(item.name)
        if entry and self._holds(item, entry):
            # Only --overwrite replaces an output that the user has edited.
            there = self._folder.is_ours if self._overwrite else self._folder.has
            damaged = self._damaged.get(item.name)
            lacking = _lacking(item, entry, outputs, lambda at: at != damaged and there(at))
            # New maps made without a picture's marks would not agree with those made with them.
            return outputs if lacking and entry.marks != self._marks(item) else lacking
        if waiting and self._holds(item, waiting):
            room, files = self._folder.record.waiting_room, waiting.files
            if not _lacking(item, waiting, outputs, lambda at: matches(room / at, files[at])):
                return {}
        return outputs

    def is_of_earlier_method(self, item: Item) -> bool:
        """Whether the item keeps a result that this release would not make in the same way."""
        entry = self.results.get(item.name)
        return entry is not None and entry.method != self._method and self._holds(item, entry)

    def begin(self, items: Sequence[Item], to_do: Collection[str], request: Any) -> Contents:
        """The folder's contents for the start of the run, which leave every result as it is."""
        self._stamps = {item.page.path: stamp(item.page.path) for item in items}
        contents = self._copy()
        contents.settings[self.key], contents.requests[self.key] = self.settings, request
        contents.waiting = {}
        for item in (item for item in items if item.name not in to_do):
            old, path = self.contents.inputs.get(item.name), item.page.path
            in_place = old is not None and self._holds(item, old)
            entry = old if old and in_place else self.contents.waiting[item.name]
            # The file may have been moved, touched or for a while unreadable.
            (contents.inputs if in_place else contents.waiting)[item.name] = replace(
                entry,
                source=str(path),
                mask=_mask_path(item),
                stamp=self.fingerprints.of(path)[0],
                outcome="done",
                cause=None,
            )
        if not self.is_staged:
            self._make_latest(contents)
        return contents

    def done(self, item: Item, drafts: Drafts, seconds: float) -> None:
        """Take in a picture's finished files."""
        old = self.contents.inputs.get(item.name)
        adds = old is not None and self._holds(item, old) and old.marks == self._marks(item)
        seen, crc = self.fingerprints.of(item.page.path)
        if seen != self._stamps[item.page.path]:
            seen = crc = ""  # It changed during the run, so the next run must do it again.
        entry = Entry(
            source=str(item.page.path),
            page=item.number,
            mask=_mask_path(item),
            outcome="done",
            finished=_now(),
            seconds=round(seconds, 3),
            settings=self.key,
            method=self._method,
            numbering=self.numbering.key,
            marks=self._marks(item),
            checksum=crc,
            stamp=seen,
            basis=self.fingerprints.basis(item),
            findings=drafts.findings,
            files=(old.files if old and adds else {}) | drafts.checksums,
        )
        waits = not adds and (self.is_staged or bool(old and old.files))
        self._folder.add("waiting" if waits else "inputs", item.name, entry, drafts.paths)
        if self._damaged.get(item.name) in drafts.paths:
            del self._damaged[item.name]

    def failed(self, failure: Failure, page: int | None) -> None:
        """The files of an earlier success stay, since the cause may pass."""
        entry = self.contents.inputs.get(failure.name)
        if entry is None or not entry.files:
            source, crc = str(failure.source), self.fingerprints.checksum(failure.source)
            entry = Entry(
                source=source, page=page, outcome="", finished="", settings=self.key, checksum=crc
            )
        entry = replace(entry, outcome="failed", cause=failure.cause, finished=_now())
        self._folder.record.note("inputs", failure.name, entry)

    def failed_early(self, failures: Sequence[Failure], items: Sequence[Item]) -> None:
        """A file whose header cannot be read fails under the names of all its earlier pages."""
        pages = {item.name: item.number for item in items}
        names = defaultdict(list)
        for name, entry in self.contents.inputs.items():
            if name not in pages:
                names[entry.source].append(name)
        for failure in failures:
            for name in names.get(str(failure.source), [failure.name]):
                self.failed(Failure(name, failure.source, failure.cause), pages.get(name))

    def in_the_way(self, failures: Sequence[Failure]) -> list[str]:
        """The failed pictures for whose sake the folder must keep its classes and settings."""
        if not self.is_staged:
            return []
        inputs, waiting = self.contents.inputs, self.contents.waiting
        failed = [failure.name for failure in failures]
        if not waiting:
            return failed
        renumbered = [
            name
            for name in failed
            if name in self.results and inputs[name].numbering != self.numbering.key
        ]
        return [] if self._overwrite else renumbered

    def end(self, items: Sequence[Item]) -> Contents:
        """The folder's contents once the waiting results have taken their places."""
        contents = self._copy()
        arrived, contents.waiting = contents.waiting, {}
        contents.arriving = {path for entry in arrived.values() for path in entry.files}
        names = {item.name for item in items}
        entries = contents.inputs | arrived
        sound = {str(item.page.path) for item in items} - {
            entry.source
            for name, entry in entries.items()
            if name in names and entry.outcome == "failed"
        }
        contents.inputs = {}
        for name, entry in sorted(entries.items()):
            if entry.files and entry.numbering != self.numbering.key:
                entry = replace(entry, files={}, findings=None)
            elif name in self._damaged and name not in arrived:
                sound_files = {
                    at: crc for at, crc in entry.files.items() if at != self._damaged[name]
                }
                entry = replace(entry, files=sound_files)
            is_lost_page = name not in names and entry.source in sound
            is_forgotten = not entry.files and (
                entry.outcome == "done" or (self._overwrite and not os.path.lexists(entry.source))
            )
            if not is_lost_page and not is_forgotten:
                contents.inputs[name] = entry
        self._make_latest(contents)
        used = {entry.settings for entry in contents.inputs.values()} | {self.key}
        contents.settings = {key: each for key, each in contents.settings.items() if key in used}
        contents.requests = {key: each for key, each in contents.requests.items() if key in used}
        return contents

    def _copy(self) -> Contents:
        now = self.contents
        sections = "settings", "requests", "summaries", "inputs", "waiting"
        return replace(now, arriving=set(), **{name: dict(getattr(now, name)) for name in sections})

    def _make_latest(self, contents: Contents) -> None:
        numbering = self.numbering
        if numbering.origin or numbering.key != contents.numbering:
            contents.origin = numbering.origin
        contents.latest, contents.numbering = self.key, numbering.key
        contents.classes = list(numbering.names)

    def _holds(self, item: Item, entry: Entry) -> bool:
        """Whether the entry's outputs were made from this file, with these classes and settings."""
        is_current = entry.method == self._method
        return (
            bool(entry.files and entry.checksum)
            and entry.numbering == self.numbering.key
            and not self._changes(entry.settings, True)
            and (is_current or self._outlasts_its_method(item.name))
            and entry.checksum == self.fingerprints.checksum(item.page.path)
            # Release 0.1.0 read no side files, so they have no bearing on its results.
            and entry.basis in (None, self.fingerprints.basis(item, side_files=is_current))
            # A run with only the model leaves a marked picture as its marks made it.
            and (not self.numbering.marks or entry.marks == self._marks(item))
        )

    def _find_changes(self, key: str, same_classes: bool) -> list[str]:
        """How the settings with this key differ from the run's, as far as that matters."""
        ignored: tuple[str, ...] = ()
        if same_classes and self.numbering.key:
            ignored = _HELD_BY_A_MODEL
        elif self.numbering.is_correction:
            ignored = _CHOICE_OF_CLASSES
        changes = _differences(self.contents.settings.get(key, {}), self.settings)
        return [_in_words(*change) for change in changes if not change[0].startswith(ignored)]

    def _outlasts_its_method(self, name: str) -> bool:
        """A sound result of an earlier release stays until the user asks for it anew."""
        return name in self.results and name not in self._damaged and not self._overwrite

    def _marks(self, item: Item) -> str:
        return self.numbering.marks if item.marks else ""


def _lacking(
    item: Item, entry: Entry, outputs: Mapping[str, Output], is_there: Callable[[str], bool]
) -> dict[str, Output]:
    written = {kind: entry.files.keys() & each.paths(item.name) for kind, each in outputs.items()}
    return {
        kind: output
        for kind, output in outputs.items()
        if not written[kind] or not all(map(is_there, written[kind]))
    }


def _mask_path(item: Item) -> str | None:
    return str(item.page.mask.path) if item.page.mask else None


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def _differences(
    old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = ""
) -> Iterator[tuple[str, Any, Any]]:
    """Each option, or key of a section of the config, that has changed, with its two values."""
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict) and (prefix or key in SECTIONS):
            yield from _differences(before, after, f"{prefix}{key}.")
        elif before != after:
            yield f"{prefix}{key}", before, after


def _in_words(key: str, before: Any, after: Any) -> str:
    name = key if key.partition(".")[0] in SECTIONS else f"--{key.replace('_', '-')}"
    if before is None:
        return f"{name} is new"
    if after is None:
        return f"{name} is no longer given"
    if key == "model":
        return "--model has changed"
    if key == "examples":  # A new release may make another model of the same patches.
        return "--examples give other classes (the folder's model.json, as --model, keeps the old)"
    return f"{name} was {json.dumps(before)}, now {json.dumps(after)}"
