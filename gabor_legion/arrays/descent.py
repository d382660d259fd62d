"""Each pixel on an edge slides down the gradient to flat ground, as in a watershed.

Taking the value from there makes a blurred edge sharp, so that its ramp is no tone of its own.
"""

import numpy as np

from gabor_legion.arrays.grids import local_range
from gabor_legion.arrays.jit import kernel

_REACH = 3
"""Pixels. The middle of an edge is half way between the darkest and brightest within this reach."""


def plateaus(gradient: np.ndarray, lightness: np.ndarray, doublings: int) -> np.ndarray:
    """The raster index that each pixel reaches in 2 ** `doublings` steps.

    No step crosses the middle of an edge, so a speck or a thin line keeps its own tone and size.
    """
    darkest, brightest = local_range(lightness, lightness, _REACH)
    bright = np.pad(2 * lightness > darkest + brightest, 1).astype(np.float32)
    lowest = np.empty(gradient.shape, np.int32)
    _steepest_descent(np.pad(gradient, 1, constant_values=np.inf), bright, lowest)
    for _ in range(doublings):
        lowest = lowest.ravel().take(lowest)
    return lowest


@kernel
def _steepest_descent(gradient: np.ndarray, side: np.ndarray, lowest: np.ndarray) -> None:
    """The lowest of each pixel and those of its eight neighbours that are on the same side."""
    rows, columns = lowest.shape
    least = np.empty(columns, np.float32)
    for y in range(rows):
        line, own = lowest[y], side[y + 1, 1:]
        for x in range(columns):
            least[x], line[x] = gradient[y + 1, x + 1], 0
        for k in range(9):
            heights, sides = gradient[y + k // 3, k % 3 :], side[y + k // 3, k % 3 :]
            offset = np.int32((k // 3 - 1) * columns + k % 3 - 1)
            for x in range(columns):
                lower = (heights[x] < least[x]) & (sides[x] == own[x])
                line[x] = offset if lower else line[x]
                least[x] = heights[x] if lower else least[x]
        for x in range(columns):
            line[x] += y * columns + x
