"""Which image a file of marks belongs to, going by their names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from gabor_legion.errors import InputError
from gabor_legion.io.images import SUFFIXES
from gabor_legion.io.page import Page

_WORDS = (
    "labels?|labell?ing|masks?|marks?|annotations?|annotated|scribbles?|strokes?|rois?|classes"
    "|(?:ground[ _-]?)?truth|gt|(?:simple )?segmentation|seg|ome"
)
_FORMATS = "|".join(sorted(suffix[1:] for suffix in SUFFIXES))
_ADDITIONS = (
    re.compile(rf"\.(?:{_FORMATS})$"),
    re.compile(rf"(?:^|[ _.-]+)[(\[]?(?:{_WORDS})[)\]]?$"),
    re.compile(rf"^(?:{_WORDS})(?: of | for |[ _-]+)"),
)
"""What painting programs and people add to an image's name."""
_IMAGE_WORD = re.compile(r"(?:\.ome|[ _-](?:image|img|raw))$|^(?:image|img)[ _-]")


class Pairing:
    """Finds the NAMEs of the pictures that a file of marks is for: one, or all of a stack."""

    def __init__(self, pages: Mapping[str, Page]) -> None:
        stacks: dict[Path, list[str]] = defaultdict(list)
        for name in sorted(pages, key=lambda name: (len(name), name)):
            stacks[pages[name].path].append(name)
        self._by_name = {_key(name): [name] for name in pages}
        self._by_stem: dict[str, list[tuple[Path, list[str]]]] = defaultdict(list)
        for path, names in stacks.items():
            stem = _key(path.stem)
            # The empty name serves napari's "Labels.tif", which fits if there is only one image.
            for spelling in {_key(path.name), stem, _IMAGE_WORD.sub("", stem), ""}:
                self._by_stem[spelling].append((path, names))
            if len(names) > 1:
                self._by_name.setdefault(_key(names[0].rpartition("_p")[0]), names)
                for number, name in enumerate(names, 1):
                    self._by_stem[f"{stem}_p{number:04}"].append((path, [name]))

    def find(self, folder: Path, file: Path) -> list[str]:
        """Empty if no image has the file's name. The closest spelling wins."""
        relative = PurePosixPath(_key(file.relative_to(folder).as_posix()))
        folders = relative.parent.parts
        for stem in _shortenings(relative.stem):
            if names := self._by_name.get("/".join([*folders, stem])):
                return names
            found = [each for each in self._by_stem.get(stem, []) if _lies_in(each[0], folders)]
            if len(found) == 1:
                return found[0][1]
            if found and stem:
                raise InputError(
                    f"{file}: it could be for {found[0][0]} or {found[1][0]}."
                    f" Name it as the results are named, such as {found[0][1][0]}{file.suffix}."
                )
        return []


def _shortenings(stem: str) -> Iterator[str]:
    """The name as it is, and then with one addition after another taken off."""
    shorter: str | None = stem
    while shorter is not None:
        yield (stem := shorter)
        shorter = next((rule.sub("", stem) for rule in _ADDITIONS if rule.search(stem)), None)


def _lies_in(image: Path, folders: tuple[str, ...]) -> bool:
    return not folders or tuple(map(_key, image.parent.parts[-len(folders) :])) == folders


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
