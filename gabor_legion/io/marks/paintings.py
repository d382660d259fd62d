"""Marks in an image file, before it is known which class each value or colour stands for."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np

from gabor_legion.arrays.sources import Window
from gabor_legion.arrays.windows import windows
from gabor_legion.errors import InputError
from gabor_legion.io.marks.blocks import BLOCK, MarkMap
from gabor_legion.io.marks.legend import Colour
from gabor_legion.io.page import Page

ROUNDING = 4
"""Editors store colour times opacity, which shifts a faint pixel's colour by up to this much."""

_LEAST_ALPHA = 64
_MOST_PAINTS = 2**16
_GREY, _RGB = 1 << 24, 2 << 24
"""A paint is one of these flags plus a value or a packed colour. Zero is no paint."""


class Painting:
    """The paint of each pixel of a page that was opened raw, and a census of the paints."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.counts: Counter[int] = Counter()
        self.solid: set[int] = set()
        """Paints that somewhere touch no other paint, unlike the blends along an edge."""
        self.is_layer = False
        """Whether some pixels are transparent, which makes black and white mere colours."""
        self.tolerance = 0
        self._paints = MarkMap(page.shape, np.uint32)
        for window, values in _blocks(page):
            self._add(window, values)

    @property
    def is_grey(self) -> bool:
        return not self.is_layer and all(value_of(paint) is not None for paint in self.counts)

    def numbered(self, classes: Mapping[int, int], shape: tuple[int, int]) -> MarkMap:
        """The class of each pixel's paint, cut to `shape`."""
        paints = np.array([0, *sorted(self.counts)], np.uint32)
        numbers = np.array([classes.get(paint, 0) for paint in paints.tolist()], np.uint8)
        marks = MarkMap(shape)
        for window in self._paints.filled():
            if window[0].start < shape[0] and window[1].start < shape[1]:
                block = self._paints.read(window)[0][..., 0]
                marks.write(window, numbers[np.searchsorted(paints, block)])
        return marks

    def _add(self, window: Window, values: np.ndarray) -> None:
        paints = self._greys(values[..., 0]) if values.shape[2] == 1 else self._colours(values)
        found, counts = np.unique_counts(paints[paints > 0])
        self.counts.update(dict(zip(found.tolist(), counts.tolist(), strict=True)))
        if len(self.counts) > _MOST_PAINTS:
            raise InputError(f"{self.page.path}: it is a picture, not marks. Save the marks alone.")
        if doubtful := list(set(found.tolist()) - self.solid):
            self.solid.update(_solid(paints, doubtful, self.tolerance))
        self._paints.write(window, paints)

    def _greys(self, values: np.ndarray) -> np.ndarray:
        if values.min() < 0 or values.max() >= _GREY or (values != values.round()).any():
            raise InputError(
                f"{self.page.path}: negative, fractional or huge values are no classes."
                " Save a label image, with 0 for unmarked pixels."
            )
        return values.astype(np.uint32) | _GREY

    def _colours(self, values: np.ndarray) -> np.ndarray:
        if values.shape[2] > 4 or values.dtype not in (np.uint8, np.uint16):
            raise InputError(
                f"{self.page.path}: {values.shape[2]} bands of {values.dtype} are neither a label"
                " image nor colours. Save one band of class numbers."
            )
        levels = (values >> 8 * (values.itemsize - 1)).astype(np.uint32)
        red, green, blue = (levels[..., band if values.shape[2] > 2 else 0] for band in range(3))
        paints = _RGB | red << 16 | green << 8 | blue
        if values.shape[2] == 3 or (alpha := levels[..., -1]).min() == 255:
            return paints
        self.is_layer = True
        if not alpha.any():
            return np.zeros_like(paints)
        if ((alpha > 0) & (alpha < 255)).any():
            self.tolerance = ROUNDING
        # A pixel on a stroke's smoothed edge counts if the stroke covers half of it.
        strongest = np.maximum.reduce(list(_neighbours(alpha)))
        return np.where((alpha >= _LEAST_ALPHA) & (2 * alpha >= strongest), paints, 0)


def value_of(paint: int) -> int | None:
    """The grey value, or None for a colour."""
    if paint & _GREY:
        return paint - _GREY
    red, green, blue = colour_of(paint)
    return red if red == green == blue else None


def colour_of(paint: int) -> Colour:
    if paint & _RGB:
        return paint >> 16 & 255, paint >> 8 & 255, paint & 255
    value = paint - _GREY
    level = value if value < 256 else min(value >> 8, 255)
    return level, level, level


def _blocks(page: Page) -> Iterator[tuple[Window, np.ndarray]]:
    """The page's blocks, with nothing decoded twice. Pixels without data are zero."""
    height = -(-page.raster.chunk[0] // BLOCK) * BLOCK if page.orientation == 1 else page.shape[0]
    for top in range(0, page.shape[0], height):
        values, valid = page.read(np.s_[top : top + height, :])
        values = np.atleast_3d(values)
        if valid is not None:
            values[~valid] = 0
        for rows, cols in windows(values.shape[:2], BLOCK):
            yield np.s_[top + rows.start : top + rows.stop, cols], values[rows, cols]


def _neighbours(block: np.ndarray) -> Iterator[np.ndarray]:
    """The block shifted to each place of a 3 x 3 neighbourhood."""
    padded, (rows, cols) = np.pad(block, 1, "edge"), block.shape
    for down, right in product(range(3), repeat=2):
        yield padded[down : down + rows, right : right + cols]


def _solid(paints: np.ndarray, among: list[int], tolerance: int) -> list[int]:
    where = np.isin(paints, among)
    own = paints[where]
    alone = np.ones(len(own), bool)
    for shifted in _neighbours(paints):
        other = shifted[where]
        same = (other == own) | (other == 0)
        if tolerance:
            steps = own.view(np.uint8).astype(np.int16) - other.view(np.uint8)
            same |= abs(steps).reshape(-1, 4).max(axis=1) <= tolerance
        alone &= same
    return np.unique(own[alone]).tolist()
