"""Fit classes to marks: weigh the features, train the perceptron, and choose the smoothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gabor_legion.classes.kmeans import kmeans
from gabor_legion.classes.marks.novelty import novelty_weights
from gabor_legion.classes.marks.perceptron import Perceptron, Training, softmax, train
from gabor_legion.classes.marks.sample import RING_RADII, Rows, Sample

_RELEVANCE_POWER = 0.6
"""A feature is scaled by this power of how well it alone tells the marked classes apart."""
_DIRECTION_NEEDED = 3
"""Angles count only for classes that they part this many times better than any other feature."""
_SURROUNDINGS = "relative", "far", "wide", "surround 12", "darkest 12", "brightest 12", "rank 12"
"""Features that see far. Marks teach nothing of them if no image shows two classes."""
_LIKELY = 0.7
"""Smoothing reaches as far from the marks as every class keeps this mean probability."""
_PROTOTYPES = 24
_KEPT_ROWS = 128
"""So many marked pixels of each class are kept, for when more marks are added to the model."""


@dataclass(frozen=True)
class Taught:
    """Classes that marks have taught."""

    features: list[str]
    perceptron: Perceptron
    numbers: np.ndarray
    """The class, from 1, of each of the perceptron's outputs."""
    smoothing: float
    """The radius in pixels over which probabilities are smoothed within edges, or 0."""
    prototypes: np.ndarray
    """Typical marked pixels, in the features of `novelty_weights`."""
    rows: np.ndarray
    """The features of some marked pixels, as float16."""
    row_numbers: np.ndarray


def fit_marks(samples: Sequence[Sample], more: Rows | None = None) -> Taught:
    """From the samples' marked pixels, and `more` that are known from elsewhere."""
    names = samples[0].names
    marked = Rows.stack([*(each.marked for each in samples), *filter(None, [more])])
    numbers, classes = np.unique(marked.classes, return_inverse=True)
    unmarked = np.concatenate([each.unmarked.features for each in samples])
    centre = unmarked.mean(axis=0)
    # The marks of an earlier run may lie far from all of this one's pixels.
    spread = np.maximum(unmarked.std(axis=0), marked.features.std(axis=0) / 3) + np.float32(1e-3)
    standard = (marked.features - centre) / spread
    side_by_side = any(len(np.unique(each.marked.classes)) > 1 for each in samples)
    weights = _relevance(standard, classes, names, side_by_side)
    scale = weights / spread
    image_means = np.array([each.unmarked.features.mean(axis=0) for each in samples])
    if (
        not side_by_side and not more
    ):  # Each image may be one class, and then images differ as classes do.
        image_means = image_means[:1]
    # Marks that cover images are a fair sample, so each class has its full share as its prior.
    dense = side_by_side and max(each.coverage for each in samples) > 0.5
    training = Training(prior=1) if dense else Training()
    fitted = train(
        standard * weights, classes, (unmarked - centre) * scale, image_means * scale, training
    )
    first = fitted.first * scale[:, None]
    perceptron = Perceptron(
        first, fitted.first_bias - centre @ first, fitted.second, fitted.second_bias
    )

    members = [np.flatnonzero(classes == k) for k in range(len(numbers))]
    kept = np.concatenate([own[:: len(own) // _KEPT_ROWS + 1] for own in members])
    columns, units = novelty_weights(names)
    prototypes = [
        kmeans(marked.features[own[:: len(own) // 512 + 1]][:, columns] * units, _PROTOTYPES)
        for own in members
    ]
    return Taught(
        names,
        perceptron,
        numbers.astype(np.int32),
        _smoothing(perceptron, numbers, Rows.stack([each.rings for each in samples])),
        np.concatenate(prototypes),
        marked.features[kept].astype(np.float16),
        marked.classes[kept].astype(np.int32),
    )


def is_local(names: list[str]) -> np.ndarray:
    """Which features describe a pixel's own neighbourhood, and not its wider surroundings."""
    return np.array([not name.startswith(_SURROUNDINGS) for name in names])


def _relevance(
    marked: np.ndarray, classes: np.ndarray, names: list[str], side_by_side: bool
) -> np.ndarray:
    """Each feature's weight, from Fisher's ratio for each pair of classes."""
    groups = [marked[classes == k] for k in range(classes.max() + 1)]
    means, variances = np.array([(own.mean(axis=0), own.var(axis=0)) for own in groups]).swapaxes(
        0, 1
    )
    one, other = np.triu_indices(len(groups), len(groups) > 1)
    ratios = (means[one] - means[other]) ** 2 / (variances[one] + variances[other] + 0.1)
    direction = np.char.startswith(names, "direction")
    used = ~direction & (side_by_side | is_local(names))
    if np.any(ratios[:, direction].max(1) > _DIRECTION_NEEDED * ratios[:, used].max(1).clip(1)):
        used |= direction
    ratios *= used
    shares = (ratios / (ratios.mean(axis=1, keepdims=True) + 1e-6)).mean(axis=0)
    weights = used * (shares + 0.1) ** _RELEVANCE_POWER
    return (weights / np.sqrt(np.mean(weights[used] ** 2))).astype(np.float32)


def _smoothing(perceptron: Perceptron, numbers: np.ndarray, rings: Rows) -> float:
    """The widest radius at which the surroundings of each class's marks are still that class."""
    by_ring = softmax(perceptron.logits(rings.features)).mean(axis=2)
    own = np.searchsorted(numbers, rings.classes)
    chance = by_ring[np.arange(len(own)), :, own]
    likely = np.all([chance[own == k].mean(axis=0) > _LIKELY for k in np.unique(own)], axis=0)
    return float([0, *RING_RADII][np.cumprod(likely).sum()])
