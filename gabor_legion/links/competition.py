"""Models compete for cells: each cell goes to the model that suits it and its neighbours best."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from gabor_legion.arrays.grids import blur, within_reach
from gabor_legion.arrays.sources import Window
from gabor_legion.features.layout import Layout
from gabor_legion.links.pieces import dissolve, relabel
from gabor_legion.models.gaussians import Doubt, Gaussians, members

_DEAF = 5
"""With this variance added, an entry has no say."""
_FEW = 8
"""Among more classes than this, a thin one is just a small seed, and not yet a sliver."""
_FINEST = 0.25
"""The least smoothing, as a share of the usual."""


class Rules(NamedTuple):
    """Lengths are in cells of the grid, and the rest in units of log-likelihood."""

    reach: float = 4
    """How far from its own cells a class may bid."""
    doubt: Doubt = Doubt()
    most: float = 10
    """The most that one cell can count against a model."""
    smoothing: float = 2
    """The sigma of the neighbourhood that pulls on a cell."""
    pull: float = 8
    """What a cell gains by agreeing with all its neighbourhood."""
    sweeps: int = 2
    least: int = 40
    """Assemblies of fewer cells are dissolved."""
    loyalty: float = 0
    """What a cell gains by staying in its class when all models may bid."""
    specks: bool = False
    """Whether the user has asked for regions smaller than usual."""

    @classmethod
    def keeping(cls, least: float) -> Self:
        """The usual rules, with so little smoothing that patches of `least` cells survive."""
        usual = cls()
        share = min(least / usual.least, 1)
        return cls(
            smoothing=usual.smoothing * max(share**0.5, _FINEST), least=int(share * usual.least)
        )

    @property
    def fineness(self) -> float:
        """0 for the usual rules, and 1 for the finest."""
        return math.log(Rules().smoothing / self.smoothing, 1 / _FINEST)

    def for_specks(self, layout: Layout) -> Self:
        """Wide filters hardly count, and a speck that is still shared among classes survives."""
        noise = np.where(layout.blurred, _DEAF, self.doubt.noise)
        doubt = self.doubt._replace(noise=noise)
        return self._replace(doubt=doubt, least=self.least // 4, specks=True)

    def coarser(self, factor: int) -> Self:
        """The same rules for a grid with cells `factor` times as wide."""
        return self._replace(
            reach=self.reach / factor,
            smoothing=self.smoothing / factor,
            least=self.least // factor**2,
        )


class Bid(NamedTuple):
    """How much one class wants each cell in a box."""

    box: Window
    gain: np.ndarray


def compete(
    vectors: np.ndarray, classes: np.ndarray, models: Gaussians, rules: Rules
) -> np.ndarray:
    """Each cell's new class. Class k has model k, and bids for the cells near its own."""
    if len(models) == 1:
        return classes
    won, _ = settle(bids(vectors, classes, models, rules), classes >= 0, rules)
    return dissolve(
        won, rules.least, least_class=int(1.5 * rules.least), slivers=len(models) <= _FEW
    )


def nominate(
    vectors: np.ndarray, classes: np.ndarray, models: Gaussians, rules: Rules
) -> np.ndarray:
    """As `compete`, but a model also bids wherever a quick test finds it likeliest."""
    has_data = classes >= 0
    nearest = models.nearest(vectors, models.whitener(rules.doubt.noise))
    entrants = np.union1d(classes[has_data], nearest[has_data])
    strongholds = [blur((nearest == k).astype(np.float32), rules.smoothing) > 0.5 for k in entrants]
    homes = [home | (classes == k) for k, home in zip(entrants, strongholds, strict=True)]
    cells = [np.flatnonzero(home & has_data) for home in homes]
    entrants = entrants[[len(each) > 0 for each in cells]]
    claims = [_claim(each, has_data, rules.reach) for each in cells if len(each)]
    offers = _bids(vectors, claims, models[entrants], rules)
    for (box, gain), entrant in zip(offers, entrants, strict=True):
        gain += rules.loyalty * (classes[box] == entrant)
    won, _ = settle(offers, has_data, rules)
    return relabel(dissolve(won, rules.least, slivers=True), entrants)


def bids(vectors: np.ndarray, classes: np.ndarray, models: Gaussians, rules: Rules) -> list[Bid]:
    """Each model's gain in the cells near its class: from 0 to `rules.most` for the likeliest."""
    has_data = classes >= 0
    claims = [_claim(cells, has_data, rules.reach) for cells in members(classes)]
    return _bids(vectors, claims, models, rules)


def _bids(
    vectors: np.ndarray, claims: list[tuple[Window, np.ndarray]], models: Gaussians, rules: Rules
) -> list[Bid]:
    classes = vectors[..., 0]
    rivals = np.zeros(classes.shape, np.int16)
    for box, near in claims:
        rivals[box] += near
    # A cell that only one class bids for needs no costing, and most cells are such.
    index, disputed = np.arange(classes.size).reshape(classes.shape), rivals > 1
    costed = [near & disputed[box] for box, near in claims]
    cells = [index[box][where] for (box, _), where in zip(claims, costed, strict=True)]
    costs = models.costs(vectors.reshape(classes.size, -1), cells, rules.doubt)

    least = np.full(classes.size, np.inf, np.float32)
    for own, cost in zip(cells, costs, strict=True):
        least[own] = np.minimum(least[own], cost)
    offers = []
    for (box, near), where, own, cost in zip(claims, costed, cells, costs, strict=True):
        gain = near * np.float32(rules.most)
        gain[where] = np.maximum(least[own] - cost + rules.most, 0)
        offers.append(Bid(box, gain))
    return offers


def settle(
    offers: Sequence[Bid], has_data: np.ndarray, rules: Rules
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's winner or -1, and its lead over the second. A mean field smooths the bids."""
    scores = [blur(gain, 0.75 * rules.smoothing) for _, gain in offers]
    own = [(gain + score) / 2 for (_, gain), score in zip(offers, scores, strict=True)]
    for _ in range(rules.sweeps):
        total = np.zeros(has_data.shape, np.float32)
        beliefs = [np.exp(2 * score) for score in scores]
        for (box, _), belief in zip(offers, beliefs, strict=True):
            total[box] += belief
        scores = [
            base + rules.pull * blur(belief / total[box], rules.smoothing)
            for (box, _), base, belief in zip(offers, own, beliefs, strict=True)
        ]
    winner = np.full(has_data.shape, -1, np.int32)
    best, second = np.zeros((2, *has_data.shape), np.float32)
    for model, ((box, _), score) in enumerate(zip(offers, scores, strict=True)):
        np.copyto(winner[box], model, where=score > best[box])
        np.maximum(second[box], np.minimum(score, best[box]), out=second[box])
        np.maximum(best[box], score, out=best[box])
    winner[~has_data] = -1
    return winner, best - second


def _claim(cells: np.ndarray, has_data: np.ndarray, reach: float) -> tuple[Window, np.ndarray]:
    """A box around a class, and the cells in it that lie within reach."""
    width, margin = has_data.shape[1], int(reach)
    columns = cells % width
    box = (
        slice(max(cells[0] // width - margin, 0), cells[-1] // width + margin + 1),
        slice(max(columns.min() - margin, 0), columns.max() + margin + 1),
    )
    inside = np.zeros(has_data.shape, np.float32)
    inside.ravel()[cells] = 1
    return box, within_reach(inside[box], reach) & has_data[box]
