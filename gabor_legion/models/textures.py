"""All that is known of a set of classes, in sums that add when classes join."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gabor_legion.features.histograms import count_colours
from gabor_legion.features.layout import Layout
from gabor_legion.models.borders import Borders
from gabor_legion.models.gaussians import Gaussians, add_rows

_BLOCK = 4


@dataclass(frozen=True)
class Textures:
    """Classes from 0: their models, their unevenness, their colours and their borders."""

    layout: Layout
    models: Gaussians
    unevenness: np.ndarray
    """The variance of each entry between blocks of cells, shaped (classes, entries)."""
    colours: np.ndarray
    borders: Borders
    parts: int = 1
    """How many fields or images the classes were found in."""

    @classmethod
    def of(cls, vectors: np.ndarray, bins: np.ndarray, classes: np.ndarray, layout: Layout) -> Self:
        """From each cell's texton, its colour bins, and its class or -1 for no data."""
        rows, columns = np.ogrid[: classes.shape[0], : classes.shape[1]]
        block = (rows // _BLOCK) * (classes.shape[1] // _BLOCK + 1) + columns // _BLOCK
        part = ((classes + 1) * (block.max() + 1) + block).ravel()
        sizes = np.bincount(part)
        parts = np.flatnonzero(sizes)
        totals = add_rows(vectors.reshape(classes.size, -1), (np.cumsum(sizes > 0) - 1)[part])
        owner, weight = parts // (block.max() + 1), sizes[parts, None].astype(np.float32)
        models, colours = Gaussians.fit(vectors, classes), count_colours(bins, classes)
        squares = add_rows(weight * (totals / weight - models.mean[owner - 1]) ** 2, owner)[1:]
        return cls(
            layout, models, squares / models.count[:, None], colours, Borders.of(vectors, classes)
        )

    @classmethod
    def stack(cls, parts: Sequence[Self], seams: Sequence[Borders] = ()) -> Self:
        """The classes of all parts, numbered on. `seams` are borders in that numbering."""
        firsts = np.cumsum([0, *map(len, parts)])
        borders = [
            part.borders._replace(pairs=part.borders.pairs + first)
            for part, first in zip(parts, firsts, strict=False)
        ]
        return cls(
            parts[0].layout,
            Gaussians.stack([part.models for part in parts]),
            np.vstack([part.unevenness for part in parts]),
            np.vstack([part.colours for part in parts]),
            Borders.stack([*borders, *seams]),
            sum(part.parts for part in parts),
        )

    def __len__(self) -> int:
        return len(self.models)

    def __getitem__(self, rows: np.ndarray) -> Self:
        """Some of the classes, in ascending order and numbered from 0, with their borders."""
        numbers = np.full(len(self), -1)
        numbers[rows] = np.arange(len(rows))
        sums = self.models[rows], self.unevenness[rows], self.colours[rows]
        return type(self)(self.layout, *sums, self.borders.joined(numbers), self.parts)

    def apart(self) -> Self:
        """The same classes without their borders, which mean nothing in another image."""
        return replace(self, borders=Borders.none(self.layout.size))

    def joined(self, into: np.ndarray) -> Self:
        """Class k becomes a part of class `into[k]`."""
        models, borders = self.models.joined(into), self.borders.joined(into)
        share = (self.models.count / models.count[into])[:, None]
        spread = self.unevenness + (self.models.mean - models.mean[into]) ** 2
        unevenness, colours = add_rows(share * spread, into), add_rows(self.colours, into)
        return type(self)(self.layout, models, unevenness, colours, borders, self.parts)
