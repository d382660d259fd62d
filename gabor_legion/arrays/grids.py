"""Small operations on planes: smoothing, and moving between a fine grid and a coarse one."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from gabor_legion.arrays.jit import kernel

_TRUNCATION = 2.5


def blur(plane: np.ndarray, sigma: float) -> np.ndarray:
    """Gaussian smoothing of a float32 plane, whose edges are repeated.

    Ten times quicker than scipy.ndimage, which works a line at a time in float64.
    """
    smooth = np.empty(plane.shape, np.float32)
    _convolve(np.ascontiguousarray(plane), _taps(sigma), smooth)
    return smooth


def within_reach(marks: np.ndarray, reach: float) -> np.ndarray:
    """Where a float32 plane has a mark at most `reach` rows and columns away."""
    return blur(marks, reach / _TRUNCATION) > 0


def pool(array: np.ndarray, side: int) -> np.ndarray:
    """The mean of each square block over the first two axes, which `side` divides."""
    if side == 1:
        return array
    rows = sum((array[k::side] for k in range(1, side)), array[::side])
    blocks = sum((rows[:, k::side] for k in range(1, side)), rows[:, ::side])
    return blocks * np.float32(1 / side**2)


def enlarge(array: np.ndarray, side: int) -> np.ndarray:
    """Repeat each entry over a square block."""
    return array.repeat(side, axis=1).repeat(side, axis=0)


def interleave(planes: Sequence[np.ndarray]) -> np.ndarray:
    """float32, shaped (rows, columns, planes). Numpy's own way misses the cache on every value."""
    by_row = np.stack(planes, axis=1)
    vectors = np.empty(by_row.mT.shape, np.float32)
    _transpose_each(by_row, vectors)
    return vectors


def pad_to_multiple(array: np.ndarray, side: int) -> np.ndarray:
    """Repeat the last row and column until `side` divides the first two axes."""
    extra = [(0, -length % side if axis < 2 else 0) for axis, length in enumerate(array.shape)]
    return np.pad(array, extra, mode="edge") if np.any(extra) else array


@cache
def _taps(sigma: float) -> np.ndarray:
    """The bell's weights from its centre outwards."""
    taps = np.exp(-0.5 * (np.arange(math.ceil(_TRUNCATION * sigma) + 1) / sigma) ** 2)
    return (taps / (2 * taps.sum() - taps[0])).astype(np.float32)


@kernel
def _transpose_each(matrices: np.ndarray, turned: np.ndarray) -> None:
    for each in range(len(matrices)):
        for row in range(turned.shape[1]):
            for column in range(turned.shape[2]):
                turned[each, row, column] = matrices[each, column, row]


@kernel
def _convolve(plane: np.ndarray, taps: np.ndarray, smooth: np.ndarray) -> None:
    rows, columns = plane.shape
    reach = taps.size - 1
    line = np.empty(columns + 2 * reach, np.float32)
    middle = line[reach:]
    for row in range(rows):
        here, out = plane[row], smooth[row]
        for x in range(columns):
            middle[x] = taps[0] * here[x]
        for k in range(1, reach + 1):
            tap, above, below = taps[k], plane[max(row - k, 0)], plane[min(row + k, rows - 1)]
            for x in range(columns):
                middle[x] += tap * (above[x] + below[x])
        for k in range(reach):
            line[k], middle[columns + k] = middle[0], middle[columns - 1]
        for x in range(columns):
            out[x] = taps[0] * middle[x]
        for k in range(1, reach + 1):
            tap, left, right = taps[k], line[reach - k :], line[reach + k :]
            for x in range(columns):
                out[x] += tap * (left[x] + right[x])
