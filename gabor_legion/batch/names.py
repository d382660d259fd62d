"""The NAME of each input's outputs: short, never shared, and the same on every run."""

import os
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count
from pathlib import Path, PurePath, PurePosixPath


def page_names(name: str, pages: int) -> list[str]:
    """A file's NAME for each of its pages."""
    return [name] if pages <= 1 else [f"{name}_p{number:04}" for number in range(1, pages + 1)]


def plain_names(files: Sequence[Path], inputs: Sequence[Path]) -> dict[Path, str]:
    """Each file's path below the common folder of the inputs, with its suffix."""
    paths = below_common_folder(files, [path if path.is_dir() else path.parent for path in inputs])
    # Bytes that are not UTF-8 could not go into the tables.
    return {
        file: os.fsencode(path).decode(errors="replace")
        for file, path in zip(files, paths, strict=True)
    }


def below_common_folder(files: Sequence[PurePath], folders: Sequence[PurePath]) -> list[str]:
    """Folders on two drives of Windows have none in common, so there the drive comes first."""
    depth = len(set.intersection(*({folder, *folder.parents} for folder in set(folders))))
    if depth:
        return ["/".join(file.parts[depth:]) for file in files]
    return ["/".join([*re.findall(r"[^\\/:?]+", file.drive), *file.parts[1:]]) for file in files]


def listed(names: Sequence[str]) -> str:
    """The first few names, for a sentence."""
    if len(names) > 3:
        return f"{', '.join(names[:3])} and {len(names) - 3} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def without_suffix(name: str) -> str:
    return posixpath.splitext(name)[0]


def assign_names(
    plain: Mapping[Path, str], pages: Mapping[Path, int], earlier: Mapping[Path, tuple[str, int]]
) -> dict[Path, str]:
    """Drop each suffix unless names would then clash; if they still do, add ~2, ~3 and so on.

    `earlier` has the name and page count of each file that already has results. These names stay.
    """
    nearest = {PurePosixPath(folder) for folder in set(map(posixpath.dirname, plain.values()))}
    folders = {str(folder) for each in nearest for folder in (each, *each.parents)}
    # The outputs of a.png may not take the place of a folder called a.tif.
    reserved = {_key(without_suffix(folder)) for folder in folders if PurePosixPath(folder).suffix}
    owners = {key: file for file, known in earlier.items() for key in _keys(*known)}
    demand = Counter(
        key for file, name in plain.items() for key in _keys(without_suffix(name), pages[file])
    )
    names = {}
    for file, full in sorted(plain.items(), key=lambda pair: (pair[0] not in earlier, pair[1])):
        short = without_suffix(full)
        unique = all(demand[key] == 1 and key not in reserved for key in _keys(short, pages[file]))
        choices = chain(
            earlier[file][:1] if file in earlier else [],
            [short] if unique else [],
            [full],
            (f"{full}~{number}" for number in count(2)),
        )
        names[file] = next(
            name
            for name in choices
            if all(owners.get(key, file) == file for key in _keys(name, pages[file]))
        )
        owners.update(dict.fromkeys(_keys(names[file], pages[file]), file))
    return names


def _keys(name: str, pages: int) -> Iterator[str]:
    return map(_key, page_names(name, pages))


def _key(name: str) -> str:
    """Names that differ only in case or in how accents are coded are one file on many disks."""
    return unicodedata.normalize("NFC", name).casefold()
