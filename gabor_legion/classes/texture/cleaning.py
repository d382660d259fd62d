"""Cleaning a grid of classes: small connected components go to their neighbours."""

import numpy as np

from gabor_legion.arrays.jit import kernel
from gabor_legion.legion import connected_components


def dissolve(classes: np.ndarray, least: int, *, least_class: int = 0) -> np.ndarray:
    """Give components of fewer than `least` cells, and too small classes, to their neighbours."""
    components = connected_components(classes + 1)
    sizes = np.bincount(components.ravel())
    sizes[0] = 0
    sizes[sizes.argmax()] += least  # Something must stay.
    keep = (sizes >= max(least, 1))[components]
    if least_class:
        areas = np.bincount(classes[keep], minlength=classes.max() + 1)
        keep &= (areas >= min(least_class, areas.max()))[classes]
    waiting = np.pad(~keep & (classes >= 0), 1)
    if not waiting.any():
        return classes
    grown = np.pad(np.where(keep, classes, -1).astype(np.int32), 1, constant_values=-1)
    _grow(grown.ravel(), np.flatnonzero(waiting), grown.shape[1])
    # What no neighbour reached is an island in the missing data, and stays as it was.
    return np.where(grown[1:-1, 1:-1] < 0, classes, grown[1:-1, 1:-1])


@kernel
def _grow(classes: np.ndarray, waiting: np.ndarray, width: int) -> None:
    """Hand each waiting cell to a neighbour's class, one ring at a time."""
    found = np.empty(waiting.size, np.int32)
    count, before = waiting.size, -1
    while count != before:
        for k in range(count):
            cell = waiting[k]
            beside = max(classes[cell - 1], classes[cell + 1])
            found[k] = max(beside, max(classes[cell - width], classes[cell + width]))
        before, count = count, 0
        for k in range(before):
            classes[waiting[k]] = found[k]
            if found[k] < 0:
                waiting[count] = waiting[k]
                count += 1
