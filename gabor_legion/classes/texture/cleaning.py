"""Cleaning a grid of classes: small and thin connected components go to their neighbours."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from gabor_legion.arrays.grids import within_reach
from gabor_legion.arrays.jit import kernel
from gabor_legion.legion import connected_components

Cells = tuple[np.ndarray, np.ndarray]


def dissolve(
    classes: np.ndarray, least: int, *, least_class: int = 0, slivers: bool = False
) -> np.ndarray:
    """Give components of fewer than `least` cells, and too small classes, to their neighbours."""
    components = connected_components(classes + 1)
    sizes = np.bincount(components.ravel())
    sizes[0] = 0
    if slivers and least >= 9:
        sizes[_slivers(classes, components, least**0.5 / 3)] = 1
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


def near_border(classes: np.ndarray, reach: int) -> np.ndarray:
    """The cells that touch another class, and those within `reach` of them."""
    touching = np.zeros(classes.shape, np.float32)
    for here, _ in _border_cells(classes):
        touching[here] = 1
    return within_reach(touching, reach)


def _slivers(classes: np.ndarray, components: np.ndarray, depth: float) -> np.ndarray:
    """Which components lie between two other classes, with no cell deeper than `depth` inside.

    Filters that straddle a border see a third texture there.
    """
    count = components.max() + 1
    lowest, highest = np.full(count, classes.max()), np.full(count, -1)
    for here, there in _border_cells(classes):
        np.minimum.at(lowest, components[here], classes[there])
        np.maximum.at(highest, components[here], classes[there])
    deep = np.bincount(components[~near_border(classes, round(depth))], minlength=count)
    return (deep == 0) & (lowest < highest)


def _border_cells(classes: np.ndarray) -> Iterator[tuple[Cells, ...]]:
    """For each of the four directions, the cells with another class next to them, and those."""
    for down, right in [(1, 0), (0, 1)]:
        one, other = (
            classes[: len(classes) - down, : classes.shape[1] - right],
            classes[down:, right:],
        )
        rows, columns = np.nonzero((one != other) & (np.minimum(one, other) >= 0))
        yield from permutations([(rows, columns), (rows + down, columns + right)])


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
