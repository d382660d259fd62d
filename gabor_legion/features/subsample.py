"""The few pixels and patches from which an image's statistics are taken."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from gabor_legion.arrays.sources import Pixels, Source, as_fractions, checked
from gabor_legion.arrays.windows import windows

_PARTS, _PART_SIDE = 24, 1024
"""A large image is judged by this many squares of this side."""
_PIXELS, _FEWEST_PIXELS = 16_384, 512
"""How many pixels are taken: in all, and at least from each square."""
_PATCHES, _PATCH_SIDE = 81, 24
_GOLDEN_RATIO = 1.618034


class Subsample(NamedTuple):
    """Values as fractions of their type's range. A grey image counts as three equal bands."""

    values: np.ndarray
    """Shaped (pixels, bands)."""
    pairs: np.ndarray
    """Some pixels and their neighbours below and beside, shaped (3, pixels, bands)."""
    patches: np.ndarray
    """Squares that have data throughout, shaped (patches, side, side, the image's own bands)."""

    @classmethod
    def of(cls, pixels: np.ndarray, mask: np.ndarray | None, shape: tuple[int, int]) -> Self:
        """The share that falls to one part of an image of this `shape`."""
        looked_at = min(math.prod(shape), _PARTS * _PART_SIDE**2)
        step = looked_at // _PIXELS + 1
        patches = _patches(pixels, mask, min(_PATCH_SIDE, *shape), looked_at)
        return cls(_values(pixels, mask, step), _pairs(pixels, mask, step), patches)

    @classmethod
    def stack(cls, parts: list[Self]) -> Self:
        values, pairs, patches = zip(*parts, strict=True)
        return cls(np.vstack(values), np.hstack(pairs), np.vstack(patches))


def parts_with_data(source: Source) -> Iterator[Pixels]:
    """Some squares of the image, scattered over it."""
    parts = windows(source.shape, _PART_SIDE)
    read = (checked(*source.read(parts[index])) for index in scattered(len(parts)))
    return islice((each for each in read if each[1] is None or each[1].any()), _PARTS)


def scattered(count: int) -> list[int]:
    """The numbers below `count`, in an order of which any start is spread evenly."""
    return np.argsort(np.argsort(np.arange(count) * _GOLDEN_RATIO % 1)).tolist()


def _values(pixels: np.ndarray, mask: np.ndarray | None, step: int) -> np.ndarray:
    _, columns, bands = pixels.shape
    # A step that is coprime to the width cannot fall in line with vertical stripes.
    while math.gcd(step, columns) > 1:
        step += 1
    values = pixels.reshape(-1, bands) if mask is None else pixels[mask]
    values = values[:: min(step, len(values) // _FEWEST_PIXELS + 1)]
    return np.repeat(as_fractions(values), 3 if bands == 1 else 1, axis=1)


def _pairs(pixels: np.ndarray, mask: np.ndarray | None, step: int) -> np.ndarray:
    has_data = np.ones(pixels.shape[:2], bool) if mask is None else mask
    usable = has_data[:-1, :-1] & has_data[1:, :-1] & has_data[:-1, 1:]
    rows, columns = np.unravel_index(np.flatnonzero(usable)[:: 4 * step + 1], usable.shape)
    return as_fractions(pixels[[rows, rows + 1, rows], [columns, columns, columns + 1]])


def _patches(pixels: np.ndarray, mask: np.ndarray | None, side: int, total: int) -> np.ndarray:
    pitch = max(math.sqrt(total / _PATCHES), side / 2)
    tops, lefts = (
        np.linspace(0, length - side, math.ceil(length / pitch) * (length >= side)).astype(int)
        for length in pixels.shape[:2]
    )
    squares = [np.s_[top : top + side, left : left + side] for top in tops for left in lefts]
    patches = [pixels[each] for each in squares if mask is None or mask[each].all()]
    return as_fractions(np.array(patches, pixels.dtype).reshape(-1, side, side, pixels.shape[2]))
