"""Lets code that compares neighbouring labels see across the seams between tiles."""

import numpy as np

from gabor_legion.arrays.sources import Window

OUTSIDE = -1


class Margins:
    """Remembers the last `width` rows and columns of tiles that come in row-major order."""

    def __init__(self, shape: tuple[int, int], width: int) -> None:
        self._width = width
        self._above = np.full((width, shape[1]), OUTSIDE, np.int32)
        self._left = np.empty((0, width), np.int32)

    def extend(self, window: Window, labels: np.ndarray) -> np.ndarray:
        """The tile with a margin above it and to its left, OUTSIDE beyond the image."""
        width, columns = self._width, window[1]
        block = np.empty((labels.shape[0] + width, labels.shape[1] + width), np.int32)
        block[width:, width:] = labels
        block[:width, width:] = self._above[:, columns]
        block[:, :width] = self._left if columns.start else OUTSIDE
        self._above[:, columns] = block[-width:, width:]
        self._left = block[:, -width:].copy()
        return block
