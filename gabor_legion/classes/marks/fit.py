"""Fit classes to marks: weigh the features, train the perceptron, and choose the smoothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gabor_legion.classes.marks.novelty import Novelty
from gabor_legion.classes.marks.perceptron import Perceptron, Training, softmax, train
from gabor_legion.classes.marks.relevance import are_flat_phases, is_local, is_plain_tone, relevance
from gabor_legion.classes.marks.sample import RING_RADII, Rows, Sample

_LIKELY = 0.7
"""Smoothing reaches as far from the marks as every class keeps this mean probability."""
_DENSE = 0.5
"""Marks that cover this share of an image are a fair sample of it, unlike strokes."""
_KEPT_ROWS = 256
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
    flat: bool
    """Whether the classes are flat phases, which go by plain tone and end on sharp edges."""
    novelty: Novelty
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

    # Unless some image shows two classes, the marks teach nothing of a pixel's surroundings.
    side_by_side = any(len(np.unique(each.marked.classes)) > 1 for each in samples)
    dense = max(each.coverage for each in samples) > _DENSE
    flat = are_flat_phases(marked.features, classes, unmarked, names)
    allowed = is_plain_tone(names) if flat else side_by_side | is_local(names)
    weights = relevance(standard, classes, names, allowed)
    scale = weights / spread
    image_means = np.array([each.unmarked.features.mean(axis=0) for each in samples])
    if flat or (dense and not side_by_side):  # Then images differ by their classes, not by light.
        image_means = image_means[:1]
    training = Training(prior=1) if dense and side_by_side else Training()
    if (
        flat
    ):  # There are too few features to spare any, and a share says nothing of an edge's place.
        training = Training(dropout=0, noise=0.05, prior=0, mixup=0, supervised=1)
    fitted = train(
        standard * weights, classes, (unmarked - centre) * scale, image_means * scale, training
    )
    first = fitted.first * scale[:, None]
    perceptron = Perceptron(
        first, fitted.first_bias - centre @ first, fitted.second, fitted.second_bias
    )

    rings = Rows.stack([each.rings for each in samples])
    members = [np.flatnonzero(classes == k) for k in range(len(numbers))]
    kept = np.concatenate([own[:: len(own) // _KEPT_ROWS + 1] for own in members])
    return Taught(
        names,
        perceptron,
        numbers.astype(np.int32),
        0.0 if flat else _smoothing(perceptron, numbers, rings),
        flat,
        Novelty.of([marked.features[own] for own in members], names, flat=flat, dense=dense),
        marked.features[kept].astype(np.float16),
        marked.classes[kept].astype(np.int32),
    )


def _smoothing(perceptron: Perceptron, numbers: np.ndarray, rings: Rows) -> float:
    """The widest radius at which the surroundings of each class's marks are still that class."""
    by_ring = softmax(perceptron.logits(rings.features)).mean(axis=2)
    own = np.searchsorted(numbers, rings.classes)
    chance = by_ring[np.arange(len(own)), :, own]
    likely = np.all([chance[own == k].mean(axis=0) > _LIKELY for k in np.unique(own)], axis=0)
    return float([0, *RING_RADII][np.cumprod(likely).sum()])
