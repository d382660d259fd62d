"""Renumbering classes. Inside this package they count from 0, and -1 is no data."""

import numpy as np


def relabel(classes: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Class k becomes `new[k]`, and -1 stays."""
    return np.append(new, -1).astype(np.int32).take(classes)


def renumber(classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Classes from 0 without gaps, and the old number of each."""
    used = np.bincount(classes.ravel() + 1)[1:] > 0
    return relabel(classes, np.cumsum(used) - 1), np.flatnonzero(used)


def largest_first(areas: np.ndarray) -> np.ndarray:
    """Each class's rank by area, from 0."""
    return np.argsort(np.argsort(-areas, kind="stable"))
