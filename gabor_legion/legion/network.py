"""The graph of oscillators that both engines run."""

import math

import numpy as np

from gabor_legion.arrays.jit import kernel
from gabor_legion.config import LegionConfig
from gabor_legion.errors import UsageError


class Network:
    """Oscillators, numbered from 0, and the links between them. A link excites both ways.

    `links` holds pairs of oscillators, shaped (links, 2). `stimulated` is boolean, with an entry
    for each oscillator in raster order; links to the others are ignored. `grid` lays oscillators
    out in rows and columns, for `Firing.groups` and for pictures. It defaults to the layout of
    `stimulated`. `neighbours` is the number of links of an oscillator in the midst of a group.
    """

    leaders: np.ndarray | None = None
    """The oscillators that fire by themselves. None leaves that to the lateral potential."""

    def __init__(
        self,
        links: np.ndarray,
        stimulated: np.ndarray,
        *,
        grid: np.ndarray | None = None,
        neighbours: int = 4,
    ) -> None:
        if neighbours < 1:
            raise UsageError(f"neighbours is {neighbours}. Give 1 or more.")
        self.stimulated = np.array(stimulated, bool)
        self.size, self.neighbours = self.stimulated.size, neighbours
        if grid is None:
            grid = np.atleast_2d(np.arange(self.size).reshape(self.stimulated.shape))
        self.grid = np.asarray(grid)
        links = np.asarray(links) if len(links) else np.empty((0, 2), int)
        if self.grid.ndim != 2 or self.grid.size == 0 or links.shape[1:] != (2,):
            raise UsageError(
                f"the links are shaped {links.shape} and the grid {self.grid.shape}. "
                "Give pairs shaped (links, 2), and a grid with at least one row and column."
            )
        for numbers in filter(len, (links, self.grid)):
            if numbers.dtype.kind not in "iu" or numbers.min() < 0 or numbers.max() >= self.size:
                raise UsageError(f"oscillators have whole numbers from 0 to {self.size - 1}.")
        # Oscillator i is linked to targets[starts[i]:starts[i + 1]].
        self.starts, self.targets = _adjacency_lists(
            np.require(links, np.int32, ["C", "W"]), self.stimulated.ravel()
        )

    @property
    def degree(self) -> np.ndarray:
        """Each oscillator's number of links. A lone one counts as linked to itself."""
        return np.maximum(np.diff(self.starts), 1)

    def quorum(self, config: LegionConfig) -> int:
        """How many active, linked neighbours charge an oscillator's lateral potential."""
        return math.ceil(config.theta_p * self.neighbours)

    def natural_leaders(self, config: LegionConfig) -> np.ndarray:
        """The oscillators with enough links to keep their lateral potential charged."""
        return self.stimulated.ravel() & (self.degree >= self.quorum(config))

    def components(self) -> np.ndarray:
        """Each oscillator's connected component, from 1; 0 where it is not stimulated."""
        from scipy.sparse import csgraph, csr_array

        weights = np.ones(self.targets.size)
        graph = csr_array((weights, self.targets, self.starts), shape=(self.size, self.size))
        found = csgraph.connected_components(graph, directed=False)[1]
        return (found + 1) * self.stimulated.ravel()


@kernel
def _adjacency_lists(links: np.ndarray, stimulated: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort both ends of the links by oscillator, as the rows of a sparse matrix."""
    size = stimulated.size
    starts = np.zeros(size + 1, np.int64)
    for k in range(len(links)):
        starts[links[k, 0]] += 1
        starts[links[k, 1]] += 1
    for i in range(size):
        starts[i + 1] += starts[i]
    targets = np.empty(2 * len(links), np.int32)
    for k in range(len(links)):  # Each list fills from its end down to its start.
        for end in range(2):
            starts[links[k, end]] -= 1
            targets[starts[links[k, end]]] = links[k, 1 - end]

    # Drop repeated links, loops, and links to oscillators that are not stimulated.
    listed_by, kept = np.full(size, -1, np.int32), 0
    for i in range(size):
        start, starts[i], listed_by[i] = starts[i], kept, i
        for k in range(start, starts[i + 1]):
            other = targets[k]
            if listed_by[other] != i and stimulated[i] and stimulated[other]:
                listed_by[other], targets[kept] = i, other
                kept += 1
    starts[size] = kept
    return starts, targets[:kept]


DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
"""(down, right) to the neighbours that come later in raster order. The first two make 4."""


def pairs(neighbours: int) -> list[tuple[tuple[slice, slice], tuple[slice, slice]]]:
    """For each direction, the cells that have a neighbour that way, and those neighbours."""
    span = {0: slice(None), 1: slice(None, -1), -1: slice(1, None)}
    return [
        ((span[down], span[right]), (span[-down], span[-right]))
        for down, right in DIRECTIONS[: neighbours // 2]
    ]
