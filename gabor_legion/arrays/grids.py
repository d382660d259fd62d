"""Small operations on planes: smoothing, and moving between a fine grid and a coarse one."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from gabor_legion.arrays.jit import kernel

_TRUNCATION = 2.5
_STRIP, _RUN = 64, 1024
"""So many rows are worked on at a time, and so many values of those, to stay in the cache."""


def blur(plane: np.ndarray, sigma: float) -> np.ndarray:
    """Gaussian smoothing of a float32 plane, whose edges are repeated.

    Ten times quicker than scipy.ndimage, which works a line at a time in float64.
    """
    return blur_each(plane.ravel(), np.array([plane.shape]), sigma).reshape(plane.shape)


def blur_each(values: np.ndarray, shapes: np.ndarray, sigma: float) -> np.ndarray:
    """`blur` for planes of these `shapes`, whose `values` lie one plane after another."""
    smooth = np.empty(values.size, np.float32)
    _convolve(values, shapes, _taps(sigma), smooth)
    return smooth


def pool(array: np.ndarray, side: int) -> np.ndarray:
    """The mean of each square block over the first two axes, which `side` divides."""
    if side == 1:
        return array
    rows = sum((array[k::side] for k in range(1, side)), array[::side])
    blocks = sum((rows[:, k::side] for k in range(1, side)), rows[:, ::side])
    return blocks * np.float32(1 / side**2)


def enlarge(array: np.ndarray, side: int) -> np.ndarray:
    """Repeat each entry over a square block."""
    return array if side == 1 else array.repeat(side, axis=1).repeat(side, axis=0)


def doubled(plane: np.ndarray) -> np.ndarray:
    """A float32 plane on a grid twice as fine, by bilinear interpolation."""
    fine = np.zeros((1, 2 * plane.shape[0], 2 * plane.shape[1]), np.float32)
    add_doubled(plane[None], fine)
    return fine[0]


def add_doubled(coarse: np.ndarray, fine: np.ndarray, first_row: int = 0) -> None:
    """Add each plane of `coarse`, doubled, to one of `fine`, which starts at its `first_row`."""
    _add_doubled(np.ascontiguousarray(coarse, np.float32), first_row, fine)


def interpolate(planes: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Bilinear values shaped (places, planes). Places beyond the planes take their edge."""
    values = np.empty((len(rows), len(planes)), np.float32)
    _interpolate(
        planes, rows.clip(0, planes.shape[1] - 1), columns.clip(0, planes.shape[2] - 1), values
    )
    return values


def local_range(low: np.ndarray, high: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """The least of `low` and the greatest of `high` within `reach` rows and columns."""
    least, negated = low.copy(), -high
    for plane in least, negated:
        _erode(np.pad(plane, reach, "edge"), plane)
    return least, -negated


def interleave(planes: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """float32, shaped (rows, columns, planes). Numpy's own way misses the cache on every value."""
    vectors = np.empty((*planes[0].shape, len(planes)), np.float32)
    for top in range(0, len(vectors), _STRIP):
        strip = slice(top, top + _STRIP)
        _transpose_each(np.stack([each[strip] for each in planes], axis=1), vectors[strip])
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
def _convolve(values: np.ndarray, shapes: np.ndarray, taps: np.ndarray, smooth: np.ndarray) -> None:
    """Each strip is padded and taken as one long line, so that narrow planes vectorise too."""
    reach, first = taps.size - 1, 0
    for rows, columns in shapes:
        width = columns + 2 * reach
        padded = np.empty((min(rows, _STRIP) + 2 * reach) * width, np.float32)
        half = np.empty_like(padded)
        for top in range(0, rows, _STRIP):
            count = min(_STRIP, rows - top)
            for y in range(count + 2 * reach):
                row = values[first + min(max(top + y - reach, 0), rows - 1) * columns :]
                line, middle = padded[y * width :], padded[y * width + reach :]
                for x in range(columns):
                    middle[x] = row[x]
                for k in range(reach):
                    line[k], middle[columns + k] = row[0], row[columns - 1]
            _convolve_line(padded, width, taps, half[: count * width])
            _convolve_line(half, 1, taps, padded[: count * width - 2 * reach])
            for y in range(count):
                line, out = padded[y * width :], smooth[first + (top + y) * columns :]
                for x in range(columns):
                    out[x] = line[x]
        first += rows * columns


@kernel
def _convolve_line(line: np.ndarray, stride: int, taps: np.ndarray, smooth: np.ndarray) -> None:
    """With taps that lie `stride` values apart."""
    for start in range(0, smooth.size, _RUN):
        out, centre = smooth[start : start + _RUN], start + (taps.size - 1) * stride
        here = line[centre:]
        for x in range(out.size):
            out[x] = taps[0] * here[x]
        for k in range(1, taps.size):
            tap, before, after = taps[k], line[centre - k * stride :], line[centre + k * stride :]
            for x in range(out.size):
                out[x] += tap * (before[x] + after[x])


@kernel
def _add_doubled(coarse: np.ndarray, first: int, fine: np.ndarray) -> None:
    rows, columns = coarse.shape[1:]
    line = np.empty(columns + 2, np.float32)
    middle, right, near, far = line[1:], line[2:], np.float32(0.75), np.float32(0.25)
    for plane in range(len(fine)):
        for row in range(fine.shape[1]):
            y = (first + row) // 2
            other = min(y + 1, rows - 1) if (first + row) % 2 else max(y - 1, 0)
            here, there, out = coarse[plane, y], coarse[plane, other], fine[plane, row]
            for x in range(columns):
                middle[x] = near * here[x] + far * there[x]
            line[0], line[-1] = line[1], line[-2]
            for x in range(columns):
                out[2 * x] += near * middle[x] + far * line[x]
                out[2 * x + 1] += near * middle[x] + far * right[x]


@kernel
def _interpolate(
    planes: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> None:
    for k in range(len(planes)):
        plane = planes[k]
        for place in range(rows.size):
            top, left = int(rows[place]), int(columns[place])
            bottom, right = min(top + 1, plane.shape[0] - 1), min(left + 1, plane.shape[1] - 1)
            down, across = rows[place] - top, columns[place] - left
            above = plane[top, left] + across * (plane[top, right] - plane[top, left])
            below = plane[bottom, left] + across * (plane[bottom, right] - plane[bottom, left])
            values[place, k] = above + down * (below - above)


@kernel
def _erode(padded: np.ndarray, least: np.ndarray) -> None:
    width = len(padded) - len(least) + 1
    line = np.empty(padded.shape[1], np.float32)
    for y in range(len(least)):
        for x in range(line.size):
            line[x] = padded[y, x]
        for k in range(1, width):
            other = padded[y + k]
            for x in range(line.size):
                line[x] = other[x] if other[x] < line[x] else line[x]
        out = least[y]
        for k in range(width):
            other = line[k:]
            for x in range(out.size):
                out[x] = other[x] if other[x] < out[x] else out[x]
