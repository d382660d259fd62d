"""FFTs down a strip of columns, all at once, with one column in each lane of a vector register.

scipy's wheels are built for four lanes; this is compiled for the machine. A strip is a flat
float32 array. Each of its rows is LANES real parts followed by LANES imaginary parts.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from gabor_legion.arrays.jit import kernel

LANES = 32


class Plan(NamedTuple):
    roots: np.ndarray
    """exp(-2 pi j k / length)."""
    order: np.ndarray
    """The row of a transformed strip that holds each frequency."""


@cache
def plan(length: int) -> Plan:
    """For strips whose length is a power of two."""
    fours, twos = divmod(length.bit_length() - 1, 2)
    index = np.arange(length)
    roots = np.exp(-2j * np.pi * index / length).astype(np.complex64)
    return Plan(roots, index.reshape([4] * fours + [2] * twos).T.ravel())


@kernel
def zeros(count: int, length: int) -> np.ndarray:
    return np.zeros((count, length * 2 * LANES), np.float32)


@kernel
def get(strip: np.ndarray, row: int, lane: int) -> np.complex64:
    at = np.uint64(row * 2 * LANES + lane)  # unsigned, or the test for negative indices stays in
    return np.complex64(complex(strip[at], strip[at + np.uint64(LANES)]))


@kernel
def put(strip: np.ndarray, row: int, lane: int, value: np.complex64) -> None:
    at = np.uint64(row * 2 * LANES + lane)
    strip[at], strip[at + np.uint64(LANES)] = value.real, value.imag


@kernel
def transform(strip: np.ndarray, plan: Plan, work: np.ndarray) -> np.ndarray:
    """Pease's FFT, whose passes all read and write alike. Returns `work[0]` or `work[1]`."""
    out, spare, span = work[0], work[1], 1
    while span < plan.roots.size:
        if 2 * span < plan.roots.size:
            _radix_four(strip, out, plan.roots, span)
        else:
            _radix_two(strip, out, span)
        strip, out, spare, span = out, spare, out, 4 * span
    return strip


@kernel
def _radix_four(strip: np.ndarray, out: np.ndarray, roots: np.ndarray, span: int) -> None:
    quarter = roots.size // 4
    for i in range(quarter):
        k = i & -span
        w1, w2, w3 = roots[k], roots[2 * k], roots[3 * k]
        for lane in range(LANES):
            a, b = get(strip, i, lane), get(strip, i + quarter, lane)
            c, d = get(strip, i + 2 * quarter, lane), get(strip, i + 3 * quarter, lane)
            turned = np.complex64(complex((b - d).imag, (d - b).real))
            put(out, 4 * i, lane, (a + c) + (b + d))
            put(out, 4 * i + 1, lane, (a - c + turned) * w1)
            put(out, 4 * i + 2, lane, ((a + c) - (b + d)) * w2)
            put(out, 4 * i + 3, lane, (a - c - turned) * w3)


@kernel
def _radix_two(strip: np.ndarray, out: np.ndarray, half: int) -> None:
    for i in range(half):
        for lane in range(LANES):
            a, b = get(strip, i, lane), get(strip, i + half, lane)
            put(out, 2 * i, lane, a + b)
            put(out, 2 * i + 1, lane, a - b)


@kernel
def transpose_into(plane: np.ndarray, index: int, strip: np.ndarray, rows: np.ndarray) -> None:
    """Lay these rows of a plane's strip number `index` into the strips of its transpose."""
    for start in range(0, rows.size, LANES):
        target = plane[start // LANES]
        for k in range(min(LANES, rows.size - start)):
            row = rows[start + k]
            for lane in range(LANES):
                put(target, index * LANES + lane, k, get(strip, row, lane))
