"""Smoothing that stops at edges, and the gradients that find them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from gabor_legion.arrays.jit import kernel


class Edges(NamedTuple):
    """The squared difference from each pixel to the next, summed over some planes."""

    down: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, planes: Sequence[np.ndarray] | np.ndarray) -> Self:
        down, right = np.zeros((2, *planes[0].shape), np.float32)
        for plane in planes:
            _add_squared_steps(np.ascontiguousarray(plane), down, right)
        return cls(down, right)


def smooth_within_edges(
    planes: Sequence[np.ndarray] | np.ndarray,
    edges: Edges,
    reach: float,
    resistance: np.ndarray | float,
) -> list[np.ndarray]:
    """A recursive filter along columns and rows in turn, after Gastal and Oliveira (2011).

    From one pixel to the next, a value's weight falls by exp(-1 / reach - resistance * edge).
    """
    down, right = (np.exp(np.float32(-1 / reach) - np.float32(resistance) * e) for e in edges)
    right = transposed(right)
    ones = np.ones_like(down)
    first = 1 / _spread(transposed(_spread(ones, down)), right)
    second = 1 / _spread(transposed(_spread(ones.reshape(right.shape), right)), down)
    smooth = []
    for plane in planes:
        half = _spread(transposed(_spread(np.ascontiguousarray(plane), down)), right)
        half *= first
        smooth.append(_spread(transposed(_spread(half, right)), down))
        smooth[-1] *= second
    return smooth


def transposed(plane: np.ndarray) -> np.ndarray:
    """A transposed float32 copy, several times quicker than numpy's."""
    turned = np.empty(plane.shape[::-1], np.float32)
    _transpose(plane, turned)
    return turned


def _spread(plane: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums = np.empty_like(plane)
    _spread_along_columns(plane, weights, sums)
    return sums


@kernel
def _spread_along_columns(plane: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    rows, columns = plane.shape
    below = np.empty(columns, np.float32)
    for x in range(columns):
        sums[0, x], below[x] = plane[0, x], 0
    for y in range(1, rows):
        values, weight, above, here = plane[y], weights[y - 1], sums[y - 1], sums[y]
        for x in range(columns):
            here[x] = values[x] + weight[x] * above[x]
    for y in range(rows - 2, -1, -1):
        values, weight, here = plane[y + 1], weights[y], sums[y]
        for x in range(columns):
            below[x] = weight[x] * (below[x] + values[x])
            here[x] += below[x]


@kernel
def _transpose(plane: np.ndarray, turned: np.ndarray) -> None:
    rows, columns = plane.shape
    for top in range(0, rows - 7, 8):
        band = plane[top : top + 8]
        for x in range(columns):
            line = turned[x, top : top + 8]
            for k in range(8):
                line[k] = band[k, x]
    for y in range(rows - rows % 8, rows):
        for x in range(columns):
            turned[x, y] = plane[y, x]


@kernel
def _add_squared_steps(plane: np.ndarray, down: np.ndarray, right: np.ndarray) -> None:
    rows, columns = plane.shape
    for y in range(rows):
        here, below, beside = plane[y], plane[min(y + 1, rows - 1)], plane[y, 1:]
        for x in range(columns):
            down[y, x] += (below[x] - here[x]) * (below[x] - here[x])
        for x in range(columns - 1):
            right[y, x] += (beside[x] - here[x]) * (beside[x] - here[x])
