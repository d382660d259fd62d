"""Find the image files under some paths."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from gabor_legion.batch.record import written_files
from gabor_legion.io.images import SUFFIXES, image_format

log = logging.getLogger(__name__)

_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"}


def absolute(path: Path) -> Path:
    """Unlike `resolve`, this keeps the names of links, which are the names that the user knows."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def find_files(paths: Sequence[Path], skip: Sequence[Path] = ()) -> list[Path]:
    """Every image once, and every folder that cannot be listed, so that it fails by name.

    Hidden files, the tool's own outputs and the paths in `skip` are passed over.
    """
    seen = {os.path.realpath(path) for path in skip} - {os.path.realpath(path) for path in paths}
    skipped = frozenset(seen)
    found: dict[str, Path] = {}
    for path in sorted(map(absolute, paths)):
        if path.is_dir():
            files = list(_walk(path, seen, frozenset()))
        elif _is_image(path):
            files = [path]
        else:
            log.warning("Passed over %s: not an image.", path)
            continue
        folders = {folder: os.path.realpath(folder) for folder in {file.parent for file in files}}
        for file in files:
            found.setdefault(f"{folders[file.parent]}{os.sep}{file.name}", file)
    return [file for real, file in found.items() if real not in skipped]


def _is_image(path: Path) -> bool:
    """A file that is named outright may have any suffix."""
    if not path.is_file() or path.name.startswith("._"):
        return False
    return path.suffix.lower() in SUFFIXES or image_format(path) is not None


def _walk(folder: Path, seen: set[str], outputs: frozenset[Path]) -> Iterator[Path]:
    real = os.path.realpath(folder)
    if real in seen:
        return
    seen.add(real)
    try:
        with os.scandir(folder) as listing:
            # A folder is found under its own name before any link to it.
            entries = sorted(listing, key=lambda entry: (entry.is_symlink(), entry.name))
    except OSError:
        yield folder
        return
    outputs |= written_files(folder, [entry.name for entry in entries])
    for entry in entries:
        path = folder / entry.name
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            continue
        if os.path.isdir(entry):  # noqa: PTH112
            yield from _walk(path, seen, outputs)
        elif path.suffix.lower() in SUFFIXES and path not in outputs and not _is_special(path):
            yield path


def _is_special(path: Path) -> bool:
    """Reading a pipe would hang. A broken link is not special: it is an input that is missing."""
    return os.path.exists(path) and not path.is_file()  # noqa: PTH110
