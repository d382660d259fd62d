"""Border refinement: near a border, squares smaller than a cell are labelled, and then pixels.

Wide filters spread a strong texture into a smooth neighbour. The squares' features hardly spread.
"""

import numpy as np

from gabor_legion.arrays.grids import enlarge
from gabor_legion.arrays.jit import kernel
from gabor_legion.classes.gaussians import Gaussians, Regularisation
from gabor_legion.classes.numbering import class_areas, relabel, renumber
from gabor_legion.classes.texture.mean_field import relax
from gabor_legion.classes.texture.settings import Settings

_SQUARES = Settings(
    reach=4,
    regularisation=Regularisation(prior=200, noise=0.005, tails=8),
    max_gain=2.5,
    smoothing=2.5,
    pull=12,
)
"""One square tells little, so it counts for less than a cell and its neighbours for more."""
_MOST_PASSES, _SETTLED = 4, 0.9
"""The last pass is the first in which every class keeps this share of its cells."""
_LEAST_VOTE = 0.15
"""The least weight of a rough class's vote, against 1 for the smoothest class."""


def refine_borders(
    fine: np.ndarray, cells: np.ndarray, usual: Settings, step: int, *, least: int = 1
) -> np.ndarray:
    """Each pixel's class, from the squares' features and the classes of cells of `step` pixels.

    A class that would be left with fewer than the `least` cells keeps those that it has.
    """
    per_cell = len(fine) // len(cells)
    share = usual.smoothing / Settings().smoothing
    settings = _SQUARES._replace(smoothing=_SQUARES.smoothing * share)
    winner, corners = enlarge(cells.astype(np.int32), per_cell), np.s_[::per_cell, ::per_cell]
    has_data, lead = winner >= 0, np.ones(winner.shape, np.float32)
    for _ in range(_MOST_PASSES):
        local, numbers = renumber(winner[corners])
        if len(numbers) < 2:
            break
        models, before = Gaussians.fit(fine[corners], local), enlarge(local, per_cell)
        after, lead = relax(fine, before, models, settings)
        had, has = class_areas(local, len(numbers)), class_areas(after[corners], len(numbers))
        if (ended := np.flatnonzero(has < np.minimum(had, least))).size:
            after = np.where(np.isin(before, ended), before, after)
        winner, lead = relabel(after, numbers), lead * _vote_weights(models)[after]
        if ended.size or np.all(has >= _SETTLED * had):
            break
    pixels = np.empty((len(cells) * step, cells.shape[1] * step), np.int16)
    votes = np.pad(has_data * (lead + np.float32(0.05)), 1, "edge")
    _vote(np.pad(winner, 1, "edge"), votes, per_cell / step, pixels)
    return pixels


def _vote_weights(models: Gaussians) -> np.ndarray:
    """A rough class wins any square that merely grazes it, so its votes count for less."""
    spread = np.sqrt(models.variance.mean(axis=1) + _SQUARES.regularisation.noise)
    return np.maximum(spread.min() / spread, _LEAST_VOTE)


@kernel
def _vote(winner: np.ndarray, votes: np.ndarray, zoom: float, pixels: np.ndarray) -> None:
    """The four nearest squares vote on each pixel's class. The squares have a margin of one."""
    across = (np.arange(pixels.shape[1]) + 0.5) * zoom + 0.5
    lefts = across.astype(np.uint32)
    for row in range(pixels.shape[0]):
        y = (row + 0.5) * zoom + 0.5
        top = int(y)
        above, below = winner[top], winner[top + 1]
        for column in range(pixels.shape[1]):
            left = lefts[column]
            best = above[left]
            if not best == above[left + 1] == below[left] == below[left + 1]:
                x, most = across[column], 0.0
                for rival in range(4):
                    choice, total = winner[top + rival // 2, left + rival % 2], 0.0
                    for voter in range(4):
                        i, j = top + voter // 2, left + voter % 2
                        if winner[i, j] == choice:
                            total += (1 - abs(y - i)) * (1 - abs(x - j)) * votes[i, j]
                    if total > most:
                        best, most = choice, total
            pixels[row, column] = best
