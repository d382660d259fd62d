"""From the paths that the user gave to named pictures, cropped and masked as asked."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from gabor_legion.arrays.sources import Map
from gabor_legion.batch.job import Failure, Item
from gabor_legion.batch.names import assign_names, page_names, plain_names, without_suffix
from gabor_legion.batch.search import absolute, find_files
from gabor_legion.errors import InputError, UsageError
from gabor_legion.io.calibration import PixelSize
from gabor_legion.io.collar import NoData, with_nodata
from gabor_legion.io.images import FORMATS, open_image
from gabor_legion.io.page import Page
from gabor_legion.io.summary import describe

log = logging.getLogger(__name__)

EarlierNames = Callable[[Mapping[Path, str]], Mapping[Path, tuple[str, int]]]


@dataclass(frozen=True)
class Selection:
    """Files and folders, and how to read the images in them."""

    paths: Sequence[Path]
    mask: Path | None = None
    """An image that is zero where there is no data, or a folder of them named as the inputs."""
    invert_mask: bool = False
    crop: Mapping[str, int] | None = None
    """Pixels to trim, by side."""
    pixel_size: PixelSize | None = None
    nodata: NoData = None
    """A value that means no data. Either that or "none" ends the search for a map's collar."""
    axes: str | None = None
    """A letter for each axis of a file's array, such as ZYX, in place of the file's own."""

    def __post_init__(self) -> None:
        if self.invert_mask and self.mask is None:
            raise UsageError("--invert-mask needs --mask.")

    def settings(self) -> dict[str, Any]:
        """The choices that change the results, as plain values."""
        return {
            "mask": self.mask and absolute(self.mask).name,
            "invert_mask": self.invert_mask or None,
            "crop": self.crop,
            "pixel_size": self.pixel_size and list(astuple(self.pixel_size)),
            "nodata": self.nodata,
            "axes": self.axes,
        }

    def arguments(self) -> list[str]:
        """The options that make these choices on the command line."""
        size = self.pixel_size
        options = {
            "--mask": self.mask,
            "--crop": self.crop and ",".join(f"{side}={by}" for side, by in self.crop.items()),
            "--pixel-size": size and f"{size.x}x{size.y}{size.unit}",
            "--nodata": self.nodata,
            "--axes": self.axes,
        }
        given = [(name, str(value)) for name, value in options.items() if value is not None]
        return [*chain.from_iterable(given), *["--invert-mask"] * self.invert_mask]


def find_pages(
    selection: Selection,
    *,
    skip: Sequence[Path] = (),
    earlier: EarlierNames = lambda files: {},
    map: Map = map,
) -> tuple[list[Item], list[Failure]]:
    """The pictures in order of name, and the files whose headers could not be read.

    `earlier` tells which of the files already have results, and under which names.
    """
    files = find_files(selection.paths, [*skip, *filter(None, [selection.mask])])
    if not files:
        raise UsageError(
            f"no image found in {', '.join(str(path) for path in selection.paths[:3])}."
            f" The formats are {FORMATS}."
        )
    plain = plain_names(files, [absolute(path) for path in selection.paths])
    masks = _Masks(selection.mask) if selection.mask else None
    opened = dict(zip(files, map(partial(_open, selection, masks), plain.items()), strict=True))
    pages = {file: found if isinstance(found, list) else [] for file, found in opened.items()}
    causes = {file: found for file, found in opened.items() if isinstance(found, str)}
    names = assign_names(plain, {file: len(pages[file]) for file in files}, earlier(plain))
    items = [
        Item(name, page, number if len(stack) > 1 else None)
        for file, stack in pages.items()
        for number, (name, page) in enumerate(
            zip(page_names(names[file], len(stack)), stack, strict=False), 1
        )
    ]
    for line in describe(filter(None, pages.values())):
        log.info("%s", line)
    for cause in causes.values():
        log.error("Failed: %s", cause)
    failures = [Failure(names[file], file, cause) for file, cause in causes.items()]
    return sorted(items, key=lambda item: item.name), failures


def _open(
    selection: Selection, masks: "_Masks | None", named: tuple[Path, str]
) -> list[Page] | str:
    """A file's pages, or why it has none."""
    file, name = named
    try:
        pages = open_image(file, axes=selection.axes)
        pages = [with_nodata(page, selection.nodata) for page in pages]
        if masks:
            pages = masks.applied(pages, name, selection.invert_mask)
        return [_as_asked(page, selection) for page in pages]
    except InputError as error:
        return str(error)


def _as_asked(page: Page, selection: Selection) -> Page:
    if selection.pixel_size:
        page = replace(page, pixel_size=selection.pixel_size, ground=None)
    return page.cropped(**selection.crop) if selection.crop else page


class _Masks:
    """One mask for every input, or a folder with a mask for each."""

    def __init__(self, path: Path) -> None:
        self._path = absolute(path)
        self._by_name: dict[str, list[Path]] = {}
        self._only: list[Page] = []
        if path.is_dir():
            for file, name in plain_names(find_files([path]), [self._path]).items():
                for spelling in {name, without_suffix(name)}:
                    self._by_name.setdefault(spelling, []).append(file)
            return
        try:
            self._only = open_image(self._path)
        except InputError as error:
            raise UsageError(f"--mask {error}") from error

    def applied(self, pages: list[Page], name: str, invert: bool) -> list[Page]:
        masks = self._only or open_image(self._find(pages[0].path, name))
        masks = masks * len(pages) if len(masks) == 1 else masks
        about = f"{pages[0].path}: its mask {masks[0].path}"
        if len(masks) != len(pages):
            raise InputError(f"{about} has {len(masks)} pages, not {len(pages)}.")
        for page, mask in zip(pages, masks, strict=True):
            if mask.shape != page.shape:
                sizes = [f"{cols} x {rows}" for rows, cols in (mask.shape, page.shape)]
                raise InputError(f"{about} is {sizes[0]} pixels, not {sizes[1]}.")
        return [
            replace(page, mask=mask, invert_mask=invert)
            for page, mask in zip(pages, masks, strict=True)
        ]

    def _find(self, image: Path, name: str) -> Path:
        found = self._by_name.get(name) or self._by_name.get(without_suffix(name), [])
        if len(found) != 1:
            problem = "more than one mask" if found else "no mask"
            raise InputError(f"{image}: {self._path} has {problem} named {without_suffix(name)}.")
        return found[0]
