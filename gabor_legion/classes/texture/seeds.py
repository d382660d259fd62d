"""The first classes: many small ones, each pure enough to give a model."""

import math

import numpy as np

from gabor_legion.arrays.grids import blur_each, enlarge, interleave, pad_to_multiple, pool
from gabor_legion.arrays.jit import kernel
from gabor_legion.classes.gaussians import whiten

_SEEDS, _MORE_SEEDS = 5, 26
"""How many classes any image starts with, and how many more for each 128 cells of its side."""
_BLOCKS = 1024
"""About how many blocks of cells are clustered."""
_COMPONENTS = 12
"""How many directions of the textons are kept for the clustering."""
_APART = 1.5
"""Merging clusters that do not touch costs this much more. Patches of one texture still meet."""


def seed_classes(
    vectors: np.ndarray, has_data: np.ndarray, *, at_least: int = 1, fine: bool = False
) -> np.ndarray:
    """Each cell's class from 0, or -1 where it has no data. `fine` seeds are of smaller blocks."""
    grain = 1 if fine else 2
    points = _discriminant_components(pool(pad_to_multiple(vectors, grain), grain))
    side = max(round(math.sqrt(has_data.size / _BLOCKS) / 2), 1)
    points = pool(pad_to_multiple(points, side), side)
    weights = pool(pad_to_multiple(has_data.astype(np.float32), grain * side), grain * side)
    count = max(_SEEDS + round(_MORE_SEEDS * math.sqrt(has_data.sum()) / 128), at_least)
    blocks = _ward(points, weights, count)
    classes = enlarge(blocks, grain * side)[: has_data.shape[0], : has_data.shape[1]]
    return np.where(has_data, classes, -1)


def _discriminant_components(vectors: np.ndarray) -> np.ndarray:
    """The directions in which textons vary most over the image, against how they vary nearby."""
    size = vectors.shape[2]
    planes = np.moveaxis(vectors, 2, 0)
    smooth = blur_each(planes.ravel(), np.tile(planes.shape[1:], (size, 1)), 1)
    smooth = interleave(smooth.reshape(planes.shape))
    steps = smooth[2::2, ::2] - smooth[:-2:2, ::2], smooth[::2, 2::2] - smooth[::2, :-2:2]
    kept = every = np.concatenate([*(s.reshape(-1, size) for s in steps), 0 * smooth[0, :1]])
    for _ in range(3):  # The largest steps cross borders, so they are left out.
        covariance = kept.T @ kept / len(kept)
        floor = 0.03 * np.trace(covariance) / size + 1e-6
        whitener = whiten(covariance[None], floor)[0][0].T
        lengths = np.square(every @ whitener).sum(axis=1)
        kept = every[lengths <= np.sort(lengths)[int(0.7 * len(lengths))]]
    white = smooth.reshape(-1, size) @ whitener
    white -= white.mean(axis=0)
    if len(white) > size:  # So few points are clustered sooner than their axes are found.
        white = white @ np.linalg.eigh(white.T @ white)[1][:, -_COMPONENTS:]
    return white.reshape(*smooth.shape[:2], -1)


def _ward(points: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Ward's clustering of a grid of blocks, with a preference for clusters that touch."""
    blocks = np.flatnonzero(weights)
    index = np.arange(weights.size).reshape(weights.shape)
    touch = np.zeros((weights.size, weights.size), bool)
    for one, other in [(index[1:], index[:-1]), (index[:, 1:], index[:, :-1])]:
        touch[one, other] = touch[other, one] = True
    if len(blocks) < weights.size:
        touch = touch.take(blocks, axis=0).take(blocks, axis=1)
    centres = np.ascontiguousarray(points.reshape(weights.size, -1)[blocks].T)
    parent = np.arange(len(blocks))
    _cluster(centres, weights.ravel()[blocks], touch, len(blocks) - count, parent)
    while np.any(parent != parent[parent]):
        parent = parent[parent]
    clusters = np.zeros(weights.size, np.intp)
    clusters[blocks] = np.unique(parent, return_inverse=True)[1]
    return clusters.reshape(weights.shape)


@kernel
def _cluster(
    centres: np.ndarray, sizes: np.ndarray, touch: np.ndarray, merges: int, parent: np.ndarray
) -> None:
    """Make the cheapest merges. A cluster's best partner is sought again only if it has changed."""
    count = sizes.size
    offer, costs = np.empty(count, np.float32), np.empty(count, np.float32)
    partner, offered_size = np.empty(count, np.intp), np.empty(count, np.float32)
    # Costs are not negative, so their bits sort alike, and minima of integers vectorise.
    offer_bits, cost_bits = offer.view(np.int32), costs.view(np.int32)
    renewed = 0
    while merges > 0:
        one = renewed if renewed < count else _least(offer_bits)
        if renewed >= count and sizes[partner[one]] == offered_size[one]:
            other = partner[one]
            share = sizes[other] / (sizes[one] + sizes[other])
            for axis in range(len(centres)):
                centres[axis, one] += share * (centres[axis, other] - centres[axis, one])
            for k in range(count):
                if touch[other, k]:
                    touch[one, k] = touch[k, one] = True
            sizes[one] += sizes[other]
            sizes[other], offer[other], parent[other] = 0, np.inf, one
            merges -= 1
        renewed += 1
        for k in range(count):
            costs[k] = 0
        for axis in range(len(centres)):
            line, here = centres[axis], centres[axis, one]
            for k in range(count):
                costs[k] += (line[k] - here) * (line[k] - here)
        size, near = sizes[one], touch[one]
        for k in range(count):
            cost = costs[k] * size * sizes[k] / (size + sizes[k])
            cost *= np.float32(1) if near[k] else np.float32(_APART)
            costs[k] = cost if sizes[k] > 0 else np.float32(np.inf)
        costs[one] = np.inf
        best = _least(cost_bits)
        offer[one], partner[one], offered_size[one] = costs[best], best, sizes[best]


@kernel
def _least(values: np.ndarray) -> int:
    least = np.int64(2**62)
    for k in range(values.size):
        least = min(least, np.int64(values[k]) << 16 | k)
    return int(least & 0xFFFF)
