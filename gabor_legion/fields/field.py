"""Fields: the parts in which an image is looked at. They depend on its size, never on memory."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count, pairwise
from typing import Self

import numpy as np
from msgspec import structs
from PIL import Image

from gabor_legion.arrays.grids import pad_to_multiple, pool
from gabor_legion.arrays.sources import Source, Window, checked
from gabor_legion.arrays.windows import grow, magnified, windows, within
from gabor_legion.config import BankConfig, Config
from gabor_legion.features.layout import Layout
from gabor_legion.features.normalisation import Normalisation
from gabor_legion.features.textons import Textons, make_textons, square_side
from gabor_legion.gabor import GaborBank
from gabor_legion.links.competition import Rules
from gabor_legion.models.joining import Goal

SIDE = 136
"""The most cells along a field's side, unless the whole image is hardly longer."""
_WHOLE = 176
_OVERLAP = 6
"""Fields see this many cells of their neighbours, so that borders run on across seams."""
_SUPPORT = 0.6
"""The share of the widest kernel's radius that is read around a field: 2.1 sigmas."""
_READ = 2048
_LEAST_SHARE = 25
"""In a tiny image, one part in this many is enough for a region."""
_FEWEST = 6
_SPECKS_BENEFIT = 1.0
"""Who asks for specks expects some, so they need this much less evidence."""


@dataclass(frozen=True)
class Field:
    """A window of an image's grid of cells."""

    source: Source
    gauge: Normalisation
    config: Config
    cells: Window
    keeps: bool = False
    """Whether to keep the textons for the second look, which trades memory for time."""

    @classmethod
    def cover(
        cls, source: Source, gauge: Normalisation, config: Config, *, keep: bool = False
    ) -> list[Self]:
        """Fields of about equal size, in row-major order."""
        rows, columns = (
            split(length, 1 if length <= _WHOLE else math.ceil(length / SIDE))
            for length in cls(source, gauge, config, np.s_[:, :]).grid
        )
        return [
            cls(source, gauge, config, (row, column), keep) for row in rows for column in columns
        ]

    @property
    def bank(self) -> GaborBank:
        return _bank(self.config.bank)

    @property
    def step(self) -> int:
        """A cell's side in the image's own pixels."""
        return max(round(self.config.textons.cell * self.gauge.scale), 1)

    @property
    def squares_per_cell(self) -> int:
        return self.config.textons.cell // square_side(self.config.textons.cell)

    @property
    def grid(self) -> tuple[int, int]:
        """The whole image's rows and columns of cells."""
        rows, columns = self.source.shape
        return math.ceil(rows / self.step), math.ceil(columns / self.step)

    @property
    def seen(self) -> Window:
        """The field's cells with the overlap."""
        return grow(self.cells, _OVERLAP, self.grid)[0]

    @property
    def own(self) -> Window:
        """The place of the field's cells among those seen."""
        return within(self.cells, self.seen)

    @property
    def least(self) -> float:
        """The fewest cells that make a region."""
        if self.config.links.min_area:
            return self.config.links.min_area / self.step**2
        found_scale = 1 if self.config.textons.scale else self.gauge.scale
        return max(min(Rules().least / found_scale, math.prod(self.grid) / _LEAST_SHARE), _FEWEST)

    @property
    def rules(self) -> Rules:
        rules = Rules.keeping(self.least)
        if self.config.links.min_area and self.least < Rules().least:
            planes = self.gauge.levels.mixture().shape[1]
            return rules.for_specks(Layout.of(self.config.bank, self.config.textons, planes=planes))
        return rules

    @property
    def fewest_kept(self) -> int:
        """A speck of just the least area may cover the middles of fewer cells."""
        return round(self.least * (0.7 if self.rules.specks else 1))

    def goal(self, parts: int | None) -> Goal:
        """When joining ends: in a whole, or in one of so many `parts`."""
        rules = self.rules
        goal = Goal.of(self.config.links, rules.fineness, parts=parts)
        return goal._replace(bar=goal.bar - _SPECKS_BENEFIT * rules.specks)

    def textons(self) -> Textons | None:
        """Those of the cells seen, or None if the field has no data."""
        return self._kept if self.keeps else self._make_textons()

    @cached_property
    def _kept(self) -> Textons | None:
        return self._make_textons()

    def _make_textons(self) -> Textons | None:
        cell, bank = self.config.textons.cell, self.bank
        halo = math.ceil(_SUPPORT * bank.halo / cell)
        read, seen = grow(self.seen, halo, self.grid)
        planes, has_data = self._planes(read)
        if not has_data[within(self.cells, read)].any():
            return None
        before = [halo - axis.start for axis in seen]
        sides = [_quick_length(axis.stop - axis.start + 2 * halo) for axis in seen]
        margins = [
            (first * cell, (side - first) * cell - length)
            for first, side, length in zip(before, sides, planes.shape[1:], strict=True)
        ]
        planes = np.pad(planes, [(0, 0), *margins], "symmetric")
        rows, columns = (slice(halo, halo + axis.stop - axis.start) for axis in seen)
        filtered = planes[:1] if self.gauge.levels.is_colour else planes
        return make_textons(
            planes, filtered, (rows, columns), has_data[seen], bank, self.config.textons
        )

    def _planes(self, cells: Window) -> tuple[np.ndarray, np.ndarray]:
        """The planes of these cells at the filters' scale, and which cells have data."""
        cell, step, levels = self.config.textons.cell, self.step, self.gauge.levels
        shape = cells[0].stop - cells[0].start, cells[1].stop - cells[1].start
        planes = np.zeros((levels.mixture().shape[1], shape[0] * cell, shape[1] * cell), np.float32)
        has_data = np.zeros(shape, bool)
        for part in windows(shape, math.ceil(_READ / step)):  # A coarse field is many pixels.
            rows, columns = (
                slice(
                    (origin.start + axis.start) * step, min((origin.start + axis.stop) * step, end)
                )
                for origin, axis, end in zip(cells, part, self.source.shape, strict=True)
            )
            pixels, mask = checked(*self.source.read((rows, columns)))
            has_data[part] = True if mask is None else _any_in_cell(mask, step)
            if has_data[part].any():
                place = magnified(part, cell)
                for target, plane in zip(planes, levels.planes(pixels, mask), strict=True):
                    target[place] = _resized(pad_to_multiple(plane, step), cell / step)
        return planes, has_data


@lru_cache(maxsize=8)
def _bank(config: BankConfig) -> GaborBank:
    """From fine to coarse, which is the order of a texton's entries."""
    finest_first = tuple(sorted(config.frequencies, reverse=True))
    return GaborBank.from_config(structs.replace(config, frequencies=finest_first))


def split(length: int, parts: int) -> list[slice]:
    return [slice(*ends) for ends in pairwise(length * k // parts for k in range(parts + 1))]


def _quick_length(least: int) -> int:
    """The next length with no prime factor above 7, which an FFT is quick at."""
    return next(length for length in count(least) if 210**12 % length == 0)


def _any_in_cell(mask: np.ndarray, step: int) -> np.ndarray:
    return pool(pad_to_multiple(mask, step).astype(np.float32), step) > 0


def _resized(plane: np.ndarray, factor: float) -> np.ndarray:
    if factor == 1:
        return plane
    size = round(plane.shape[1] * factor), round(plane.shape[0] * factor)
    method = Image.Resampling.BOX if factor < 1 else Image.Resampling.BICUBIC
    return np.asarray(Image.fromarray(plane).resize(size, method))
