"""By how much an image is magnified beyond its finest detail."""

import math

import numpy as np

from gabor_legion.arrays.grids import blur, pool

OCTAVES = 6
_SHARP = 0.75
"""An octave with this share of the next one's contrast is the finest that holds detail."""
_EMPTY = 0.62
"""An octave with less than this share holds none, so anything finer is noise."""
_LEAST_SIDE = 256
"""A found scale leaves this many pixels a side: in a smaller picture, coarse things are regions."""


def largest_scale(shape: tuple[int, int]) -> int:
    return max(int(math.sqrt(math.prod(shape)) / _LEAST_SIDE), 1)


def contrast_by_octave(lightness: np.ndarray) -> np.ndarray:
    """The mean absolute value of each level of the Laplacian pyramid."""
    contrast = np.zeros(OCTAVES)
    for octave in range(min(OCTAVES, int(math.log2(min(lightness.shape))))):
        lightness = lightness[: lightness.shape[0] // 2 * 2, : lightness.shape[1] // 2 * 2]
        smooth = blur(lightness, 1)
        contrast[octave] = np.abs(lightness - smooth).mean()
        lightness = pool(smooth, 2)
    return contrast


def found_scale(contrast: np.ndarray, largest: int) -> float:
    """A whole number, from the contrast by octave."""
    ratios = np.divide(
        contrast[:-1], contrast[1:], out=np.ones(OCTAVES - 1), where=contrast[1:] > 0
    )
    octave = max(np.flatnonzero(ratios[:3] < _EMPTY).tolist(), default=0)
    if ratios[octave] >= _SHARP:
        return 1.0
    while octave + 2 < len(ratios) and ratios[octave + 1] < _SHARP:
        octave += 1
    crossing = np.interp(_SHARP, np.sort(ratios[octave : octave + 2]), [octave, octave + 1])
    return float(max(min(round(2**crossing), largest), 1))
