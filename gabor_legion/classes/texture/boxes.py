"""A box of cells around each class, so that a class is only ever tried near its own cells."""

from typing import NamedTuple, Self

import numpy as np

from gabor_legion.arrays.grids import blur_each
from gabor_legion.arrays.jit import kernel


class Boxes(NamedTuple):
    """A value for each place in each box is kept in one flat array, box after box."""

    grid: tuple[int, ...]
    shapes: np.ndarray
    """The rows and columns of each class's box. A class without cells has none."""
    starts: np.ndarray
    """The first place of each box, and at last the number of places."""
    cells: np.ndarray
    """The raster index in the grid of each place."""
    near: np.ndarray
    """Whether a place is within reach of its class's cells."""

    @classmethod
    def around(cls, maps: np.ndarray, count: int, reach: int) -> Self:
        """A cell belongs to each class that one of the `maps` gives it. -1 is none."""
        return cls(maps.shape[1:], *_around(np.ascontiguousarray(maps, np.int32), count, reach))

    def owns(self, classes: np.ndarray) -> np.ndarray:
        """Whether each place's cell has the class of its box."""
        owners = np.arange(len(self.shapes), dtype=np.int32).repeat(np.diff(self.starts))
        return classes.take(self.cells) == owners

    def blur(self, values: np.ndarray, sigma: float) -> np.ndarray:
        return blur_each(values, self.shapes, sigma)

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each place, the sum of the float32 values of all places on its cell."""
        return _total(values, self.cells, self.grid[0] * self.grid[1])

    def best(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's class with the highest score above 0, or -1, and its lead over the next."""
        winner, lead = _best(scores, self.cells, self.starts, self.grid[0] * self.grid[1])
        return winner.reshape(self.grid), lead.reshape(self.grid)


@kernel
def _around(maps: np.ndarray, count: int, reach: int) -> tuple[np.ndarray, ...]:
    runs, corners = _runs(maps, reach), np.full((count, 2), maps.size)
    shapes, starts = np.zeros((count, 2), np.intp), np.zeros(count + 1, np.intp)
    for own, top, _, left, _ in runs:
        corners[own, 0], corners[own, 1] = min(corners[own, 0], top), min(corners[own, 1], left)
    for own, _, bottom, _, right in runs:
        shapes[own, 0] = max(shapes[own, 0], bottom - corners[own, 0])
        shapes[own, 1] = max(shapes[own, 1], right - corners[own, 1])
    for own in range(count):
        starts[own + 1] = starts[own] + shapes[own, 0] * shapes[own, 1]

    cells, near = np.empty(starts[count], np.uint32), np.zeros(starts[count], np.bool_)
    for own in range(count):
        for y in range(shapes[own, 0]):
            line = cells[starts[own] + y * shapes[own, 1] :]
            first = (corners[own, 0] + y) * maps.shape[2] + corners[own, 1]
            for x in range(shapes[own, 1]):
                line[x] = first + x
    for own, top, bottom, left, right in runs:
        for y in range(top - corners[own, 0], bottom - corners[own, 0]):
            first = starts[own] + y * shapes[own, 1] + left - corners[own, 1]
            near[first : first + right - left] = True
    return shapes, starts, cells, near


@kernel
def _runs(maps: np.ndarray, reach: int) -> np.ndarray:
    """For each run of one class along a row: the class, and the window that the run reaches."""
    _, rows, columns = maps.shape
    runs, count = np.empty((maps.size, 5), np.int32), 0
    for each in range(len(maps)):
        for y in range(rows):
            line, first = maps[each, y], 0
            for x in range(1, columns + 1):
                if x == columns or line[x] != line[first]:
                    run = runs[count]
                    run[0] = line[first]
                    run[1], run[2] = max(y - reach, 0), min(y + reach + 1, rows)
                    run[3], run[4] = max(first - reach, 0), min(x + reach, columns)
                    first, count = x, count + (run[0] >= 0)
    return runs[:count]


@kernel
def _total(values: np.ndarray, cells: np.ndarray, size: int) -> np.ndarray:
    sums, spread = np.zeros(size, np.float32), np.empty(cells.size, np.float32)
    for place in range(cells.size):
        sums[cells[place]] += values[place]
    for place in range(cells.size):
        spread[place] = sums[cells[place]]
    return spread


@kernel
def _best(
    scores: np.ndarray, cells: np.ndarray, starts: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    winner = np.full(size, -1, np.int32)
    best, lead = np.zeros(size, np.float32), np.zeros(size, np.float32)
    for own in range(starts.size - 1):
        its_cells, its_scores = cells[starts[own] :], scores[starts[own] : starts[own + 1]]
        for place in range(its_scores.size):
            cell, score = its_cells[place], its_scores[place]
            if score > best[cell]:
                winner[cell], best[cell], lead[cell] = own, score, score - best[cell]
            else:
                lead[cell] = min(lead[cell], best[cell] - score)
    return winner, lead
