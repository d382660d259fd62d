"""What both engines share: the links, who leads, and the cubic that an oscillator follows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gabor_legion.config import LegionConfig

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
"""(down, right) to the neighbours that come later in raster order. The first two make 4."""

Window = tuple[slice, slice]


def pairs(neighbours: int) -> list[tuple[Window, Window]]:
    """For each direction, the cells that have a neighbour that way, and those neighbours."""
    span = {0: slice(None), 1: slice(None, -1), -1: slice(1, None)}
    return [
        ((span[down], span[right]), (span[-down], span[-right]))
        for down, right in DIRECTIONS[: neighbours // 2]
    ]


@dataclass(frozen=True)
class Links:
    """The permanent weights T, each 0 or 1, of a grid of oscillators.

    An oscillator shares the total weight W_T equally among its links. One that has none keeps it
    for itself, so that a group of one has the same period as any other.
    """

    strength: np.ndarray
    """Boolean, shaped (2 or 4, rows, columns): is a cell linked to each of `DIRECTIONS`?"""
    stimulated: np.ndarray
    """Boolean, shaped (rows, columns). Links to other cells, or off the grid, are ignored."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.stimulated.shape[0], self.stimulated.shape[1]

    @property
    def neighbours(self) -> int:
        return 2 * len(self.strength)

    @cached_property
    def wiring(self) -> np.ndarray:
        """A byte for each cell in raster order: bit k is set if it is linked at `offsets[k]`."""
        wiring = np.zeros(self.shape, np.uint8)
        for k, (here, there) in enumerate(pairs(self.neighbours)):
            linked = self.strength[k][here] & self.stimulated[here] & self.stimulated[there]
            wiring[here] |= linked * np.uint8(1 << 2 * k)
            wiring[there] |= linked * np.uint8(2 << 2 * k)
        return wiring.ravel()

    @property
    def offsets(self) -> np.ndarray:
        """From a cell's raster index to each of its neighbours'."""
        ahead = [down * self.shape[1] + right for down, right in DIRECTIONS[: len(self.strength)]]
        return np.array([side * step for step in ahead for side in (1, -1)], np.int64)

    @property
    def degree(self) -> np.ndarray:
        """Each cell's number of links, in raster order; a lone cell has one, to itself."""
        return np.maximum(np.bitwise_count(self.wiring), 1)

    def leaders(self, config: LegionConfig) -> np.ndarray:
        """The oscillators with enough links to keep their lateral potential charged."""
        return self.stimulated & (self.degree >= quorum(config, self.neighbours)).reshape(
            self.shape
        )


def quorum(config: LegionConfig, neighbours: int) -> int:
    """How many active, linked neighbours charge an oscillator's lateral potential."""
    return int(np.ceil(config.theta_p * neighbours))


def on_cubic(y: np.ndarray, drive: np.ndarray | float, active: np.ndarray | bool) -> np.ndarray:
    """The x that solves 3x - x^3 + 2 - y + drive = 0, on the right branch or on the left."""
    side = np.where(active, np.float32(1), np.float32(-1))
    depth = (side * (2 + drive - y) / 2).astype(np.float32)  # -1 at the branch's knee
    near = np.cos(np.arccos(np.clip(depth, -1, 1)) / 3)
    depth = np.maximum(depth, 1)
    far = np.cosh(np.log(depth + np.sqrt(depth * depth - 1)) / 3)  # the log is a quicker arccosh
    return 2 * side * near * far  # one of the two factors is always 1
