"""Typical spots of a folder, for the user to name in place of painting strokes."""

from collections.abc import Sequence

import numpy as np

from gabor_legion.arrays.threads import one_blas_thread
from gabor_legion.classes.kmeans import kmeans, nearest
from gabor_legion.classes.marks.sample import Rows, Sample

_COMPONENTS = 8
"""How many principal components of the features are clustered."""


@one_blas_thread()
def typical_spots(samples: Sequence[Sample], count: int) -> list[tuple[int, int, int]]:
    """At most `count` of (sample, row, column): the medoids of k-means, the commonest first."""
    rows = Rows.stack([each.unmarked for each in samples])
    owner = np.repeat(range(len(samples)), [len(each.unmarked.place) for each in samples])
    features = rows.features[:, ~np.char.startswith(samples[0].names, "direction")]
    features = (features - features.mean(axis=0)) / (features.std(axis=0) + np.float32(1e-3))
    variances, axes = (each[..., -_COMPONENTS:] for each in np.linalg.eigh(features.T @ features))
    # Half whitening keeps the many features of energy from outweighing the few of tone.
    points = features @ (axes / (np.abs(variances) + 1e-6) ** 0.25)
    centres = kmeans(points, count)
    sizes = np.bincount(nearest(points, centres), minlength=len(centres))
    medoids = dict.fromkeys(nearest(centres, points)[np.argsort(-sizes, kind="stable")].tolist())
    return [(int(owner[k]), int(rows.place[k, 0]), int(rows.place[k, 1])) for k in medoids]
