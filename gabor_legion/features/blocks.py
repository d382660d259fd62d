"""Blocks: the parts in which features are computed. They depend only on an image's size."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar, Generic, Self, TypeVar

import numpy as np
from PIL import Image

from gabor_legion.arrays.grids import pad_to_multiple
from gabor_legion.arrays.sources import Source, Window, checked
from gabor_legion.arrays.windows import PART_SIDE, grow, magnified, windows, within
from gabor_legion.config import Config
from gabor_legion.features.normalisation import Normalisation

_ONE_BLOCK = 1.3
"""A side that is at most this many times the usual block's is not cut."""
_LEAST_MARGIN = 4
"""Cells."""

Computed = TypeVar("Computed")


@dataclass(frozen=True, eq=False)
class Block(Generic[Computed]):
    """A window of an image's grid of cells. Each kind of feature has its own kind of block."""

    source: Source
    normalisation: Normalisation
    config: Config
    cells: Window = np.s_[:, :]
    keep: bool = False
    """Whether the features are kept once they are computed, which trades memory for time."""

    side: ClassVar[int]
    """The most pixels along a block's side, at the scale of its channels."""
    margin: ClassVar[int]
    """How many pixels of its neighbours a block sees, so that borders run on across the seams."""

    @classmethod
    def cover(
        cls, source: Source, normalisation: Normalisation, config: Config, *, keep: bool = False
    ) -> list[Self]:
        """Blocks of about equal size, in row-major order."""
        whole = cls(source, normalisation, config)
        side = cls.side / whole.cell
        rows, columns = (
            split(length, 1 if length <= _ONE_BLOCK * side else math.ceil(length / side))
            for length in whole.grid
        )
        return [
            cls(source, normalisation, config, (row, column), keep)
            for row in rows
            for column in columns
        ]

    @property
    def cell(self) -> int:
        """A cell's side in the pixels of the channels."""
        raise NotImplementedError

    @property
    def step(self) -> int:
        """A cell's side in the image's own pixels, which is more if the image is magnified."""
        return self.cell

    @property
    def grid(self) -> tuple[int, int]:
        """The whole image's rows and columns of cells."""
        rows, columns = self.source.shape
        return math.ceil(rows / self.step), math.ceil(columns / self.step)

    @property
    def seen(self) -> Window:
        """The block's cells with the margin."""
        return grow(self.cells, max(self.margin // self.cell, _LEAST_MARGIN), self.grid)[0]

    @property
    def own(self) -> Window:
        """The place of the block's cells among those seen."""
        return within(self.cells, self.seen)

    def pixels(self, cells: Window) -> Window:
        """The image's pixels under some cells."""
        return grow(magnified(cells, self.step), 0, self.source.shape)[0]

    def features(self) -> Computed | None:
        """The features of the cells seen, or None if the block has no data."""
        return self._kept if self.keep else self._compute()

    def channels(self, cells: Window) -> tuple[np.ndarray, np.ndarray | None]:
        """The channels of some cells, `cell` pixels to each, and the mask of the image's pixels."""
        cell, step, levels = self.cell, self.step, self.normalisation.levels
        shape = cells[0].stop - cells[0].start, cells[1].stop - cells[1].start
        channels = np.zeros((levels.count, shape[0] * cell, shape[1] * cell), np.float32)
        whole, has_data = self.pixels(cells), None
        for part in windows(shape, math.ceil(PART_SIDE / step)):
            rows, columns = (
                slice(origin.start + axis.start, origin.start + axis.stop)
                for origin, axis in zip(cells, part, strict=True)
            )
            window = self.pixels((rows, columns))
            pixels, mask = checked(*self.source.read(window))
            if mask is not None:
                if has_data is None:
                    has_data = np.ones([axis.stop - axis.start for axis in whole], bool)
                has_data[within(window, whole)] = mask
            if mask is None or mask.any():
                for target, channel in zip(channels, levels.channels(pixels, mask), strict=True):
                    resized = _resized(pad_to_multiple(channel, step), cell / step)
                    target[magnified(part, cell)] = resized
        return channels, has_data

    def crop_mask(self, mask: np.ndarray | None, cells: Window) -> np.ndarray | None:
        """From the mask of some `cells` to that of the block's own pixels."""
        return None if mask is None else mask[within(self.pixels(self.cells), self.pixels(cells))]

    @cached_property
    def _kept(self) -> Computed | None:
        return self._compute()

    def _compute(self) -> Computed | None:
        raise NotImplementedError


def split(length: int, parts: int) -> list[slice]:
    return [slice(*ends) for ends in pairwise(length * k // parts for k in range(parts + 1))]


def _resized(channel: np.ndarray, factor: float) -> np.ndarray:
    if factor == 1:
        return channel
    size = round(channel.shape[1] * factor), round(channel.shape[0] * factor)
    method = Image.Resampling.BOX if factor < 1 else Image.Resampling.BICUBIC
    return np.asarray(Image.fromarray(channel).resize(size, method))
