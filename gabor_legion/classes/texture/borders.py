"""What the textons look like on both sides of the borders between classes."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from gabor_legion.classes.gaussians import add_rows

SIDES = np.array([[0, -3], [1, 4]])
"""Where a border's sides are looked at, close by and further in, from the cell before it."""


class Borders(NamedTuple):
    """One row for each pair of classes that touch."""

    pairs: np.ndarray
    """Shaped (borders, 2), the lower class first."""
    length: np.ndarray
    """In sides of cells."""
    sides: np.ndarray
    """The sum of the textons along the border, shaped (borders, 2, depths, entries)."""
    jumps: np.ndarray
    """The sum of the squared differences between facing cells, shaped (borders, entries)."""

    @classmethod
    def none(cls, entries: int) -> Self:
        return cls.along(np.zeros((0, 2), int), np.zeros((0, *SIDES.shape, entries), np.float32))

    @classmethod
    def of(cls, vectors: np.ndarray, classes: np.ndarray) -> Self:
        cells = np.arange(classes.size).reshape(classes.shape)
        sides = []
        for grid, index in [(classes, cells), (classes.T, cells.T)]:
            across, along = np.nonzero(grid[:-1] != grid[1:])
            outwards = across[:, None, None] + SIDES
            sides.append(index[np.clip(outwards, 0, len(grid) - 1), along[:, None, None]])
        looked_at = np.concatenate(sides)
        textons = vectors.reshape(classes.size, -1).take(looked_at, axis=0)
        return cls.along(classes.take(looked_at[..., 0]), textons)

    @classmethod
    def along(cls, pairs: np.ndarray, sides: np.ndarray) -> Self:
        """From the two classes and the textons at each side of a cell that lies on a border."""
        jumps = np.square(sides[:, 0, 0] - sides[:, 1, 0])
        return cls(pairs, np.ones(len(pairs)), sides, jumps)._gathered()

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))._gathered()

    def merged(self, into: np.ndarray) -> Self:
        """Class k becomes a part of class `into[k]`."""
        return self._replace(pairs=into[self.pairs])._gathered()

    def _gathered(self) -> Self:
        """Add up stretches of border. Those within a class or beside no data are dropped."""
        pairs = self.pairs
        kept = np.flatnonzero((pairs[:, 0] != pairs[:, 1]) & (pairs.min(axis=1) >= 0))
        order = np.argsort(pairs[kept], axis=1)
        pairs = pairs[kept[:, None], order].astype(np.int64)
        _, first, into = np.unique(pairs @ [2**32, 1], return_index=True, return_inverse=True)
        sums = self.length[kept], self.sides[kept[:, None], order], self.jumps[kept]
        return type(self)(pairs[first], *(add_rows(each, into) for each in sums))
