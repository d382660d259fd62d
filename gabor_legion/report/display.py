"""How an image's values, of any type and range, become the 256 levels of a screen."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from PIL import Image

from gabor_legion.measure.levels import stretched, usual_range

_STRIP = 128
"""Rows stretched at a time, so that no floating-point copy of the image is made."""
_SAMPLE_SIDE = 64
_TOO_DARK = 0.06
"""If half of the values lie in this lowest part of their range, they are shown as logarithms."""
_DEEPEST = 1e-4
"""The darkest logarithmic level as a fraction of the brightest: 40 decibels."""


@dataclass(frozen=True)
class Display:
    """The values that are shown as black and as white, and the scale between them."""

    low: float
    high: float
    logarithmic: bool = False

    @classmethod
    def of(cls, bands: np.ndarray, has_data: np.ndarray) -> Self:
        """Fill the screen's range with the usual values of (rows, columns, bands).

        Powers and counts, as in radar, would be black but for a few bright points, so they get a
        logarithmic scale. Eight-bit images are made for a screen, and never do.
        """
        low, high = usual_range(bands, has_data)
        if high == low:
            # A flat image is shown as grey, and any specks on it as black or white.
            leeway = (abs(low) or 1) / 1000
            return cls(low - leeway, high + leeway)
        if bands.itemsize > 1 and low >= 0:
            rows, columns = (slice(None, None, -(-n // _SAMPLE_SIDE)) for n in has_data.shape)
            sample = bands[rows, columns][has_data[rows, columns]]
            if np.count_nonzero(sample < low + _TOO_DARK * (high - low)) > sample.size / 2:
                return cls(max(low, _DEEPEST * high), high, logarithmic=True)
        return cls(low, high)

    def between(self, black: float, white: float) -> Self:
        """With other ends, given as places on this scale, which runs from 0 to 1."""
        low, high = (
            self.low * (self.high / self.low) ** place
            if self.logarithmic
            else self.low + (self.high - self.low) * place
            for place in (black, max(white, black + 1 / 256))
        )
        return replace(self, low=low, high=high)

    def picture(self, bands: np.ndarray, has_data: np.ndarray) -> Image.Image:
        """One band as a grey picture, or three as an RGB one. No data is black."""
        count = bands.shape[2]
        if bands.dtype == np.uint8:
            picture = _as_picture(bands).point(self._table * count)
        else:
            levels = np.empty(bands.shape, np.uint8)
            for top in range(0, len(bands), _STRIP):
                rows = slice(top, top + _STRIP)
                levels[rows] = self._levels(bands[rows], has_data[rows, :, None])
            picture = _as_picture(levels)
        if not has_data.all():
            picture.paste(0, mask=Image.fromarray(~has_data))
        return picture

    @cached_property
    def _table(self) -> list[int]:
        return self._levels(np.arange(256), np.ones(256, bool)).tolist()

    def _levels(self, values: np.ndarray, has_data: np.ndarray) -> np.ndarray:
        fractions = stretched(values, has_data, self.low, self.high)
        if self.logarithmic:
            span = self.high / self.low - 1
            fractions = np.log1p(span * fractions) / np.float32(np.log1p(span))
        return (255 * fractions + 0.5).astype(np.uint8)


def _as_picture(levels: np.ndarray) -> Image.Image:
    return Image.fromarray(levels if levels.shape[2] == 3 else levels[..., 0])
