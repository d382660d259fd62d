"""Read an output folder of `segment`, without changing it."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gabor_legion.batch.digests import checksum_of, digest
from gabor_legion.batch.folder import exists
from gabor_legion.batch.inputs import find_pages
from gabor_legion.batch.record import MODEL_FILE, STATE, Contents, Entry, Record, is_side_file
from gabor_legion.batch.request import ALL_OUTPUTS, Request
from gabor_legion.batch.search import absolute
from gabor_legion.config import Config, load_config
from gabor_legion.config.values import SECTIONS
from gabor_legion.errors import InputError, UsageError
from gabor_legion.io.page import Page
from gabor_legion.io.stored_measurements import load_measurements
from gabor_legion.measure.measurements import Measurements

if TYPE_CHECKING:
    from gabor_legion.classes.model import ClassModel

_TABLES = {"regions": "regions.csv", "images": "images.csv", "report": "report.html"}
_READING = "mask", "invert_mask", "crop", "nodata", "axes"


def open_run(out: Path | str) -> Run:
    """The results that a folder holds now. A run that is writing to it may add more."""
    record = Record.of(absolute(Path(out)), "segment")
    if not record.contents.latest:
        raise UsageError(f"{out} holds no results of `gabor-legion segment`: it has no run.json.")
    return Run(record, record.contents)


class Run:
    """The results in a folder, with the settings and classes that made them."""

    def __init__(self, record: Record, contents: Contents) -> None:
        self.path, self._contents = record.path.parent, contents
        self._waiting_room = record.waiting_room
        self.numbering = contents.numbering
        """Changes whenever the model does. It is empty if each image has its own classes."""
        self.class_names = [*contents.classes, "unknown"] if contents.classes else None
        self.settings = contents.settings.get(contents.latest, {})
        """The config and options of the latest run, as the record has them."""

    @cached_property
    def results(self) -> list[Result]:
        """In order of name."""
        return [
            Result(self, name, entry)
            for name, entry in sorted(self._contents.inputs.items())
            if entry.numbering == self.numbering and entry.is_result(self.has)
        ]

    @property
    def failures(self) -> dict[str, str]:
        """The cause of each failure by name, those of earlier runs included."""
        entries = sorted(self._contents.inputs.items())
        return {
            name: (entry.cause or "").encode(errors="replace").decode()
            for name, entry in entries
            if entry.outcome == "failed"
        }

    @cached_property
    def config(self) -> Config:
        return load_config({name: self.settings[name] for name in SECTIONS})

    @cached_property
    def model(self) -> ClassModel | None:
        """Raises `UsageError` if model.json is no longer the model that made the maps."""
        if not self.numbering:
            return None
        from gabor_legion.classes.model import ClassModel

        encoded = Path(self.locate(MODEL_FILE)).read_bytes() if self.has(MODEL_FILE) else b""
        if checksum_of(encoded) != self.numbering:
            raise UsageError(
                f"{self.path / MODEL_FILE} has been changed or removed since the run."
                " Run `segment` again, with --overwrite."
            )
        return ClassModel.from_json(encoded)

    @cached_property
    def request(self) -> Request:
        """The latest call, with the sources of all other results that are still there."""
        request = self._request(self._contents.latest, self.config)
        paths = dict.fromkeys(path for path in request.selection.paths if path.exists())
        sources = dict.fromkeys(result.source for result in self.results)
        others = [
            source
            for source in sources
            if paths.keys().isdisjoint([source, *source.parents]) and source.exists()
        ]
        request = replace(request, selection=replace(request.selection, paths=[*paths, *others]))
        if "out" in self._contents.requests[self._contents.latest]:
            return request
        # Release 0.1.0 did not record the call, so the rest is told from what it left.
        kinds = {kind for result in self.results for kind in result.files}
        save = [kind for kind in ALL_OUTPUTS if kind in kinds]
        save += [kind for kind, name in _TABLES.items() if self.has(name)]
        model = self.path / MODEL_FILE if self.numbering and not request.shared else None
        return replace(request, model=model, save=save or request.save)

    @cached_property
    def measured(self) -> dict[str, Measurements]:
        """By name, the measurements of the results that have them, without their regions."""
        having = (result for result in self.results if "measurements" in result.links)
        return {result.name: result.measurements(regions=False) for result in having}

    def locate(self, name: str) -> str:
        """Where an output is, given its path below the folder: it may still be on its way."""
        if name in self._contents.arriving and exists(waiting := f"{self._waiting_room}/{name}"):
            return waiting
        return f"{self.path}/{name}"

    def has(self, name: str) -> bool:
        return exists(self.locate(name))

    def has_summary(self, name: str) -> bool:
        """Whether a file for the whole folder, such as images.csv, is among the outputs."""
        return name in self._contents.summaries and self.has(name)

    def _request(self, key: str, config: Config) -> Request:
        return Request.from_record(self._contents.requests[key], config, self.path)


@dataclass(frozen=True)
class Result:
    """The outputs of one picture."""

    run: Run
    name: str
    entry: Entry

    @property
    def source(self) -> Path:
        """The input file, which may be gone."""
        return Path(self.entry.source)

    @property
    def source_checksum(self) -> str:
        """Stays the same for as long as the source's pixels do, and which of them are data."""
        settings = self.run._contents.settings[self.entry.settings]
        reading = {key: settings[key] for key in _READING if settings.get(key) is not None}
        return digest([self.entry.checksum, self.entry.page, self.entry.basis, reading])

    @cached_property
    def links(self) -> dict[str, str]:
        """The path below the folder of each kind of output that is there."""
        return {
            path.removeprefix(f"{STATE}/").partition("/")[0]: path
            for path in self.entry.files
            if not is_side_file(path) and self.run.has(path)
        }

    @property
    def files(self) -> dict[str, Path]:
        """The same outputs by their full paths."""
        return {kind: Path(self.run.locate(path)) for kind, path in self.links.items()}

    @property
    def checksums(self) -> dict[str, str]:
        """The size and CRC-32 that each of them had when it was written."""
        return {kind: self.entry.files[path] for kind, path in self.links.items()}

    def measurements(self, *, regions: bool = True) -> Measurements:
        """Only if "measurements" is among the files. Without `regions` they take little room."""
        return load_measurements(Path(self.run.locate(self.links["measurements"])), regions=regions)

    def page(self) -> Page:
        """The source as the run read it, with its crop and mask. Raises `InputError`."""
        mask = Path(self.entry.mask) if self.entry.mask else None
        for path in filter(None, [self.source, mask]):
            if not os.path.exists(path):  # noqa: PTH110
                raise InputError(f"{path}: the file is no longer there.")
        selection = self.run._request(self.entry.settings, Config()).selection
        try:
            items, failures = find_pages(replace(selection, paths=[self.source], mask=mask))
        except UsageError as error:
            raise InputError(f"{self.source}: {error}") from error
        for item in items:
            if item.number == self.entry.page:
                return item.page
        changed = f"{self.source}: its pages have changed since the run."
        raise InputError(failures[0].cause if failures else changed)
