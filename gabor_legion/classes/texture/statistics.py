"""The statistics of textures, in sums that add when classes merge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from gabor_legion.arrays.sources import Window
from gabor_legion.classes.gaussians import Gaussians, add_rows
from gabor_legion.classes.merging import Candidates
from gabor_legion.classes.texture.borders import Borders
from gabor_legion.classes.texture.pair_features import pair_features
from gabor_legion.classes.texture.pairs import Pairs
from gabor_legion.classes.texture.settings import USUAL, Variant
from gabor_legion.features.histograms import count_colours
from gabor_legion.features.layout import Layout
from gabor_legion.features.textons import Textons

_PATCH = 4
"""The side in cells of the patches between which unevenness is measured."""


@dataclass(frozen=True)
class TextureStatistics:
    """Classes from 0: their models, their unevenness, their colours and their borders."""

    layout: Layout
    models: Gaussians
    unevenness: np.ndarray
    """The variance of each entry between patches of cells, shaped (classes, entries)."""
    colours: np.ndarray
    borders: Borders
    parts: int = 1
    """How many blocks or images the classes were found in."""
    variant: Variant = USUAL

    decision = "texture"

    @classmethod
    def of(
        cls,
        textons: Textons,
        classes: np.ndarray,
        cells: Window = np.s_[:, :],
        *,
        variant: Variant = USUAL,
    ) -> Self:
        """Of the `classes` of some `cells`, in which -1 is no data."""
        vectors, bins = textons.vectors[cells], textons.bins[cells]
        rows, columns = np.ogrid[: classes.shape[0], : classes.shape[1]]
        patch = (rows // _PATCH) * (classes.shape[1] // _PATCH + 1) + columns // _PATCH
        part = ((classes + 1) * (patch.max() + 1) + patch).ravel()
        sizes = np.bincount(part)
        parts = np.flatnonzero(sizes)
        totals = add_rows(vectors.reshape(classes.size, -1), (np.cumsum(sizes > 0) - 1)[part])
        owner, weight = parts // (patch.max() + 1), sizes[parts, None].astype(np.float32)
        models, colours = Gaussians.fit(vectors, classes), count_colours(bins, classes)
        squares = add_rows(weight * (totals / weight - models.mean[owner - 1]) ** 2, owner)[1:]
        unevenness, borders = squares / models.count[:, None], Borders.of(vectors, classes)
        return cls(textons.layout, models, unevenness, colours, borders, 1, variant)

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
            parts[0].variant,
        )

    @property
    def count(self) -> np.ndarray:
        return self.models.count

    @cached_property
    def candidates(self) -> Candidates:
        pairs = Pairs.of(self)
        return Candidates(pairs.pairs, pair_features(pairs))

    def __len__(self) -> int:
        return len(self.models)

    def __getitem__(self, rows: np.ndarray) -> Self:
        """Some of the classes, in ascending order and numbered from 0, with their borders."""
        numbers = np.full(len(self), -1)
        numbers[rows] = np.arange(len(rows))
        sums = self.models[rows], self.unevenness[rows], self.colours[rows]
        return type(self)(
            self.layout, *sums, self.borders.merged(numbers), self.parts, self.variant
        )

    def apart(self) -> Self:
        """The same classes without their borders, which mean nothing in another image."""
        return replace(self, borders=Borders.none(self.layout.size))

    def merged(self, into: np.ndarray) -> Self:
        """Class k becomes a part of class `into[k]`."""
        models, borders = self.models.merged(into), self.borders.merged(into)
        share = (self.models.count / models.count[into])[:, None]
        spread = self.unevenness + (self.models.mean - models.mean[into]) ** 2
        unevenness, colours = add_rows(share * spread, into), add_rows(self.colours, into)
        return type(self)(
            self.layout, models, unevenness, colours, borders, self.parts, self.variant
        )
