"""Convolution with many Gabor kernels, by overlap-save FFTs that skip each filter's stopband."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import groupby, product
from os import cpu_count
from typing import NamedTuple

import numpy as np
from scipy import fft

from gabor_legion.gabor.filter import GaborFilter

STOPBAND = 5e-4
"""Gains under this share of the peak count as zero."""

BLOCK = 256
"""The side of the blocks in pixels, if the kernels are small: a block then stays in the cache."""

BLOCK_RADII = 10
"""The side of the blocks in kernel radii, if the kernels are large: little is then overlap."""


class _Band(NamedTuple):
    """The columns of a block's spectrum that one filter passes."""

    columns: np.ndarray
    gain: np.ndarray
    carrier: np.ndarray
    """Undoes the shift of the band's first column to frequency 0."""


def convolve(
    grey: np.ndarray, filters: Sequence[GaborFilter], *, workers: int | None = None
) -> np.ndarray:
    """A float32 plane's responses, with mirrored edges: complex64, (filters, rows, columns)."""
    responses = np.empty((len(filters), *grey.shape), np.complex64)
    halo = max(gabor.radius for gabor in filters)
    padded = np.pad(grey, halo, mode="symmetric")
    with ThreadPoolExecutor(workers or cpu_count()) as pool:
        jobs = []
        for radius, alike in groupby(enumerate(filters), key=lambda entry: entry[1].radius):
            indices, group = zip(*alike, strict=True)
            height, width = (_block_side(side, radius) for side in grey.shape)
            shape = fft.next_fast_len(height + 2 * radius), fft.next_fast_len(width + 2 * radius)
            bands = _bands(group, shape)
            source = padded[halo - radius :, halo - radius :]
            target = responses[indices[0] : indices[-1] + 1]
            for top, left in product(*map(range, (0, 0), grey.shape, (height, width))):
                block = source[top : top + shape[0], left : left + shape[1]]
                out = target[:, top : top + height, left : left + width]
                jobs.append(pool.submit(_convolve_block, block, bands, radius, out))
        for job in jobs:
            job.result()
    return responses


def _block_side(side: int, radius: int) -> int:
    """Cut a side into equal blocks."""
    return math.ceil(side / math.ceil(side / max(BLOCK, BLOCK_RADII * radius)))


@lru_cache(maxsize=16)
def _bands(filters: tuple[GaborFilter, ...], shape: tuple[int, int]) -> list[_Band]:
    height, width = shape
    bands = []
    for gabor in filters:
        low, high = (round(edge * width) for edge in gabor.passband(STOPBAND))
        columns = np.arange(low, high + 1)[:width]
        offsets = np.arange(-gabor.radius, gabor.radius + 1)
        rows = np.zeros((offsets.size, width), np.complex64)
        rows[:, offsets] = gabor.kernel()
        gain = np.zeros((height, columns.size), np.complex64)
        gain[offsets] = fft.fft(rows)[:, columns % width]
        carrier = np.exp(2j * np.pi * low * np.arange(width) / width).astype(np.complex64)
        bands.append(_Band(columns % width, fft.fft(gain, axis=0, overwrite_x=True), carrier))
    return bands


def _convolve_block(block: np.ndarray, bands: list[_Band], radius: int, out: np.ndarray) -> None:
    height, width = len(bands[0].gain), len(bands[0].carrier)
    rows, columns = (slice(radius, radius + side) for side in out.shape[1:])
    spectrum = fft.fft2(block, s=(height, width))
    for band, response in zip(bands, out, strict=True):
        passed = spectrum.take(band.columns, axis=1)
        passed *= band.gain
        passed = fft.ifft(passed, axis=0, overwrite_x=True)[rows]
        passed = fft.ifft(passed, n=width, axis=1, overwrite_x=True)
        np.multiply(passed[:, columns], band.carrier[columns], out=response)
