"""Convolution with many Gabor kernels, by overlap-save FFTs that skip each filter's stopband.

With F the forward transform, a real block x and a flipped kernel h, the responses are
F(conj(F x) F h) / size, so one direction of transform does all the work.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from gabor_legion.arrays.jit import kernel
from gabor_legion.gabor.filter import GaborFilter
from gabor_legion.gabor.strips import LANES, Plan, get, plan, put, transform, transpose_into, zeros

STOPBAND = 5e-4
"""Gains under this share of the peak count as zero."""

CACHED_SIDE = 256
"""A block of this side fits in a core's own cache."""


class _Spectra(NamedTuple):
    """Filters of one radius, ready for blocks of one shape."""

    passed: np.ndarray
    """Whether each filter passes anything of each strip of fy."""
    gains: np.ndarray
    """The gains on those strips, one filter after another."""
    down: Plan
    across: Plan
    overlap: int


def convolve(grey: np.ndarray, filters: Sequence[GaborFilter], workers: int) -> np.ndarray:
    """A float32 plane's responses, with mirrored edges: complex64, (filters, rows, columns)."""
    responses = np.empty((len(filters), *grey.shape), np.complex64)
    halo = max(gabor.radius for gabor in filters)
    padded = np.ascontiguousarray(np.pad(grey, halo, mode="symmetric"))
    with ThreadPoolExecutor(workers) as pool:
        jobs = []
        for radius, alike in groupby(enumerate(filters), key=lambda entry: entry[1].radius):
            indices, group = zip(*alike, strict=True)
            height, width = (_block_side(length, radius) for length in grey.shape)
            shared = padded, halo - radius, _spectra(group, height, width)
            out = responses[indices[0] : indices[-1] + 1]
            for top in range(0, len(grey), height - 2 * radius):
                jobs.append(pool.submit(_convolve_band, *shared, top, out))
        for job in jobs:
            job.result()
    return responses


def _block_side(length: int, radius: int) -> int:
    """The power of two whose blocks, overlapping by two radii, cover a length at least cost."""

    def cost(side: int) -> float:
        return math.ceil(length / (side - 2 * radius)) * side * max(side / CACHED_SIDE, 1) ** 0.3

    least = max(LANES, 1 << (2 * radius).bit_length())
    return min((least << doublings for doublings in range(5)), key=cost)


@lru_cache(maxsize=16)
def _spectra(filters: tuple[GaborFilter, ...], height: int, width: int) -> _Spectra:
    passed, gains = [], []
    for gabor in filters:
        by_fy = np.fft.fft(gabor.kernel()[::-1, ::-1].T, height)
        strips = by_fy.reshape(-1, height // LANES, LANES).swapaxes(0, 1)
        passed.append(np.abs(strips).sum(axis=1).max(axis=1) > STOPBAND)
        gain = np.fft.fft(strips[passed[-1]] / (height * width), width, axis=1)
        gains.append(np.stack([gain.real, gain.imag], axis=2).reshape(-1, width * 2 * LANES))
    overlap = 2 * filters[0].radius
    return _Spectra(np.array(passed), np.concatenate(gains), plan(height), plan(width), overlap)


@kernel
def _convolve_band(
    padded: np.ndarray, spare: int, spectra: _Spectra, top: int, out: np.ndarray
) -> None:
    """Fill one row of blocks of `out`, from `top`. `spare` pixels of the padding go unused."""
    passed, gains, down, across, overlap = spectra
    height, width = down.order.size, across.order.size
    by_x, by_fy = zeros(width // LANES, height), zeros(height // LANES, width)
    work = zeros(3, max(height, width))
    rows = min(height - overlap, out.shape[1] - top)
    for left in range(0, out.shape[2], width - overlap):
        columns = min(width - overlap, out.shape[2] - left)
        block = padded[spare + top :, spare + left :][: rows + overlap, : columns + overlap]
        _conjugate_spectrum(block, down, across, by_x, by_fy, work)
        used = 0
        for index in range(len(out)):
            by_x.fill(0)
            for strip in range(len(by_fy)):
                if passed[index, strip]:
                    _multiply(by_fy[strip], gains[used], width, work[2])
                    done = transform(work[2], across, work)
                    transpose_into(by_x, strip, done, across.order[:columns])
                    used += 1
            for start in range(0, columns, LANES):
                done = transform(by_x[start // LANES], down, work)
                lanes = min(LANES, columns - start)
                _store(done, down.order[:rows], lanes, out[index], top, left + start)


@kernel
def _conjugate_spectrum(
    block: np.ndarray,
    down: Plan,
    across: Plan,
    by_x: np.ndarray,
    by_fy: np.ndarray,
    work: np.ndarray,
) -> None:
    """Leaves conj(F block) in `by_fy`, by way of `by_x`."""
    by_x.fill(0)
    for strip in range(len(by_x)):
        part, target = block[:, strip * LANES : (strip + 1) * LANES], by_x[strip]
        for y in range(part.shape[0]):
            for lane in range(part.shape[1]):
                put(target, y, lane, np.complex64(part[y, lane]))
        transpose_into(by_fy, strip, transform(target, down, work), down.order)
    for strip in range(len(by_fy)):
        target = by_fy[strip]
        done = transform(target, across, work)
        for fx in range(across.order.size):
            row = across.order[fx]
            for lane in range(LANES):
                put(target, fx, lane, get(done, row, lane).conjugate())


@kernel
def _multiply(strip: np.ndarray, gain: np.ndarray, length: int, out: np.ndarray) -> None:
    for row in range(length):
        for lane in range(LANES):
            put(out, row, lane, get(strip, row, lane) * get(gain, row, lane))


@kernel
def _store(
    strip: np.ndarray, rows: np.ndarray, lanes: int, plane: np.ndarray, top: int, left: int
) -> None:
    for y in range(rows.size):
        row = rows[y]
        for lane in range(lanes):
            plane[top + y, np.uint64(left + lane)] = get(strip, row, lane)
