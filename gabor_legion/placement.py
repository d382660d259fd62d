"""Move the borders of the oscillators' groups to the pixel, but make, split and join no region."""

import math
from dataclasses import dataclass

import numpy as np

from gabor_legion.arrays.grids import enlarge
from gabor_legion.arrays.jit import kernel
from gabor_legion.arrays.sources import Source, Window, checked
from gabor_legion.arrays.windows import grow, magnified, within
from gabor_legion.links.squares import Squares

_HALO = 10
"""A window is placed with this many cells around it, which is further than a border moves."""


@dataclass(frozen=True)
class Placement:
    """All that is needed to give any window of an image its labels."""

    source: Source
    groups: np.ndarray
    """Each cell's label."""
    step: int
    """A cell's side in pixels."""
    classes: np.ndarray
    """Each label's class, as the squares number them."""
    squares: Squares

    def labels(self, window: Window) -> np.ndarray:
        rows, columns = (slice(a.start // self.step, math.ceil(a.stop / self.step)) for a in window)
        cells = grow((rows, columns), _HALO, (len(self.groups), self.groups.shape[1]))[0]
        pixels = grow(magnified(cells, self.step), 0, self.source.shape)[0]
        labels = enlarge(self.groups[cells], self.step)[within(pixels, pixels)]
        mask = checked(*self.source.read(pixels))[1]
        labels = np.pad(labels if mask is None else labels * mask, 1)

        per_cell = len(self.squares.winner) // len(self.groups)
        winner, lead = (np.pad(e[magnified(cells, per_cell)], 1, "edge") for e in self.squares)
        wishes = np.empty(labels.shape, np.int16)
        restless = np.empty(labels.size, np.int32)
        count = _wish(labels, self.classes, winner, lead, per_cell / self.step, wishes, restless)
        _move(labels.ravel(), self.classes, wishes.ravel(), restless[:count], labels.shape[1])
        return labels[1:-1, 1:-1][within(window, pixels)]


@kernel
def _wish(
    labels: np.ndarray,
    classes: np.ndarray,
    winner: np.ndarray,
    lead: np.ndarray,
    zoom: float,
    wishes: np.ndarray,
    restless: np.ndarray,
) -> int:
    """The four nearest squares vote on each pixel's class. Lists the pixels that want another."""
    count = 0
    for row in range(1, labels.shape[0] - 1):
        y = (row - 0.5) * zoom + 0.5
        top = int(y)
        for column in range(1, labels.shape[1] - 1):
            x = (column - 0.5) * zoom + 0.5
            left, own = int(x), classes[labels[row, column]]
            above, below = winner[top], winner[top + 1]
            if own == above[left] == above[left + 1] == below[left] == below[left + 1]:
                continue
            wish, most = own, 0.0
            for rival in range(4):
                choice, votes = winner[top + rival // 2, left + rival % 2], 0.0
                for voter in range(4):
                    i, j = top + voter // 2, left + voter % 2
                    if winner[i, j] == choice:
                        votes += (1 - abs(y - i)) * (1 - abs(x - j)) * lead[i, j]
                if votes > most:
                    wish, most = choice, votes
            if wish != own and labels[row, column] > 0:
                wishes[row, column], restless[count] = wish, row * labels.shape[1] + column
                count += 1
    return count


@kernel
def _move(
    labels: np.ndarray, classes: np.ndarray, wishes: np.ndarray, restless: np.ndarray, width: int
) -> None:
    """Let pixels cross to a neighbour of the class they want, while their region stays whole."""
    ring = (-width, 1 - width, 1, width + 1, width, width - 1, -1, -width - 1, -width)
    count, before = restless.size, -1
    while count != before:
        before, count = count, 0
        for k in range(before):
            pixel = restless[k]
            own, target, arcs = labels[pixel], 0, 0
            for side in range(0, 8, 2):
                beside = labels[pixel + ring[side]]
                if beside == own:  # Count the separate arcs of its region around the pixel.
                    corner, further = labels[pixel + ring[side + 1]], labels[pixel + ring[side + 2]]
                    arcs += corner != own or further != own
                elif beside > 0 and classes[beside] == wishes[pixel]:
                    target = beside if target == 0 or target == beside else -1
            if target > 0 and arcs == 1:
                labels[pixel] = target
            else:
                restless[count] = pixel
                count += 1
