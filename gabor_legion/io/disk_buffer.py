"""A picture that waits on disk: it arrives in windows and leaves in rows."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gabor_legion.arrays.sources import Window


class DiskBuffer:
    """Every `step`-th pixel of some planes, in an unnamed file in `folder`.

    Pixels are picked, not averaged, since the mean of two labels or two phases means nothing.
    """

    def __init__(
        self, folder: Path, shape: tuple[int, int, int], dtype: np.dtype, step: int
    ) -> None:
        self._planes, self._dtype, self._step = shape[0], dtype, step
        self.shape = self._reduced(shape[1]), self._reduced(shape[2])
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._blocks: dict[range, list[tuple[slice, int]]] = defaultdict(list)
        """By their rows: each window's columns, and its place in the file."""

    def add(self, window: Window, planes: np.ndarray) -> None:
        """Take a window's values, shaped (planes, rows, columns)."""
        rows, cols = (slice(self._reduced(axis.start), self._reduced(axis.stop)) for axis in window)
        kept = planes[:, *(slice(-axis.start % self._step, None, self._step) for axis in window)]
        self._blocks[range(rows.start, rows.stop)].append((cols, self._file.seek(0, os.SEEK_END)))
        self._file.write(np.ascontiguousarray(kept).data)

    def rows(self, plane: int, top: int, bottom: int) -> np.ndarray:
        """These rows of a plane, at their full width."""
        band = np.empty((bottom - top, self.shape[1]), self._dtype)
        for rows, blocks in self._blocks.items():
            first, last = max(top, rows.start), min(bottom, rows.stop)
            for cols, start in blocks if first < last else ():
                part = np.empty((last - first, cols.stop - cols.start), self._dtype)
                self._file.seek(start + (plane * len(rows) + first - rows.start) * part[0].nbytes)
                self._file.readinto(part.data)
                band[first - top : last - top, cols] = part
        return band

    def tiles(self, side: int) -> Iterator[np.ndarray]:
        """Plane by plane, in row-major order."""
        height, width = self.shape
        for plane in range(self._planes):
            for top in range(0, height, side):
                band = self.rows(plane, top, min(top + side, height))
                yield from (band[:, left : left + side] for left in range(0, width, side))

    def close(self) -> None:
        self._file.close()

    def _reduced(self, place: int) -> int:
        return -(-place // self._step)
