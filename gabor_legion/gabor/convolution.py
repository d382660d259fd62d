"""Convolution with many Gabor kernels, by overlap-save FFTs that skip each filter's stopband."""

import math
from collections.abc import Iterator, Sequence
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

BLOCK = 512
"""The side in pixels of the blocks that transform fastest. Smaller ones keep more threads busy."""

BLOCK_RADII = 8
"""The least side of a block in kernel radii, so that little of it is overlap."""


class _Band(NamedTuple):
    """Columns of a block's spectrum, and a filter's gain on them, transposed."""

    columns: slice
    gain: np.ndarray


def convolve(
    grey: np.ndarray, filters: Sequence[GaborFilter], *, workers: int | None = None
) -> np.ndarray:
    """A float32 plane's responses, with mirrored edges: complex64, (filters, rows, columns)."""
    responses = np.empty((len(filters), *grey.shape), np.complex64)
    halo = max(gabor.radius for gabor in filters)
    padded = np.pad(grey, halo, mode="symmetric")
    workers = workers or cpu_count() or 1
    side = min(BLOCK, math.sqrt(2 * grey.size / workers))
    with ThreadPoolExecutor(workers) as pool:
        jobs = []
        for radius, alike in groupby(enumerate(filters), key=lambda entry: entry[1].radius):
            indices, group = zip(*alike, strict=True)
            height, width = (_block_side(length, side, radius) for length in grey.shape)
            shape = _fast_length(height + 2 * radius), _fast_length(width + 2 * radius)
            bands = _bands(group, shape)
            source = padded[halo - radius :, halo - radius :]
            target = responses[indices[0] : indices[-1] + 1]
            for top, left in product(*map(range, (0, 0), grey.shape, (height, width))):
                block = source[top : top + shape[0], left : left + shape[1]]
                out = target[:, top : top + height, left : left + width]
                jobs.append(pool.submit(_convolve_block, block, shape, bands, radius, out))
        for job in jobs:
            job.result()
    return responses


def _block_side(length: int, about: float, radius: int) -> int:
    """Cut a length into equal blocks, so that their transforms are shortest in all."""
    fewest = math.ceil(length / max(about, BLOCK_RADII * radius))
    sides = {math.ceil(length / count): count for count in (fewest + 1, fewest)}
    return min(sides, key=lambda side: sides[side] * _fast_length(side + 2 * radius))


def _fast_length(least: int) -> int:
    """Multiples of 8 with small factors transform fastest."""
    return 8 * fft.next_fast_len(math.ceil(least / 8), real=True)


@lru_cache(maxsize=16)
def _bands(filters: tuple[GaborFilter, ...], shape: tuple[int, int]) -> list[list[_Band]]:
    """Each filter's passband: two bands if it wraps round the end of the spectrum, else one."""
    return [list(_passband(gabor, *shape)) for gabor in filters]


def _passband(gabor: GaborFilter, height: int, width: int) -> Iterator[_Band]:
    offsets = np.arange(-gabor.radius, gabor.radius + 1)
    rows = np.zeros((offsets.size, width), np.complex64)
    rows[:, offsets] = gabor.kernel()
    rows = fft.fft(rows)
    low, high = (round(edge * width) for edge in gabor.passband(STOPBAND))
    start = low % width
    stop = start + min(high + 1 - low, width)
    for columns in slice(start, min(stop, width)), slice(0, stop - width):
        if columns.stop > 0:
            gain = np.zeros((columns.stop - columns.start, height), np.complex64)
            gain[:, offsets] = rows.T[columns] / width
            yield _Band(columns, fft.fft(gain, overwrite_x=True))


def _convolve_block(
    block: np.ndarray,
    shape: tuple[int, int],
    bands: list[list[_Band]],
    radius: int,
    out: np.ndarray,
) -> None:
    rows, inner = (slice(radius, radius + side) for side in out.shape[1:])
    spectrum = fft.fft2(block.T, s=shape[::-1])  # transposed, so that a band is contiguous
    work = np.empty(shape, np.complex64)
    for passband, response in zip(bands, out, strict=True):
        work.view(np.uint8).fill(0)
        for columns, gain in passband:
            np.fft.ifft(spectrum[columns] * gain, out=work.T[columns])
        response[:] = fft.ifft(work[rows], axis=1, norm="forward", overwrite_x=True)[:, inner]
