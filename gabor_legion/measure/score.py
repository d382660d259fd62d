"""How well label maps agree with the truth. Every value is a label, 0 included."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy.spatial import KDTree

from gabor_legion.errors import InputError
from gabor_legion.measure.overlap import Matching, Overlap

Match = Literal["each", "folder", "none"]
"""Labels are matched to the truth in each image, once for all images, or by their values."""

_OVERLAP = 0.75
"""The Prague benchmark's threshold for a correctly segmented region."""
_SLIVER = 0.01
"""One image's mIoU leaves out true classes up to this share: a few pixels would swing it."""


@dataclass(frozen=True)
class Score:
    cs: float
    """Percent of the pixels where a region and a segment each cover 75% of the other."""
    co: float
    """Percent of the pixels that are right under the matching of labels."""
    ari: float
    """The adjusted Rand index, times 100."""
    border_error: float
    """The mean distance in pixels from a border to the other map's nearest; NaN if one has none."""
    segments: float
    regions: float
    miou: float
    """The true classes' mean intersection over union with their labels, in percent."""
    share_error: float
    """Percent of the pixels that are counted in the wrong class's total."""


@dataclass(frozen=True)
class Comparison:
    """All that the scores need of one label map and its truth."""

    overlap: Overlap
    border_error: float

    @classmethod
    def of(cls, labels: np.ndarray, truth: np.ndarray, ignore: float | None = None) -> Self:
        """Pixels whose truth is `ignore` are left out."""
        if labels.shape[:2] != truth.shape[:2]:
            sizes = [f"{each.shape[1]} x {each.shape[0]}" for each in (labels, truth)]
            raise InputError(f"the labels are {sizes[0]} pixels, but the truth is {sizes[1]}.")
        counted = np.ones(truth.shape[:2], bool)
        if ignore is not None:
            counted = (np.atleast_3d(truth) != ignore).any(axis=2)
            if not counted.any():
                raise InputError(f"the truth holds only {ignore:g}, which is left out.")
        labels, truth = _one_band(labels), _one_band(truth)
        borders = _border(labels, counted), _border(truth, counted)
        return cls(Overlap.of(labels[counted], truth[counted]), _border_error(*borders))

    def score(self, matching: Matching | None = None) -> Score:
        """Without a `matching`, under the best one for this image."""
        table = self.overlap.table.tocoo()
        shared, regions, segments = table.data, table.sum(axis=1), table.sum(axis=0)
        correct = shared >= _OVERLAP * np.maximum(regions[table.row], segments[table.col])
        co, miou, share_error = _by_class(self.overlap, matching, _SLIVER)
        return Score(
            cs=float(100 * shared[correct].sum() / shared.sum()),
            co=co,
            ari=100 * _adjusted_rand(shared, regions, segments),
            border_error=self.border_error,
            segments=len(segments),
            regions=len(regions),
            miou=miou,
            share_error=share_error,
        )


def score(labels: np.ndarray, truth: np.ndarray, *, ignore: float | None = None) -> Score:
    """Compare two maps shaped (rows, columns), or with bands whose every colour is a label."""
    return Comparison.of(labels, truth, ignore).score()


def score_folder(images: Sequence[Comparison], match: Match = "each") -> tuple[list[Score], Score]:
    """Each image's score, and their mean.

    Where one matching serves all images, the mean's CO and mIoU are those of all their pixels.
    """
    if match == "each":
        scores = [image.score() for image in images]
        return scores, _mean(scores)
    pooled = Overlap.pooled([image.overlap for image in images])
    matching = pooled.best_matching() if match == "folder" else {k: k for k in pooled.truths}
    scores = [image.score(matching) for image in images]
    co, miou, _ = _by_class(pooled, matching, 0)
    return scores, replace(_mean(scores), co=co, miou=miou)


def _mean(scores: Sequence[Score]) -> Score:
    means = np.ma.masked_invalid([astuple(each) for each in scores]).mean(axis=0)
    return Score(*means.filled(np.nan).tolist())


def _by_class(overlap: Overlap, matching: Matching | None, sliver: float) -> list[float]:
    """CO, mIoU and the share error."""
    true, found, shared = overlap.sizes(overlap.best_matching() if matching is None else matching)
    total, ious = true.sum(), shared / (true + found - shared)
    counted = true > sliver * total
    miou = np.mean(ious[counted] if counted.any() else ious)
    missing = np.maximum(true - found, 0).sum()
    return [float(100 * shared.sum() / total), float(100 * miou), float(100 * missing / total)]


def _one_band(image: np.ndarray) -> np.ndarray:
    image = np.asarray(image)
    if image.dtype.kind == "f":
        image = np.nan_to_num(image, nan=-np.inf)  # NaN is one label, though it equals nothing
    if image.ndim == 2 or image.shape[2] == 1:
        return image.reshape(image.shape[:2])
    if image.dtype == np.uint8 and image.shape[2] == 3:
        # A grey is its level, as in a file of one band, and any other colour a number below zero.
        grey = (image == image[..., :1]).all(axis=2)
        return np.where(grey, image[..., 0], image @ -(256 ** np.arange(3)))
    colours = np.ascontiguousarray(image).view(f"V{image.itemsize * image.shape[2]}")
    return colours[..., 0]


def _adjusted_rand(shared: np.ndarray, regions: np.ndarray, segments: np.ndarray) -> float:
    """Hubert and Arabie's index, from the pairs of pixels that each map keeps together."""
    if len(shared) == len(regions) == len(segments):
        return 1.0
    in_both, in_truth, in_labels, in_all = (
        float(np.sum(sizes * (sizes - 1))) for sizes in (shared, regions, segments, regions.sum())
    )
    expected = in_truth * in_labels / in_all
    return (in_both - expected) / ((in_truth + in_labels) / 2 - expected)


def _border_error(found: np.ndarray, true: np.ndarray) -> float:
    if not (len(found) and len(true)):
        return np.nan if len(found) or len(true) else 0.0
    distances = [KDTree(to).query(points)[0] for points, to in [(found, true), (true, found)]]
    return float(np.concatenate(distances).mean())


def _border(labels: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """The midpoints of the edges between counted pixels of different labels."""
    below = np.argwhere((labels[1:] != labels[:-1]) & counted[1:] & counted[:-1])
    beside = np.argwhere((labels[:, 1:] != labels[:, :-1]) & counted[:, 1:] & counted[:, :-1])
    return np.concatenate([below + np.array([0.5, 0]), beside + np.array([0, 0.5])])
