"""Lloyd's k-means from a k-means++ start. Importing a library's takes longer than a whole image."""

import numpy as np

from gabor_legion.classes.gaussians import add_rows

_ITERATIONS = 10


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The index of each point's nearest centre. The last axis holds the coordinates."""
    return (points @ centres.T - np.square(centres).sum(axis=1) / 2).argmax(axis=-1)


def kmeans(points: np.ndarray, count: int) -> np.ndarray:
    """At most `count` centres, each with at least one point. The same points give the same."""
    rng, picks = np.random.default_rng(0), [0]
    columns, distances = np.ascontiguousarray(points.T), np.full(len(points), np.inf)
    while len(picks) < count:
        distances = np.minimum(distances, np.square(columns - columns[:, picks[-1:]]).sum(axis=0))
        total = np.cumsum(distances)
        if total[-1] < 1e-6:
            break
        picks.append(int(np.searchsorted(total, rng.random() * total[-1])))
    centres = points[picks]
    for _ in range(_ITERATIONS):
        own = nearest(points, centres)
        sizes = np.bincount(own).astype(np.float32)
        centres = add_rows(points, own)[sizes > 0] / sizes[sizes > 0, None]
    return centres
