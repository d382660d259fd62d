"""A folder of marks, paired with the images of a run and numbered as one set of classes."""

import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from gabor_legion.arrays.sources import Source
from gabor_legion.errors import InputError, UsageError
from gabor_legion.io import images
from gabor_legion.io.atomic import atomic_path
from gabor_legion.io.marks import annotations, paints
from gabor_legion.io.marks.annotations import Annotations
from gabor_legion.io.marks.blocks import MarkMap
from gabor_legion.io.marks.legend import LEGEND, Colour, hex_code, read_legend
from gabor_legion.io.marks.numbering import Numbering, number_in
from gabor_legion.io.marks.paintings import Painting, value_of
from gabor_legion.io.marks.pairing import Pairing
from gabor_legion.io.marks.shapes import Drawing, Shape
from gabor_legion.io.page import Page, count_of
from gabor_legion.io.writing import write_numbers

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Marks:
    """The classes, and each marked image's class numbers, in which 0 is unmarked."""

    names: list[str]
    """Class k is `names[k - 1]`. A gap in the numbering is called "class k" and has no marks."""
    sources: dict[str, Source]
    """By the NAME of the image."""
    colours: dict[int, str]
    """The colours that the user gave, as #rrggbb by class number."""
    digest: str
    """It changes with any name or mark, and not with how or where they are stored."""


def read_marks(
    folder: Path, pages: Mapping[str, Page], *, known: Sequence[str] = (), complete: bool = True
) -> Marks:
    """The marks in a folder, or in one file, for these pages by NAME.

    `known` are a saved model's classes, which keep their numbers. `complete` demands enough marks
    to learn from.
    """
    try:
        reader = _Reader(folder, pages, known)
    except InputError as error:
        raise UsageError(f"marks: {error}") from error
    except OSError as error:
        raise UsageError(f"marks: {error.filename}: {error.strerror}.") from error
    names = reader.numbering.names
    if complete and not reader.marked:
        raise UsageError(f"{folder} has no marks. Save label images, strokes or GeoJSON there.")
    if complete and not known and len(reader.marked) == 1:
        raise UsageError(
            f"{folder} marks only one class, {names[min(reader.marked) - 1]!r}. Mark a second one,"
            f" such as the background. If 0 is a class, give it a name in {LEGEND}."
        )
    if complete:
        classes = (names[number - 1] for number in sorted(reader.marked))
        log.info(
            "Read marks for %s: %s.", count_of(len(reader.sources), "image"), ", ".join(classes)
        )
    digest = hashlib.sha256(ascii(names).encode())
    for name, source in sorted(reader.sources.items()):
        digest.update(ascii(name).encode() + b"".join(source.content()))
    colours = {number: hex_code(colour) for number, colour in reader.colours.items() if number}
    return Marks(names, dict(sorted(reader.sources.items())), colours, digest.hexdigest()[:12])


def write_marks(folder: Path, name: str, source: Source) -> None:
    """Save an image's class numbers as the label image NAME.tif."""
    with atomic_path(folder / f"{name}.tif") as draft:
        write_numbers(draft, source)


class _Reader:
    """Pairs each file with its images, and then numbers what all of them hold."""

    def __init__(self, path: Path, pages: Mapping[str, Page], known: Sequence[str]) -> None:
        self.numbering = Numbering(known)
        self.sources: dict[str, MarkMap | Drawing] = {}
        self.colours: dict[int, Colour] = {}
        self.marked: set[int] = set()
        self._pages, self._origins = pages, dict[str, Path]()
        self._paintings: dict[str, Painting] = {}
        self._shapes: dict[str, list[Shape]] = {}
        self._shape_colours: dict[str | int, Colour] = {}

        folder = path.parent if path.is_file() else path
        pairing = Pairing(pages)
        for file in [path] if path.is_file() else _files(folder):
            is_drawn = file.suffix.lower() in annotations.SUFFIXES
            (self._add_shapes if is_drawn else self._add_image)(file, pairing.find(folder, file))
        self._number(folder / LEGEND)

    def _add_image(self, file: Path, names: list[str]) -> None:
        if not names:
            raise _unpaired(file)
        layers = images.open_image(file, raw=True)
        if images.image_format(file) == "JPEG":
            raise InputError(f"{file}: JPEG changes the values of marks. Save them as PNG or TIFF.")
        if len(layers) != len(names):
            raise InputError(
                f"{file}: it has {len(layers)} pages, and its image {len(names)}."
                f" Marks for one page are named like {names[0]}{file.suffix}."
            )
        for name, layer in zip(names, layers, strict=True):
            page = self._pages[name]
            if layer.shape not in (page.shape, page.uncropped_shape):
                sizes = [f"{cols} x {rows}" for rows, cols in (layer.shape, page.uncropped_shape)]
                raise InputError(f"{file}: it is {sizes[0]} pixels, but {page.path} is {sizes[1]}.")
            self._claim(name, file)
            self._paintings[name] = Painting(layer)

    def _add_shapes(self, file: Path, names: list[str]) -> None:
        drawn = Annotations(file)
        if not drawn.planes:
            return
        if not names:
            # A layer of QGIS belongs to no one image: it marks every map that it overlaps.
            found = {name: drawn.on_the_map(page) for name, page in self._pages.items()}
            if drawn.is_from_qupath or not any(found.values()):
                raise _unpaired(file)
        elif max(drawn.planes) >= len(names) or (len(names) > 1 and not drawn.is_from_qupath):
            raise InputError(
                f"{file}: its shapes do not fit the {len(names)} pages of its image."
                f" Marks for one page are named like {names[0]}{file.suffix}."
            )
        else:
            found = {name: drawn.on(self._pages[name], plane) for plane, name in enumerate(names)}
            if not any(found.values()):
                raise InputError(f"{file}: its shapes lie outside {self._pages[names[0]].path}.")
        self._shape_colours |= drawn.colours
        for name in filter(found.get, found):
            if name not in self._shapes:
                self._claim(name, file)
            self._shapes.setdefault(name, []).extend(found[name])

    def _claim(self, name: str, file: Path) -> None:
        if (other := self._origins.setdefault(name, file)) != file:
            raise InputError(f"{other} and {file} are both for {name}. Keep one of them.")

    def _number(self, legend_file: Path) -> None:
        """Classes with a bare number come first, then the legend's, then colours, then names."""
        legend, paintings = read_legend(legend_file), list(self._paintings.values())
        labelled = paints.label_images(paintings, legend)
        labels = {shape.label: name for name, shapes in self._shapes.items() for shape in shapes}
        values = {paint: value_of(paint) or 0 for each in labelled for paint in each.counts}
        bare = {*values.values(), *labels} - {entry.value for entry in legend}
        numbers: dict[object, int] = {
            label: self._class_of(label, labels.get(label))
            for label in bare
            if isinstance(label, int) or number_in(label)
        }
        with _blaming(legend_file):
            listed = paints.number_legend(legend, self.numbering)
        numbers |= {entry.value: number for entry, number in listed.items()}
        by_value = {paint: numbers[value] for paint, value in values.items()}
        coloured = [painting for painting in paintings if painting not in labelled]
        by_colour, self.colours = paints.classes_by_colour(coloured, listed, self.numbering)
        for label in sorted(labels.keys() - numbers, key=lambda x: (str(x).casefold(), x)):
            numbers[label] = self._class_of(label, labels[label])

        for name, painting in self._paintings.items():
            classes = by_value if painting in labelled else by_colour
            if marks := painting.numbered(classes, self._pages[name].shape):
                self.sources[name] = marks
                self.marked.update(classes.get(paint, 0) for paint in painting.counts)
        for name, shapes in self._shapes.items():
            pairs = [(shape, numbers[shape.label]) for shape in shapes]
            self.sources[name] = Drawing(self._pages[name].shape, pairs)
        self.marked = self.marked.union(numbers[label] for label in labels) - {0}
        self.colours |= {numbers[x]: rgb for x, rgb in self._shape_colours.items() if x in labels}
        self.colours |= {number: entry.colour for entry, number in listed.items() if entry.colour}

    def _class_of(self, label: str | int, drawn_on: str | None) -> int:
        """`drawn_on` names an image that has a shape of this class, if any has."""
        with _blaming(self._origins[drawn_on]) if drawn_on else nullcontext():
            if isinstance(label, str):
                return self.numbering.named(label)
            if drawn_on and label == 0:
                raise InputError(f"a shape has class 0. Count from 1, or name 0 in {LEGEND}.")
            return self.numbering.numbered(label)


def _files(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in images.SUFFIXES | annotations.SUFFIXES
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        and path.is_file()
    )


def _unpaired(file: Path) -> InputError:
    return InputError(
        f"{file}: no input image goes with it. Add its image to the inputs, give it its image's"
        " name, or move it out of the folder."
    )


@contextmanager
def _blaming(file: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
