"""Models compete for cells: each cell goes to the model that suits it and its neighbours best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabor_legion.grids import blur
from gabor_legion.models.gaussians import Gaussians
from gabor_legion.models.textures import members
from gabor_legion.result import Window


class Rules(NamedTuple):
    """Lengths are in cells of the grid, and the rest in units of log-likelihood."""

    reach: float = 6
    """How far from its own cells a class may bid."""
    noise: float = 0.01
    """Added to every variance."""
    most: float = 10
    """The most that one cell can count against a model."""
    smoothing: float = 2
    """The sigma of the neighbourhood that pulls on a cell."""
    pull: float = 8
    """What a cell gains by agreeing with all its neighbourhood."""
    sweeps: int = 4


class Bid(NamedTuple):
    """How much one class wants each cell in a box."""

    box: Window
    gain: np.ndarray


def bids(
    vectors: np.ndarray,
    classes: np.ndarray,
    models: Gaussians,
    rules: Rules,
    *,
    everywhere: bool = False,
) -> list[Bid]:
    """Each model's gain over the cells near its class: `rules.most` for the likeliest, down to 0."""
    has_data = classes >= 0
    if everywhere:
        claims = [((slice(None), slice(None)), has_data)] * len(models)
    else:
        claims = [_claim(cells, classes, has_data, rules.reach) for cells in members(classes)]
    rivals = np.zeros(classes.shape, np.int16)
    for box, near in claims:
        rivals[box] += near
    # A cell that only one class bids for needs no costing, and most cells are such.
    index, disputed = np.arange(classes.size).reshape(classes.shape), rivals > 1
    costed = [near & disputed[box] for box, near in claims]
    cells = [index[box][where] for (box, _), where in zip(claims, costed, strict=True)]
    costs = models.costs(vectors.reshape(classes.size, -1), cells, noise=rules.noise)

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
    winner = np.full(has_data.shape, -1)
    best, second = np.zeros((2, *has_data.shape), np.float32)
    for model, ((box, _), score) in enumerate(zip(offers, scores, strict=True)):
        np.copyto(winner[box], model, where=score > best[box])
        np.maximum(second[box], np.minimum(score, best[box]), out=second[box])
        np.maximum(best[box], score, out=best[box])
    winner[~has_data] = -1
    return winner, best - second


def _claim(
    cells: np.ndarray, classes: np.ndarray, has_data: np.ndarray, reach: float
) -> tuple[Window, np.ndarray]:
    """A box around a class, and the cells in it that lie within reach."""
    width, margin = classes.shape[1], int(reach)
    columns = cells % width
    box = (
        slice(max(cells[0] // width - margin, 0), cells[-1] // width + margin + 1),
        slice(max(columns.min() - margin, 0), columns.max() + margin + 1),
    )
    inside = (classes[box] == classes.flat[cells[0]]).astype(np.float32)
    return box, (blur(inside, reach / 2.5) > 0) & has_data[box]
