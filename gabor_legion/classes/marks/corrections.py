"""What a saved model knows, as pixels that new marks can be fitted together with."""

from collections.abc import Sequence

import numpy as np

from gabor_legion.classes.marks.relevance import is_local
from gabor_legion.classes.marks.sample import Rows, Sample
from gabor_legion.classes.model import ClassModel, overrule

_PER_CLASS = 400
_DISPUTED = 0.15
"""Marks dispute a class if the model gives it to this share of them."""
_ROUNDS = 3


def known_rows(samples: Sequence[Sample], base: ClassModel) -> Rows:
    """Pixels with the classes that the `base` gives them, and the marks that it was taught by.

    Where new marks dispute a class, its pixels that look like those marks are left out.
    """
    unmarked = Rows.stack([each.unmarked for each in samples])
    unmarked = unmarked._replace(classes=_classes(base, unmarked.features, unmarked.classes))
    groups = [np.flatnonzero(unmarked.classes == k + 1) for k in range(len(base.names))]
    known = unmarked.where(np.concatenate([own[:: len(own) // _PER_CLASS + 1] for own in groups]))
    if taught := base.taught:
        nowhere = np.zeros((len(taught.rows), 2), int)
        earlier = Rows(taught.rows.astype(np.float32), taught.row_numbers, nowhere)
        known = Rows.stack([known, earlier])

    marked = Rows.stack([each.marked for each in samples])
    before = _classes(base, marked.features, np.concatenate([each.found for each in samples]))
    local = is_local(samples[0].names)
    floor = 0.05 * unmarked.features[:, local].var(axis=0) + 1e-6
    kept = np.ones(len(known.classes), bool)
    for new in np.unique(marked.classes):
        for old in np.setdiff1d(known.classes, [new]):
            disputing = (marked.classes == new) & (before == old)
            if disputing.sum() >= _DISPUTED * np.sum(marked.classes == new):
                own = np.flatnonzero(known.classes == old)
                marks, rows = marked.features[disputing], known.features[own]
                kept[own] &= ~_like(marks[:, local], rows[:, local], floor)
    return known.where(kept)


def _classes(base: ClassModel, features: np.ndarray, found: np.ndarray) -> np.ndarray:
    """The model's classes of some pixels, given those that its textures have `found`."""
    if not base.taught:
        return found
    taught = base.taught.numbers[base.taught.perceptron.logits(features).argmax(axis=1)]
    if not base.numbers:
        return taught
    found = found.astype(taught.dtype)
    overrule(found, taught, base.corrected)
    return found


def _like(marks: np.ndarray, rows: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """Which rows are nearer to the marks than to the other rows, along the axis that parts them."""
    like = np.zeros(len(rows), bool)
    for _ in range(_ROUNDS):
        rest = rows[~like]
        gap = rest.mean(axis=0) - marks.mean(axis=0)
        variance = rest.var(axis=0) + marks.var(axis=0) + floor
        # The features that part them best count most, or the many that do not would drown them.
        axis = gap / variance * np.minimum(gap**2 / variance, 4)
        like = (rows - marks.mean(axis=0)) @ axis < gap @ axis / 2
    return like
