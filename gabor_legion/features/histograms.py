"""Histograms of the pixels' own colours. A mean and a covariance cannot tell red and green specks
from brown ones, or a bright tail from a wide spread."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np

from gabor_legion.arrays.jit import kernel

_SHADES, _HUES, _GREYS = 7, 13, 24
_COLOURS = _SHADES * _HUES * _HUES
BINS = _COLOURS + _GREYS
"""A histogram counts each pixel twice: by its colour, and more finely by its lightness."""
_LIMIT, _STEPS = 4, 2048
"""Bins are looked up in tables of so many steps, between minus and plus this value."""


class Histograms(NamedTuple):
    """Shares that add up to 1 in each row."""

    colour: np.ndarray
    chroma: np.ndarray
    grey: np.ndarray

    @classmethod
    def of(cls, counts: np.ndarray) -> Self:
        shares = 2 * counts / counts.sum(axis=1, keepdims=True)
        colour = shares[:, :_COLOURS]
        chroma = colour.reshape(len(counts), _SHADES, -1).sum(axis=1)
        return cls(colour[:, colour.any(axis=0)], chroma, shares[:, _COLOURS:])


def colour_bins(channels: np.ndarray, cell: int) -> np.ndarray:
    """The bins that each cell's pixels fall in, shaped (rows, columns, 2 * pixels)."""
    bins = np.empty((channels.shape[1] // cell, channels.shape[2] // cell, 2 * cell**2), np.int16)
    _look_up(np.ascontiguousarray(channels[:3]), _tables(), cell, bins)
    return bins


def count_colours(bins: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each class's histogram, shaped (classes, BINS)."""
    counts = np.zeros((classes.max() + 1, BINS), np.int32)
    _count(classes.astype(np.int32).ravel(), bins.reshape(classes.size, -1), counts)
    return counts.astype(np.float32)


@cache
def _tables() -> np.ndarray:
    """The grey bin, and each channel's part of the colour bin."""
    shade, grey, chroma = _table(_SHADES, 2, 2.5), _table(_GREYS, 2, 3), _table(_HUES, 0.2, 2.5)
    return np.stack([_COLOURS + grey, shade * _HUES**2, chroma * _HUES, chroma])


def _table(count: int, soft: float, top: float) -> np.ndarray:
    """Bins up to `top` on each side, which are even within `soft` and widen beyond it."""
    values = np.linspace(-_LIMIT, _LIMIT, _STEPS)
    place = (np.arcsinh(values / soft) / np.arcsinh(top / soft) + 1) / 2
    return np.clip(place * count, 0, count - 1).astype(np.int16)


@kernel
def _look_up(channels: np.ndarray, tables: np.ndarray, cell: int, bins: np.ndarray) -> None:
    steps = np.full((3, channels.shape[2]), _STEPS // 2, np.int32)
    for row in range(channels.shape[1]):
        for plane in range(len(channels)):
            for x in range(channels.shape[2]):
                step = (channels[plane, row, x] + _LIMIT) * (_STEPS / 2 / _LIMIT)
                steps[plane, x] = min(max(step, 0), _STEPS - 1)
        line, first = bins[row // cell], 2 * cell * (row % cell)
        for column in range(len(line)):
            for k in range(cell):
                x = column * cell + k
                chroma = tables[2, steps[1, x]] + tables[3, steps[2, x]]
                line[column, first + 2 * k] = tables[0, steps[0, x]]
                line[column, first + 2 * k + 1] = tables[1, steps[0, x]] + chroma


@kernel
def _count(classes: np.ndarray, bins: np.ndarray, counts: np.ndarray) -> None:
    for cell in range(classes.size):
        if classes[cell] >= 0:
            own = counts[classes[cell]]
            for k in range(bins.shape[1]):
                own[bins[cell, k]] += 1
