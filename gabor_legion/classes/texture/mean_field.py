"""Mean-field labelling: each cell takes the class that suits it and its neighbourhood best."""

import math

import numpy as np

from gabor_legion.classes.gaussians import Gaussians
from gabor_legion.classes.numbering import relabel, renumber
from gabor_legion.classes.texture.boxes import Boxes
from gabor_legion.classes.texture.cleaning import dissolve
from gabor_legion.classes.texture.settings import Settings

_LEAST_CLASS = 1.5
"""A class needs this many times the cells of the least region."""


def label_nearby(
    vectors: np.ndarray, classes: np.ndarray, models: Gaussians, settings: Settings
) -> np.ndarray:
    """Each cell's new class. Class k has model k, and may take the cells near its own."""
    if len(models) == 1:
        return classes
    winner, _ = relax(vectors, classes, models, settings)
    return dissolve(winner, settings.least, least_class=int(_LEAST_CLASS * settings.least))


def label_anywhere(
    vectors: np.ndarray, classes: np.ndarray, models: Gaussians, settings: Settings
) -> np.ndarray:
    """As `label_nearby`, but a class may also take any area in which its mean is the nearest."""
    has_data = classes >= 0
    nearest = models.nearest(vectors, models.whitener(settings.regularisation.noise))
    spots = Boxes.around(nearest[None], len(models), math.ceil(settings.smoothing))
    share = spots.blur(spots.owns(nearest).astype(np.float32), settings.smoothing)
    mostly = np.where(has_data, spots.best(share - np.float32(0.5))[0], -1)
    boxes = Boxes.around(np.stack([classes, mostly]), len(models), settings.reach)
    gains = _gains(vectors, has_data, boxes, models, settings)
    if settings.loyalty:
        gains[boxes.owns(classes)] += settings.loyalty
    winner, _ = _mean_field(gains, has_data, boxes, settings)
    return dissolve(winner, settings.least)


def adapt_to_block(vectors: np.ndarray, classes: np.ndarray, settings: Settings) -> np.ndarray:
    """Label again with models of these very cells, which follow slow changes over an image."""
    local, numbers = renumber(classes)
    return relabel(label_nearby(vectors, local, Gaussians.fit(vectors, local), settings), numbers)


def relax(
    vectors: np.ndarray, classes: np.ndarray, models: Gaussians, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's best of the classes near it, and that class's lead over the second best."""
    has_data, boxes = classes >= 0, Boxes.around(classes[None], len(models), settings.reach)
    gains = _gains(vectors, has_data, boxes, models, settings)
    return _mean_field(gains, has_data, boxes, settings)


def _gains(
    vectors: np.ndarray, has_data: np.ndarray, boxes: Boxes, models: Gaussians, settings: Settings
) -> np.ndarray:
    """How well each class suits the places in its box: `max_gain` for a cell's likeliest class."""
    near = boxes.near if has_data.all() else boxes.near & has_data.take(boxes.cells)
    gains = near * np.float32(settings.max_gain)
    # A cell with only one candidate needs no likelihood, and most cells are such.
    disputed = np.flatnonzero(near & (boxes.total(gains) > 1.5 * settings.max_gain))
    cells, ends = boxes.cells.take(disputed).astype(np.intp), disputed.searchsorted(boxes.starts)
    costs = models.costs(vectors.reshape(has_data.size, -1), cells, ends, settings.regularisation)
    least = np.full(has_data.size, np.inf, np.float32)
    np.minimum.at(least, cells, costs)
    gains[disputed] = np.maximum(least.take(cells) - costs + settings.max_gain, 0)
    return gains


def _mean_field(
    gains: np.ndarray, has_data: np.ndarray, boxes: Boxes, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    scores = boxes.blur(gains, 0.75 * settings.smoothing)
    own = (gains + scores) / 2
    for _ in range(settings.sweeps):
        beliefs = np.exp(2 * scores)
        beliefs /= boxes.total(beliefs)
        scores = own + settings.pull * boxes.blur(beliefs, settings.smoothing)
    winner, lead = boxes.best(scores)
    winner[~has_data] = -1
    return winner, lead
