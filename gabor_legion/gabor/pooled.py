"""Response magnitudes on a coarse grid, straight from each filter's patch of the spectrum.

A filter's response changes slowly in magnitude, so a small inverse transform of the frequencies
around its centre samples it well enough. That is some ten times less work than a full one.
"""

import math
from functools import lru_cache

import numpy as np

from gabor_legion.arrays.jit import kernel
from gabor_legion.gabor.filter import GaborFilter

_PATCH = 0.6
"""A patch is as wide as its filter's frequency over this, which leaves out under 1% of the gain."""
_STOPBAND = 1e-3


def spectrum_of(plane: np.ndarray) -> np.ndarray:
    """`np.fft.fft2` with norm="forward". A real plane's is symmetric, so half of it is copied."""
    spectrum: np.ndarray = np.empty(plane.shape, np.complex64)
    half = plane.shape[1] // 2 + 1
    np.fft.rfft2(plane, norm="forward", out=spectrum[:, :half])
    opposite = spectrum[:, plane.shape[1] - half : 0 : -1]
    np.conjugate(opposite[0], out=spectrum[0, half:])
    np.conjugate(opposite[:0:-1], out=spectrum[1:, half:])
    return spectrum


def sampled_magnitudes(spectrum: np.ndarray, gabor: GaborFilter, cell: int) -> np.ndarray:
    """|response|, at the centres of a grid that splits each cell evenly.

    `cell` divides the sides of the `spectrum`.
    """
    samples = math.ceil(cell * min(gabor.frequency / _PATCH, 0.5))
    rows, columns, band, gain = _patch(spectrum.shape, gabor, cell, samples)
    patch: np.ndarray = np.zeros((len(rows), len(columns)), np.complex64)
    passed = patch[band]
    _weigh(spectrum, rows[band], columns[0], gain, passed)
    np.fft.ifft(passed, axis=1, out=passed)
    np.fft.ifft(patch, axis=0, out=patch)
    return np.abs(patch)


@lru_cache(maxsize=256)
def _patch(
    shape: tuple[int, int], gabor: GaborFilter, cell: int, samples: int
) -> tuple[np.ndarray, np.ndarray, slice, np.ndarray]:
    """The spectrum's rows and columns around a filter, the rows that it passes, and its gain."""
    bins, frequencies, shifts = [], [], []
    for length, centre in zip(shape, gabor.centre, strict=True):
        count = length // cell * samples
        indices = round(centre * length) + np.arange(count) - count // 2
        frequency = (indices / length).astype(np.float32)
        bins.append(indices % length)
        frequencies.append(frequency)
        # The shift moves each sample from a square's first pixel to its centre.
        shift = count * np.exp(1j * np.pi * frequency * (cell / samples - 1))
        shifts.append(shift.astype(np.complex64))
    gain = gabor.gain(frequencies[0][:, None], frequencies[1])
    peaks = np.abs(gain).max(axis=1)
    passed = np.flatnonzero(peaks >= _STOPBAND * peaks.max())
    band = slice(passed[0], passed[-1] + 1)
    return bins[0], bins[1], band, gain[band] * np.outer(shifts[0][band], shifts[1])


@kernel
def _weigh(
    spectrum: np.ndarray, rows: np.ndarray, left: int, gain: np.ndarray, out: np.ndarray
) -> None:
    """The patch starts at column `left`, and may go on from column 0."""
    first = min(out.shape[1], spectrum.shape[1] - left)
    for y in range(rows.size):
        line, weights, weighed = spectrum[rows[y], left:], gain[y], out[y]
        for x in range(first):
            weighed[x] = line[x] * weights[x]
        line, weights, weighed = spectrum[rows[y]], gain[y, first:], out[y, first:]
        for x in range(weighed.size):
            weighed[x] = line[x] * weights[x]
