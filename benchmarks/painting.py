"""A few strokes on each class of a truth, as a careful user paints them."""

import numpy as np
from scipy.ndimage import distance_transform_edt

from gabor_legion.arrays.windows import grow

_HALF_LENGTH = 20


def strokes(truth: np.ndarray, count: int = 3, seed: int = 0) -> np.ndarray:
    """Marks for classes that count from 1: straight strokes 3 pixels wide, clear of the borders."""
    rng, marks = np.random.default_rng(seed), np.zeros(truth.shape, np.uint16)
    for number in np.unique(truth[truth > 0]):
        depth = distance_transform_edt(truth == number)
        inner = np.argwhere(depth >= min(depth.max() / 2, 12))
        for part in np.array_split(inner, min(count, len(inner))):
            row, column = rng.choice(part)
            box = grow(np.s_[row:row, column:column], _HALF_LENGTH + 2, truth.shape)[0]
            down, right = np.ogrid[box]
            turned = (down - row + 1j * (right - column)) * np.exp(1j * rng.uniform(0, np.pi))
            line = (np.abs(turned.real) < _HALF_LENGTH) & (np.abs(turned.imag) < 1.5)
            marks[box][line & (depth[box] >= min(depth.max() / 2, 3))] = number
    return marks
