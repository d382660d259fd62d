"""The choices that merging meets in an image, with their right answers.

The present weights lead the way, so that the fit learns from the states that it gets into.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from gabor_legion.arrays.grids import pad_to_multiple
from gabor_legion.arrays.sources import ArraySource, checked
from gabor_legion.classes.log_odds import Features
from gabor_legion.classes.merging import Mergeable, Stop, merge
from gabor_legion.classes.numbering import relabel
from gabor_legion.classes.texture.clustering import ROUND_SHARE, cluster
from gabor_legion.classes.texture.fit import fit_each_block
from gabor_legion.classes.texture.settings import Settings
from gabor_legion.classes.tone.fit import slice_tones
from gabor_legion.classes.tone.sample import ToneSample
from gabor_legion.classes.tone.statistics import ToneStatistics
from gabor_legion.features.blocks import split
from gabor_legion.features.image import ImageFeatures, image_features
from training.data import Draw, Example

_CUT_SHARE = 0.35
"""So many views are also cut into parts, whose classes merge like those of blocks or of images."""

States = Iterator[tuple]
"""For each round, the class of each cell or pixel, and the classes' statistics."""


class Round(NamedTuple):
    """Each class may merge with one of the larger classes that it is compared with."""

    kind: str
    fold: int
    features: Features
    chooser: np.ndarray
    """Each pair's smaller class."""
    same: np.ndarray
    """How far the two classes of each pair are of the same true class, from 0 to 1."""
    stake: np.ndarray
    """For each class, how much of the image hangs on its choice."""


def features_of(example: Example) -> ImageFeatures:
    return image_features(ArraySource(*checked(example.image, None)), example.config)


def texture_rounds(draw: Draw) -> list[Round]:
    example, rng = draw.example()
    example = example.with_other_settings(rng)
    blocks = features_of(example).textons
    first, stop = blocks[0], Stop(most=max(example.count, 1))
    middles = np.s_[first.step // 2 :: first.step]
    truth = pad_to_multiple(example.truth, first.step)[middles, middles]
    rounds = []
    if len(blocks) == 1:
        rounds += _rounds(example, truth, cluster(first.features(), stop, Settings.of(first)))
        most_cuts = min(first.grid) // 32
        if most_cuts < 2 or rng.random() > _CUT_SHARE:
            return rounds
        parts = int(rng.integers(2, min(most_cuts, 4) + 1))
        cuts = product(*(split(length, parts) for length in first.grid))
        blocks = [replace(first, cells=cells) for cells in cuts]
    cells, statistics, _ = fit_each_block(blocks, map)
    statistics = statistics.apart() if rng.random() < 0.4 else statistics
    return [
        *rounds,
        *_rounds(example, truth, _merged_in_rounds(cells, statistics, stop, ROUND_SHARE)),
    ]


def tone_rounds(draw: Draw) -> list[Round]:
    example, rng = draw.example()
    features = features_of(example)
    sample, count = ToneSample.of(features.tone), max(example.count, 1)
    slices = slice_tones(sample, features.normalisation, count if rng.random() < 0.5 else 1)
    statistics, own = ToneStatistics.of(sample, slices.metric, slices.centres)
    states = _merged_in_rounds(own, statistics, Stop(most=max(count - 1, 1)), 0.8)
    return [*_rounds(example, example.truth[*sample.place.T], states)]


def _merged_in_rounds(
    classes: np.ndarray, statistics: Mergeable, stop: Stop, share: float
) -> States:
    while True:
        yield classes, statistics
        merged, became, _ = merge(statistics, stop, pause_at=int(share * len(statistics)))
        if len(merged) == len(statistics):
            return
        classes, statistics = relabel(classes, became), merged


def _rounds(example: Example, truth: np.ndarray, states: States) -> Iterator[Round]:
    known = truth >= 0
    for classes, statistics, *_ in states:
        count = len(statistics)
        if count == 1 or not known.any():
            return
        table = np.zeros((count, truth.max() + 1))
        np.add.at(table, (classes[known], truth[known]), 1)
        sizes = table.sum(axis=1)
        shares = table / sizes.clip(1)[:, None]
        pairs, features = statistics.candidates
        # What merging costs: the share of the smaller class that the other's main class loses.
        main = shares.argmax(axis=1)
        lead = np.sort(np.pad(shares, [(0, 0), (1, 0)]))[:, -2:] @ [-1, 1] * sizes / (sizes + 5)
        one, other = pairs.T
        loss = (shares[one, main[one]] - shares[one, main[other]]) * sizes[one] / (sizes[one] + 5)
        same = 0.5 + np.where(main[one] == main[other], lead[one], -loss) * lead[other] ** 0.5 / 2
        stake = (sizes / sizes.sum()) ** 0.75 / count**0.5
        compact = {name: values.astype(np.float32) for name, values in features.items()}
        yield Round(example.kind, example.fold, compact, one, same, stake)
