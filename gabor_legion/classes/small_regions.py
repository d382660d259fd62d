"""Regions below the least area join their largest neighbour."""

import numpy as np

from gabor_legion import legion
from gabor_legion.arrays.jit import kernel
from gabor_legion.arrays.windows import grow, windows

_CELL = 128
"""Any size of cell gives the same regions, and a large one needs few oscillators."""


def remove_small_regions(classes: np.ndarray, least: float, neighbours: int) -> None:
    """Change a class map in place. A small island in the missing data stays as it is."""
    shape = classes.shape[0], classes.shape[1]
    parts = windows(shape)
    while least > 1:
        links = legion.link_pixels(classes, _CELL, neighbours)
        regions = legion.LabelMap(links, legion.run(links))
        count = len(regions.classes)
        labels = regions.labels if len(parts) > 1 else regions.labels().__getitem__
        areas = np.zeros(count, np.int64)
        for window in parts:
            _add_areas(labels(window), areas)
        areas[0] = 0
        if areas[1:].min() >= least:
            return
        largest = np.arange(count, dtype=np.int32)
        for window in parts:
            _largest_neighbours(labels(grow(window, 1, shape)[0]), areas, largest)
        target = np.where((areas < least) & (areas > 0), largest, np.arange(count))
        if np.array_equal(target, np.arange(count)):
            return
        while not np.array_equal(target, further := target[target]):
            target = further
        # Labels are read from the class map, so all windows are made before any is changed.
        table = regions.classes[target].astype(classes.dtype)
        for window, new in [(window, table.take(labels(window))) for window in parts]:
            classes[window] = new
        if np.bincount(target, areas)[target[1:]].min() >= least:
            return


@kernel
def _add_areas(labels: np.ndarray, areas: np.ndarray) -> None:
    for line in labels:
        start = 0
        for x in range(1, line.size + 1):
            if x == line.size or line[x] != line[start]:
                areas[line[start]] += x - start
                start = x


@kernel
def _largest_neighbours(labels: np.ndarray, areas: np.ndarray, largest: np.ndarray) -> None:
    """For each label, the largest of itself and those that it touches. Ties go to the later."""
    rows, columns = labels.shape
    for y in range(rows):
        for x in range(columns):
            own = labels[y, x]
            for other in labels[min(y + 1, rows - 1), x], labels[y, min(x + 1, columns - 1)]:
                if other != own:
                    for one, two in (own, other), (other, own):
                        best = largest[one]
                        if areas[two] > areas[best] or (areas[two] == areas[best] and two > best):
                            largest[one] = two
