"""All that is known of a set of classes, in sums that add when classes join."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from gabor_legion.models.gaussians import Gaussians, add_rows
from gabor_legion.models.layout import Layout

SIDES = np.array([[0, -1, -3], [1, 2, 4]])
"""Where each side of a border is looked at, at three depths, counted from the cell before it."""
_BLOCK = 4


@dataclass(frozen=True)
class Borders:
    """One row for each pair of classes that touch."""

    pairs: np.ndarray
    """Shaped (borders, 2), the lower class first."""
    length: np.ndarray
    """In sides of cells."""
    sides: np.ndarray
    """The sum of the textons along the border, shaped (borders, 2, depths, entries)."""

    @classmethod
    def none(cls, layout: Layout) -> Self:
        sides = np.zeros((0, *SIDES.shape, layout.size), np.float32)
        return cls(np.zeros((0, 2), np.int64), np.zeros(0, np.float32), sides)

    @classmethod
    def gather(cls, pairs: np.ndarray, length: np.ndarray, sides: np.ndarray) -> Self:
        """Add up stretches of border. Those within a class or beside no data are dropped."""
        kept = np.flatnonzero((pairs[:, 0] != pairs[:, 1]) & (pairs.min(axis=1) >= 0))
        order = np.argsort(pairs[kept], axis=1)
        pairs = pairs[kept[:, None], order].astype(np.int64)
        _, first, into = np.unique(pairs @ [2**32, 1], return_index=True, return_inverse=True)
        summed = add_rows(length[kept], into), add_rows(sides[kept[:, None], order], into)
        return cls(pairs[first], *summed)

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
        return cls.gather(classes.take(looked_at[..., 0]), np.ones(len(looked_at)), textons)


@dataclass(frozen=True)
class Textures:
    """Classes from 0: their models, their unevenness and their borders."""

    layout: Layout
    models: Gaussians
    block_squares: np.ndarray
    """The sum of x^2, had each texton been replaced by its class's mean in a block of cells."""
    borders: Borders

    @classmethod
    def of(cls, vectors: np.ndarray, classes: np.ndarray, layout: Layout) -> Self:
        """From textons (rows, columns, entries) and each cell's class, or -1 for no data."""
        flat = vectors.reshape(classes.size, -1)
        models = Gaussians.fit(vectors, classes)
        rows, columns = np.ogrid[: classes.shape[0], : classes.shape[1]]
        block = (rows // _BLOCK) * (classes.shape[1] // _BLOCK + 1) + columns // _BLOCK
        part = ((classes + 1) * (block.max() + 1) + block).ravel()
        sizes = np.bincount(part)
        parts = np.flatnonzero(sizes)
        totals = add_rows(flat, (np.cumsum(sizes > 0) - 1)[part])
        squares = add_rows(totals**2 / sizes[parts, None], parts // (block.max() + 1))[1:]
        return cls(layout, models, squares, Borders.of(vectors, classes))

    @classmethod
    def stack(cls, parts: Sequence[Self], seams: Sequence[Borders] = ()) -> Self:
        """The classes of all parts, numbered on. `seams` are borders in that numbering."""
        firsts = np.cumsum([0, *map(len, parts)])
        pairs = [part.borders.pairs + first for part, first in zip(parts, firsts, strict=False)]
        every = [*(part.borders for part in parts), *seams]
        borders = Borders(
            np.concatenate([*pairs, *(seam.pairs for seam in seams)]),
            np.concatenate([each.length for each in every]),
            np.concatenate([each.sides for each in every]),
        )
        models = Gaussians.stack([part.models for part in parts])
        return cls(parts[0].layout, models, np.vstack([p.block_squares for p in parts]), borders)

    def __len__(self) -> int:
        return len(self.models)

    def apart(self) -> Self:
        """The same classes without their borders, which mean nothing in another image."""
        return replace(self, borders=Borders.none(self.layout))

    @cached_property
    def unevenness(self) -> np.ndarray:
        """The variance of each entry between blocks of cells, shaped (classes, entries)."""
        return np.maximum(self.block_squares / self.models.count[:, None] - self.models.mean**2, 0)

    def joined(self, into: np.ndarray) -> Self:
        """Class k becomes a part of class `into[k]`."""
        borders = Borders.gather(into[self.borders.pairs], self.borders.length, self.borders.sides)
        squares = add_rows(self.block_squares, into)
        return type(self)(self.layout, self.models.joined(into), squares, borders)
