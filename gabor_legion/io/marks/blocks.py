"""Marks in memory. They are mostly empty or flat, so even those of a huge image pack small."""

import zlib
from collections.abc import Iterator
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from gabor_legion.arrays.sources import Pixels, Source, Window
from gabor_legion.arrays.windows import windows, within

BLOCK = 512


class MarkMap:
    """A `Source` of numbers, kept as compressed blocks. Blocks of zeros take no room."""

    def __init__(self, shape: tuple[int, int], dtype: DTypeLike = np.uint8) -> None:
        self.shape, self._dtype = shape, np.dtype(dtype)
        self._blocks: dict[tuple[int, int], bytes] = {}

    @classmethod
    def of(cls, source: Source) -> Self:
        """A copy that can be written to."""
        copy = cls(source.shape)
        for window in windows(source.shape, BLOCK):
            copy.write(window, source.read(window)[0][..., 0])
        return copy

    def __bool__(self) -> bool:
        """Whether any pixel is marked."""
        return bool(self._blocks)

    def read(self, window: Window) -> Pixels:
        window = bounded(window, self.shape)
        numbers = np.zeros([axis.stop - axis.start for axis in window], self._dtype)
        for corner, in_block, in_window in _overlaps(window):
            if corner in self._blocks:
                numbers[in_window] = self._block(corner)[in_block]
        return numbers[..., np.newaxis], None

    def write(self, window: Window, numbers: np.ndarray) -> None:
        """Replace the window with `numbers`, shaped (rows, columns)."""
        for corner, in_block, in_window in _overlaps(bounded(window, self.shape)):
            block = self._block(corner).copy()
            block[in_block] = numbers[in_window]
            if block.any():
                self._blocks[corner] = zlib.compress(block.data, 1)
            else:
                self._blocks.pop(corner, None)

    def filled(self) -> Iterator[Window]:
        """The blocks that hold a mark, in row-major order."""
        for top, left in sorted(self._blocks):
            yield bounded(np.s_[top : top + BLOCK, left : left + BLOCK], self.shape)

    def content(self) -> Iterator[bytes]:
        """What to hash in order to notice a change."""
        for corner in sorted(self._blocks):
            yield f"{corner}{zlib.crc32(self._block(corner).data)}".encode()

    def _block(self, corner: tuple[int, int]) -> np.ndarray:
        if corner not in self._blocks:
            return np.zeros((BLOCK, BLOCK), self._dtype)
        return np.frombuffer(zlib.decompress(self._blocks[corner]), self._dtype).reshape(BLOCK, -1)


def bounded(window: Window, shape: tuple[int, int]) -> Window:
    """The part of a window that lies in the image, with no open end."""
    rows, cols = (slice(*axis.indices(side)[:2]) for axis, side in zip(window, shape, strict=True))
    return rows, cols


def _overlaps(window: Window) -> Iterator[tuple[tuple[int, int], Window, Window]]:
    """Each block's corner, and what it shares with the window, counted from the start of each."""
    rows, cols = window
    starts = (range(axis.start // BLOCK * BLOCK, axis.stop, BLOCK) for axis in window)
    for top, left in product(*starts):
        block = np.s_[top : top + BLOCK, left : left + BLOCK]
        shared = (
            slice(max(top, rows.start), min(top + BLOCK, rows.stop)),
            slice(max(left, cols.start), min(left + BLOCK, cols.stop)),
        )
        yield (top, left), within(shared, block), within(shared, window)
