"""An image or a label map of any size, read at every first, second, fourth ... pixel."""

import math
import threading
from itertools import product

import numpy as np

from gabor_legion.arrays.sources import ArraySource, Pixels, Source, Window
from gabor_legion.arrays.windows import within
from gabor_legion.io.page import Page
from gabor_legion.report.overlay import sampled

_HELD_BYTES = 2**27
"""An image up to this size is held in memory, and of a larger one an overview of this size."""
_PIECE_ROWS, _PIECE_BYTES = 512, 2**26
"""A large window is read in wide pieces, which suits files in strips as well as those in tiles."""


class Pyramid:
    def __init__(self, page: Page) -> None:
        self.shape, self._bytes_per_pixel = page.shape, page.bytes_per_pixel
        size = math.prod(page.shape) * page.bytes_per_pixel
        is_decoded_whole = math.prod(page.raster.chunk) >= math.prod(page.shape)
        self.is_held = size <= _HELD_BYTES or is_decoded_whole
        self.source: Source = ArraySource(*page.read()) if self.is_held else page
        self._overview_step = 2 ** max(math.ceil(math.log(size / _HELD_BYTES, 4)), 1)
        self._overview: Source | None = None
        self._making_overview = threading.Lock()

    def read(self, window: Window, step: int = 1) -> Pixels:
        """`step` is a power of two, and the window starts at a multiple of it."""
        if self.is_held:
            return _every(step, self.source.read(window))
        if step < self._overview_step:
            return self._gather(window, step)
        with self._making_overview:
            if self._overview is None:
                whole = np.s_[0 : self.shape[0], 0 : self.shape[1]]
                self._overview = ArraySource(*self._gather(whole, self._overview_step))
        place = sampled(window, self._overview_step)[1]
        return _every(step // self._overview_step, self._overview.read(place))

    def _gather(self, window: Window, step: int) -> Pixels:
        width = max(_PIECE_BYTES // (_PIECE_ROWS * self._bytes_per_pixel), 1)
        spans = (
            [
                slice(start, min(start + side, axis.stop))
                for start in range(axis.start, axis.stop, side)
            ]
            for axis, side in zip(window, (_PIECE_ROWS, width), strict=True)
        )
        has_data = np.ones(sampled_shape(window, step), bool)
        values = np.empty(0)
        for rows, columns in product(*spans):
            pixels, mask = self.source.read((rows, columns))
            if not values.size:
                values = np.empty((*has_data.shape, *pixels.shape[2:]), pixels.dtype)
            kept, place = sampled(within((rows, columns), window), step)
            values[place], has_data[place] = pixels[kept], True if mask is None else mask[kept]
        return values, has_data


def sampled_shape(window: Window, step: int) -> tuple[int, int]:
    rows, columns = (len(range(axis.start, axis.stop, step)) for axis in window)
    return rows, columns


def around(row: int, column: int, side: int, shape: tuple[int, int]) -> Window:
    """A square of this side with the pixel near its centre, moved and cut to fit the image."""
    starts = (
        max(min(at - side // 2, n - side), 0) for at, n in zip((row, column), shape, strict=True)
    )
    rows, columns = (slice(at, min(at + side, n)) for at, n in zip(starts, shape, strict=True))
    return rows, columns


def _every(step: int, read: Pixels) -> Pixels:
    pixels, mask = read
    return pixels[::step, ::step], None if mask is None else mask[::step, ::step]
