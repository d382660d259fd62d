"""How well a label map agrees with the truth. Every value is a label, 0 included."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from gabor_legion.errors import InputError

_OVERLAP = 0.75
"""The Prague benchmark's threshold for a correctly segmented region."""


@dataclass(frozen=True)
class Score:
    cs: float
    """Percent of the pixels where a region and a segment each cover 75% of the other."""
    co: float
    """Percent of the pixels that are right under the best one-to-one matching of labels."""
    ari: float
    """The adjusted Rand index, times 100."""
    border_error: float
    """The mean distance in pixels from a border to the other map's nearest; NaN if one has none."""
    segments: int
    regions: int


def score(labels: np.ndarray, truth: np.ndarray) -> Score:
    """Compare two maps shaped (rows, columns), or with bands whose every colour is a label."""
    if labels.shape[:2] != truth.shape[:2]:
        sizes = [f"{each.shape[1]} x {each.shape[0]}" for each in (labels, truth)]
        raise InputError(f"the labels are {sizes[0]} pixels, but the truth is {sizes[1]}.")
    labels, truth = _one_band(labels), _one_band(truth)
    table = _contingency(labels, truth)
    shared, total = table.data, table.sum()
    regions, segments = table.sum(axis=1), table.sum(axis=0)
    correct = shared >= _OVERLAP * np.maximum(regions[table.row], segments[table.col])
    return Score(
        cs=float(100 * shared[correct].sum() / total),
        co=float(100 * _best_matching(table) / total),
        ari=100 * _adjusted_rand(shared, regions, segments),
        border_error=_border_error(labels, truth),
        segments=len(segments),
        regions=len(regions),
    )


def _one_band(image: np.ndarray) -> np.ndarray:
    image = np.asarray(image)
    if image.dtype.kind == "f":
        image = np.nan_to_num(image, nan=-np.inf)  # NaN is one label, though it equals nothing
    if image.ndim == 2:
        return image
    colours = np.ascontiguousarray(image).view(f"V{image.itemsize * image.shape[2]}")
    return colours[..., 0]


def _contingency(labels: np.ndarray, truth: np.ndarray) -> sparse.coo_array:
    """The pixels that each true region (row) shares with each segment (column)."""
    labels, truth = labels.ravel(), truth.ravel()
    # Runs of one pair of labels are far fewer than pixels, and sorting them is the main cost.
    starts = np.flatnonzero(np.r_[True, (labels[1:] != labels[:-1]) | (truth[1:] != truth[:-1])])
    pairs = tuple(np.unique(each[starts], return_inverse=True)[1] for each in (truth, labels))
    table = sparse.coo_array((np.diff(starts, append=labels.size).astype(float), pairs))
    table.sum_duplicates()
    return table


def _best_matching(table: sparse.coo_array) -> float:
    """The most pixels that a one-to-one matching can gather."""
    # The solver needs a perfect matching, and is quick only on a square graph. So each region and
    # segment gets a stand-in, which takes it if it stays single or else pairs with its partner's.
    # All weights are raised by one, since zero would mean no edge.
    regions, segments = (sparse.eye_array(count) for count in table.shape)
    overlaps = table.sign()
    graph = sparse.block_array([[table + overlaps, regions], [segments, overlaps.T]], format="csr")
    return graph[min_weight_full_bipartite_matching(graph, maximize=True)].sum() - sum(table.shape)


def _adjusted_rand(shared: np.ndarray, regions: np.ndarray, segments: np.ndarray) -> float:
    """Hubert and Arabie's index, from the pairs of pixels that each map keeps together."""
    if len(shared) == len(regions) == len(segments):
        return 1.0
    in_both, in_truth, in_labels, in_all = (
        float(np.sum(sizes * (sizes - 1))) for sizes in (shared, regions, segments, regions.sum())
    )
    expected = in_truth * in_labels / in_all
    return (in_both - expected) / ((in_truth + in_labels) / 2 - expected)


def _border_error(labels: np.ndarray, truth: np.ndarray) -> float:
    found, true = _border(labels), _border(truth)
    if not (len(found) and len(true)):
        return np.nan if len(found) or len(true) else 0.0
    distances = [KDTree(to).query(points)[0] for points, to in [(found, true), (true, found)]]
    return float(np.concatenate(distances).mean())


def _border(labels: np.ndarray) -> np.ndarray:
    """The midpoints of the pixel edges between different labels."""
    below = np.argwhere(labels[1:] != labels[:-1]) + np.array([0.5, 0])
    beside = np.argwhere(labels[:, 1:] != labels[:, :-1]) + np.array([0, 0.5])
    return np.concatenate([below, beside])
