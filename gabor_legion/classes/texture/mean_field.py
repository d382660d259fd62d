"""Mean-field labelling: each cell takes the class that suits it and its neighbourhood best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabor_legion.arrays.grids import blur, within_reach
from gabor_legion.arrays.sources import Window
from gabor_legion.classes.gaussians import Gaussians, members
from gabor_legion.classes.numbering import relabel, renumber
from gabor_legion.classes.texture.cleaning import dissolve
from gabor_legion.classes.texture.settings import Settings

_FEW_CLASSES = 8
"""Among more classes than this, a thin one is just a small seed, and not yet a sliver."""
_LEAST_CLASS = 1.5
"""A class needs this many times the cells of the least region."""


class Unary(NamedTuple):
    """How well one class suits the cells in a box, before any smoothing."""

    box: Window
    gain: np.ndarray
    """From 0 to `Settings.max_gain`, which the likeliest class of a cell has."""


def label_nearby(
    vectors: np.ndarray, classes: np.ndarray, models: Gaussians, settings: Settings
) -> np.ndarray:
    """Each cell's new class. Class k has model k, and may take the cells near its own."""
    if len(models) == 1:
        return classes
    winner, _ = mean_field(unaries(vectors, classes, models, settings), classes >= 0, settings)
    least_class = int(_LEAST_CLASS * settings.least)
    return dissolve(
        winner, settings.least, least_class=least_class, slivers=len(models) <= _FEW_CLASSES
    )


def label_anywhere(
    vectors: np.ndarray, classes: np.ndarray, models: Gaussians, settings: Settings
) -> np.ndarray:
    """As `label_nearby`, but a class may also take any area in which its mean is the nearest."""
    has_data = classes >= 0
    nearest = models.nearest(vectors, models.whitener(settings.regularisation.noise))
    present, candidates = [], []
    for k in np.union1d(classes[has_data], nearest[has_data]):
        mostly = blur((nearest == k).astype(np.float32), settings.smoothing) > 0.5
        if (cells := np.flatnonzero((mostly | (classes == k)) & has_data)).size:
            present.append(k)
            candidates.append(_within_reach(cells, has_data, settings.reach))
    terms = _unaries(vectors, candidates, models[np.array(present)], settings)
    for (box, gain), k in zip(terms, present, strict=True):
        gain += settings.loyalty * (classes[box] == k)
    winner, _ = mean_field(terms, has_data, settings)
    return relabel(dissolve(winner, settings.least, slivers=True), np.array(present))


def adapt_to_block(vectors: np.ndarray, classes: np.ndarray, settings: Settings) -> np.ndarray:
    """Label again with models of these very cells, which follow slow changes over an image."""
    local, numbers = renumber(classes)
    return relabel(label_nearby(vectors, local, Gaussians.fit(vectors, local), settings), numbers)


def unaries(
    vectors: np.ndarray, classes: np.ndarray, models: Gaussians, settings: Settings
) -> list[Unary]:
    """Each model's gain in the cells near its class."""
    has_data = classes >= 0
    candidates = [_within_reach(cells, has_data, settings.reach) for cells in members(classes)]
    return _unaries(vectors, candidates, models, settings)


def mean_field(
    terms: Sequence[Unary], has_data: np.ndarray, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's best class, or -1 where it has no data, and its lead over the second best."""
    scores = [blur(gain, 0.75 * settings.smoothing) for _, gain in terms]
    own = [(gain + score) / 2 for (_, gain), score in zip(terms, scores, strict=True)]
    for _ in range(settings.sweeps):
        total = np.zeros(has_data.shape, np.float32)
        beliefs = [np.exp(2 * score) for score in scores]
        for (box, _), belief in zip(terms, beliefs, strict=True):
            total[box] += belief
        scores = [
            base + settings.pull * blur(belief / total[box], settings.smoothing)
            for (box, _), base, belief in zip(terms, own, beliefs, strict=True)
        ]
    winner = np.full(has_data.shape, -1, np.int32)
    best, second = np.zeros((2, *has_data.shape), np.float32)
    for model, ((box, _), score) in enumerate(zip(terms, scores, strict=True)):
        np.copyto(winner[box], model, where=score > best[box])
        np.maximum(second[box], np.minimum(score, best[box]), out=second[box])
        np.maximum(best[box], score, out=best[box])
    winner[~has_data] = -1
    return winner, best - second


def _unaries(
    vectors: np.ndarray,
    candidates: list[tuple[Window, np.ndarray]],
    models: Gaussians,
    settings: Settings,
) -> list[Unary]:
    shape, size = vectors.shape[:2], vectors[..., 0].size
    rivals = np.zeros(shape, np.int16)
    for box, near in candidates:
        rivals[box] += near
    # A cell with only one candidate needs no likelihood, and most cells are such.
    index, disputed = np.arange(size).reshape(shape), rivals > 1
    costed = [near & disputed[box] for box, near in candidates]
    cells = [index[box][where] for (box, _), where in zip(candidates, costed, strict=True)]
    costs = models.costs(vectors.reshape(size, -1), cells, settings.regularisation)

    least = np.full(size, np.inf, np.float32)
    for own, cost in zip(cells, costs, strict=True):
        least[own] = np.minimum(least[own], cost)
    terms = []
    for (box, near), where, own, cost in zip(candidates, costed, cells, costs, strict=True):
        gain = near * np.float32(settings.max_gain)
        gain[where] = np.maximum(least[own] - cost + settings.max_gain, 0)
        terms.append(Unary(box, gain))
    return terms


def _within_reach(
    cells: np.ndarray, has_data: np.ndarray, reach: float
) -> tuple[Window, np.ndarray]:
    """A box around the cells with these raster indices, and the cells in it that are in reach."""
    width, margin = has_data.shape[1], int(reach)
    columns = cells % width
    box = (
        slice(max(cells[0] // width - margin, 0), cells[-1] // width + margin + 1),
        slice(max(columns.min() - margin, 0), columns.max() + margin + 1),
    )
    inside = np.zeros(has_data.shape, np.float32)
    inside.ravel()[cells] = 1
    return box, within_reach(inside[box], reach) & has_data[box]
