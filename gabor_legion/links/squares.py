"""Near a border, classes compete once more for squares smaller than a cell.

Wide filters spread a strong texture into a smooth neighbour. The squares' textons hardly spread.
"""

from typing import NamedTuple

import numpy as np

from gabor_legion.arrays.grids import enlarge
from gabor_legion.links.competition import Rules, bids, settle
from gabor_legion.links.pieces import near_border, relabel, renumber
from gabor_legion.models.gaussians import Doubt, Gaussians

_RULES = Rules(doubt=Doubt(200, 0.005, 8), most=2.5, smoothing=2.5, pull=12)
_MOST_PASSES = 4
_SETTLED = 0.015
"""A pass that moves less than this share of the squares is the last."""
_ENOUGH_CELLS = 20
_LEAST_SAY = 0.15


class Squares(NamedTuple):
    winner: np.ndarray
    """int16: each square's class."""
    lead: np.ndarray
    """uint8: by how much it won; 0 where there is no data."""


def compete_for_squares(fine: np.ndarray, classes: np.ndarray, rules: Rules) -> Squares:
    """From the squares' textons and the cells' classes."""
    local, numbers = renumber(classes)
    per_cell = len(fine) // len(classes)
    finer = _RULES._replace(smoothing=_RULES.smoothing * rules.smoothing / Rules().smoothing)
    winner = enlarge(local, per_cell)
    has_data, lead = winner >= 0, np.ones(winner.shape, np.float32)
    for _ in range(_MOST_PASSES if len(numbers) > 1 else 0):
        models = Gaussians.fit(fine[::per_cell, ::per_cell], _cores(local))
        before, (winner, lead) = winner, settle(bids(fine, winner, models, finer), has_data, finer)
        local = winner[::per_cell, ::per_cell]
        if len(renumber(local)[1]) < len(numbers):  # Only the cells' competition may end a class.
            winner = before
        lead *= _say(models)[winner]
        if np.mean(winner != before) < _SETTLED:
            break
    in_bytes = has_data * (1 + lead * (254 / (finer.most + finer.pull + 0.1)))
    return Squares(relabel(winner, numbers).astype(np.int16), in_bytes.astype(np.uint8))


def _say(models: Gaussians) -> np.ndarray:
    """How much each class's vote counts. A rough one wins any square that merely grazes it."""
    spread = np.sqrt(models.variance.mean(axis=1) + _RULES.doubt.noise)
    return np.maximum(spread.min() / spread, _LEAST_SAY)


def _cores(classes: np.ndarray) -> np.ndarray:
    """Without the cells near a border, which may be the neighbour's, if enough others are left."""
    near = near_border(classes, 1) | (classes < 0)
    enough = np.bincount(classes[~near], minlength=classes.max() + 1) > _ENOUGH_CELLS
    return np.where(near & enough[classes], -1, classes)
