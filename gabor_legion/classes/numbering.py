"""Renumbering classes. Inside this package they count from 0, and -1 is no data."""

import numpy as np


def relabel(classes: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Class k becomes `new[k]`, and -1 stays."""
    return np.append(new, -1).astype(np.int32).take(classes)


def class_areas(classes: np.ndarray, count: int = 0) -> np.ndarray:
    """How many cells each class has, for at least `count` classes."""
    return np.bincount(classes.ravel() + 1, minlength=count + 1)[1:]


def renumber(classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Classes from 0 without gaps, and the old number of each."""
    used = class_areas(classes) > 0
    return relabel(classes, np.cumsum(used) - 1), np.flatnonzero(used)


def largest_first(areas: np.ndarray) -> np.ndarray:
    """Each class's rank by area, from 0."""
    return np.argsort(np.argsort(-areas, kind="stable"))
