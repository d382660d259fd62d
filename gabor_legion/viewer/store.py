"""OUT/marks: a `Marking` as the ordinary files that `segment --marks` reads."""

import itertools
import logging
import shutil
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from gabor_legion.io.atomic import atomic_path
from gabor_legion.io.marks import MarkMap, read_marks, write_classes, write_marks
from gabor_legion.io.marks.legend import LEGEND, read_legend
from gabor_legion.io.page import Page
from gabor_legion.viewer import method
from gabor_legion.viewer.marking import Marking

log = logging.getLogger(__name__)

BASE_MODEL = "base.model"
"""A model.json by another name, since a .json file among marks would be read as GeoJSON."""

Writer = Callable[[Path], None]


def load(folder: Path, pages: Mapping[str, Page], base: bytes | None) -> tuple[Marking, str]:
    """The marks in any folder, whatever program made them, and their digest."""
    marks = read_marks(folder, pages, known=method.class_names(base), complete=False)
    maps = {name: MarkMap.of(source) for name, source in marks.sources.items()}
    return Marking(tuple(marks.names), marks.colours, maps, base), marks.digest


class Store:
    """A save is whole or not at all, wherever the program may be killed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._next, self._last = (
            self.folder.with_name(f".{self.folder.name}-{role}") for role in ("next", "last")
        )
        if self._last.exists() and not self.folder.exists():
            self._last.rename(self.folder)

    def stamp(self) -> dict[str, tuple[int, int]]:
        """The size and time of each file, by which to notice what other programs do."""
        paths = {path.relative_to(self.folder).as_posix(): path for path in self.folder.rglob("*")}
        return {
            name: (status.st_size, status.st_mtime_ns)
            for name, path in paths.items()
            if not path.name.startswith(".") and path.is_file() and (status := path.stat())
        }

    def save(self, old: Marking, new: Marking) -> None:
        """Bring the folder from `old`, which it holds if it holds anything, to `new`."""
        is_own = self._is_written_as(old)
        writers = _changes(old if is_own else Marking(), new)
        if is_own and len(writers) <= 1:
            for write in writers:
                write(self.folder)
            return

        # The files must change together, so they are written to a copy, which takes the place.
        for leftover in self._next, self._last:
            shutil.rmtree(leftover, ignore_errors=True)
        if is_own:
            shutil.copytree(self.folder, self._next)
        self._next.mkdir(exist_ok=True)
        for write in writers:
            write(self._next)
        is_kept = not is_own and self.stamp()
        if self.folder.exists():
            self.folder.rename(self._last)
        self._next.rename(self.folder)
        if is_kept:
            self._keep_last()
        shutil.rmtree(self._last, ignore_errors=True)

    def _is_written_as(self, marking: Marking) -> bool:
        """Whether the files are those that `save` writes. Others cannot be changed one by one."""
        files = {LEGEND, *(f"{name}.tif" for name in marking.maps)}
        if set(self.stamp()) != files | ({BASE_MODEL} if marking.base else set()):
            return False
        legend = [(entry.value, entry.name) for entry in read_legend(self.folder / LEGEND)]
        return legend == list(enumerate(marking.names, 1))

    def _keep_last(self) -> None:
        places = (
            self.folder.with_name(f"{self.folder.name}-before-{n}") for n in itertools.count(1)
        )
        place = self._last.rename(next(place for place in places if not place.exists()))
        log.warning(
            "The marks were saved as label images. The files as they were are in %s.", place
        )


def _changes(old: Marking, new: Marking) -> list[Writer]:
    writers: list[Writer] = [
        partial(_write_map, name, new.maps.get(name))
        for name in {*old.maps, *new.maps}
        if old.maps.get(name) is not new.maps.get(name)
    ]
    if (old.names, old.colours) != (new.names, new.colours):
        writers.append(partial(_write_legend, new))
    if old.base != new.base:
        writers.append(partial(_write_base, new.base))
    return writers


def _write_map(name: str, marks: MarkMap | None, folder: Path) -> None:
    if marks:
        write_marks(folder, name, marks)
    else:
        (folder / f"{name}.tif").unlink()


def _write_legend(marking: Marking, folder: Path) -> None:
    if marking.names:
        write_classes(folder, marking.names, marking.colours)
    else:
        (folder / LEGEND).unlink()


def _write_base(base: bytes | None, folder: Path) -> None:
    if base:
        with atomic_path(folder / BASE_MODEL) as draft:
            draft.write_bytes(base)
    else:
        (folder / BASE_MODEL).unlink()
