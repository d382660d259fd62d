"""A few strokes on each class of a truth, as a careful user paints them."""

import numpy as np
from scipy.ndimage import distance_transform_edt

_HALF_LENGTH = 20


def strokes(truth: np.ndarray, count: int = 3, seed: int = 0) -> np.ndarray:
    """Marks for classes that count from 1: straight strokes 3 pixels wide, clear of the borders."""
    rng, marks = np.random.default_rng(seed), np.zeros(truth.shape, np.uint16)
    down, right = np.indices(truth.shape)
    for number in np.unique(truth[truth > 0]):
        depth = distance_transform_edt(truth == number)
        inner = np.argwhere(depth >= min(depth.max() / 2, 12))
        for part in np.array_split(inner, min(count, len(inner))):
            row, column = rng.choice(part)
            turned = (down - row + 1j * (right - column)) * np.exp(1j * rng.uniform(0, np.pi))
            line = (np.abs(turned.real) < _HALF_LENGTH) & (np.abs(turned.imag) < 1.5)
            marks[line & (depth >= min(depth.max() / 2, 3))] = number
    return marks
