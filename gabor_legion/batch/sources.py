"""Which of a run's input files the record knows, wherever they are now."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from gabor_legion.batch.digests import checksum, digest
from gabor_legion.batch.job import Item
from gabor_legion.batch.record import Entry


class Fingerprints:
    """The checksums of input files. Each is taken once, and only if the record's is out of date."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._recorded = {(entry.source, entry.stamp): entry.checksum for entry in entries}
        self._taken: dict[Path, tuple[str, str]] = {}

    def of(self, path: Path) -> tuple[str, str]:
        """A file's stamp and checksum; empty if it cannot be read, which its task will report."""
        if path not in self._taken:
            now = stamp(path)
            try:
                self._taken[path] = now, self._recorded.get((str(path), now)) or checksum(path)
            except OSError:
                self._taken[path] = "", ""
        return self._taken[path]

    def checksum(self, path: Path) -> str:
        return self.of(path)[1]

    def basis(self, item: Item, *, side_files: bool = True) -> str:
        """The checksums of the other files that are read with a picture."""
        page = item.page
        files = [*([page.mask.path] if page.mask else []), *(page.side_files if side_files else ())]
        return " ".join(map(self.checksum, files))

    def of_all(self, items: Sequence[Item]) -> str:
        """A key for the items' pixels, whatever their names and order."""
        return digest(sorted((self.checksum(item.page.path), self.basis(item)) for item in items))


def earlier_names(
    entries: Mapping[str, Entry],
    results: Collection[str],
    fingerprints: Fingerprints,
    files: Collection[Path],
) -> dict[Path, tuple[str, int]]:
    """The name and page count of each file in the record.

    One of `files` takes the place of an absent one that has its file name and contents.
    """
    known: dict[Path, tuple[str, int]] = {}
    absent: dict[str, dict[str, Path]] = defaultdict(dict)
    for name, entry in entries.items():
        source = Path(entry.source)
        if source in files or name in results or _is_lasting_failure(entry):
            stem = name.rpartition("_p")[0] if entry.page else name
            known[source] = stem, max(entry.page or 1, known.get(source, (stem, 0))[1])
            if source not in files and entry.checksum:
                absent[source.name].setdefault(entry.checksum, source)
    for file in files:
        namesakes = absent.get(file.name) if file not in known else None
        if namesakes and (old := namesakes.pop(fingerprints.checksum(file), None)):
            known[file] = known.pop(old)
    return known


def stamp(path: Path) -> str:
    """A file's size and times, which change whenever it is written to."""
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _is_lasting_failure(entry: Entry) -> bool:
    """A failure keeps its name, unless the file was deleted and another may have replaced it."""
    source = Path(entry.source)
    return entry.outcome == "failed" and (os.path.lexists(source) or not source.parent.exists())
