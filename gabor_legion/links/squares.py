"""Near a border, classes compete once more for squares smaller than a cell.

Wide filters spread a strong texture into a smooth neighbour. The squares' textons hardly spread.
"""

from typing import NamedTuple

import numpy as np

from gabor_legion.grids import enlarge
from gabor_legion.links.competition import Rules, bids, settle
from gabor_legion.links.pieces import relabel, renumber
from gabor_legion.models.gaussians import Gaussians

RULES = Rules(reach=4, noise=3e-3, most=2.5, smoothing=2.5, pull=8, sweeps=2)


class Squares(NamedTuple):
    winner: np.ndarray
    """int16: each square's class."""
    lead: np.ndarray
    """uint8: by how much it won; 0 where there is no data."""


def compete_for_squares(fine: np.ndarray, classes: np.ndarray, rules: Rules) -> Squares:
    """From the squares' textons and the cells' classes."""
    local, numbers = renumber(classes)
    local = enlarge(local, len(fine) // len(classes))
    winner, lead = local, np.ones(local.shape)
    if len(numbers) > 1:
        finer = RULES._replace(smoothing=RULES.smoothing * rules.smoothing / Rules().smoothing)
        one_per_cell = np.s_[:: len(fine) // len(classes), :: len(fine) // len(classes)]
        offers = bids(fine, local, Gaussians.fit(fine[one_per_cell], local[one_per_cell]), finer)
        winner, lead = settle(offers, local >= 0, finer)
    lead = np.where(local >= 0, 1 + lead * (254 / (RULES.most + RULES.pull + 0.1)), 0)
    return Squares(relabel(winner, numbers).astype(np.int16), lead.astype(np.uint8))
