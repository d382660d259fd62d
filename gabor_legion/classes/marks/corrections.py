"""What a saved model knows, as pixels that new marks can be fitted together with."""

from collections.abc import Sequence

import numpy as np

from gabor_legion.classes.marks.fit import Taught
from gabor_legion.classes.marks.sample import Rows, Sample

_PER_CLASS = 400
_LIKE_THE_MARKS = 2.5
"""A pixel within this many standard deviations of a class's marks is taken to be of that class."""


def known_rows(samples: Sequence[Sample], taught: Taught | None, count: int) -> Rows:
    """The model's earlier marks, and pixels to which it gave one of its `count` classes.

    Those that look like the new marks of another class are what is being corrected, and are left out.
    """
    labelled = Rows.stack([each.unmarked for each in samples])
    groups = [np.flatnonzero(labelled.classes == k + 1) for k in range(count)] or [np.zeros(0, int)]
    known = labelled.where(np.concatenate([own[:: len(own) // _PER_CLASS + 1] for own in groups]))
    if taught:
        nowhere = np.zeros((len(taught.rows), 2), int)
        known = Rows.stack(
            [known, Rows(taught.rows.astype(np.float32), taught.row_numbers, nowhere)]
        )

    marked = Rows.stack([each.marked for each in samples])
    floor = 0.1 * labelled.features.var(axis=0) + 1e-6
    kept = np.ones(len(known.classes), bool)
    for new in np.unique(marked.classes):
        marks = marked.features[marked.classes == new]
        for old in np.setdiff1d(known.classes, [new]):
            own = np.flatnonzero(known.classes == old)
            rows, centre = known.features[own], marks.mean(axis=0)
            axis = (rows.mean(axis=0) - centre) / (rows.var(axis=0) + marks.var(axis=0) + floor)
            along = (rows - centre) @ axis
            kept[own] &= along > max(_LIKE_THE_MARKS * (marks @ axis).std(), along.mean() / 2)
    return known.where(kept)
