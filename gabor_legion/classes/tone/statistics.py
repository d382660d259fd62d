"""The statistics of tone classes, in sums that add when classes merge."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from gabor_legion.classes.gaussians import Gaussians, add_rows
from gabor_legion.classes.merging import Candidates
from gabor_legion.classes.tone.pair_features import pair_features
from gabor_legion.classes.tone.sample import ToneSample

_MIDWAY = 0.3
"""A pixel lies between two centres if it is within this share of their distance of the middle."""


@dataclass(frozen=True)
class ToneStatistics:
    """Classes from 0. The tables have a row and a column for each class."""

    models: Gaussians
    """Of the tones, in units of the noise."""
    gradient: np.ndarray
    """The sum of the log gradient of each class's pixels."""
    contacts: np.ndarray
    """For each distance, a table of how many pixels have their neighbour in which class."""
    edges: np.ndarray
    """The sum of the log gradients between the nearest of those neighbours."""
    jumps: np.ndarray
    """The sum of the log distances between their tones."""
    midway: np.ndarray
    """How many pixels lie between the two classes' tones."""
    gap: np.ndarray
    """The least distance between two classes' centres."""

    decision = "tone"

    @classmethod
    def of(
        cls, sample: ToneSample, metric: np.ndarray, centres: np.ndarray
    ) -> tuple[Self, np.ndarray]:
        """A class for each centre, and each pixel's class. Every centre is some pixel's nearest."""
        count, points = len(centres), sample.values @ metric
        beside = (sample.neighbours.reshape(-1, len(metric)) @ metric).reshape(
            sample.neighbours.shape
        )
        offsets = np.square(centres).sum(axis=1) / 2
        fit = points @ centres.T - offsets
        own, rows = fit.argmax(axis=1), np.arange(len(points))
        best, fit[rows, own] = fit[rows, own], -np.inf
        second = fit.argmax(axis=1)
        others = (beside.reshape(-1, len(metric)) @ centres.T - offsets).argmax(axis=1)
        others = others.reshape(beside.shape[:3])

        def table(other: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
            cells = (own[:, None] * count + other.reshape(len(own), -1)).ravel()
            sums = np.bincount(cells, None if weights is None else weights.ravel(), count**2)
            return sums.reshape(count, count) + sums.reshape(count, count).T

        gap = np.linalg.norm(centres[:, None] - centres, axis=2)
        gradient = np.log(sample.gradient + 0.3)
        jumps = np.log(np.linalg.norm(beside[:, 0] - points[:, None], axis=2) + 0.3)
        statistics = cls(
            Gaussians.fit(points[None], own[None]),
            np.bincount(own, gradient[:, 0], count),
            np.array([table(each) for each in others.swapaxes(0, 1)]),
            table(others[:, 0], gradient[:, 1:]),
            table(others[:, 0], jumps),
            table(second, best - fit[rows, second] < _MIDWAY * gap[own, second] ** 2),
            gap,
        )
        return statistics, own

    @property
    def count(self) -> np.ndarray:
        return self.models.count

    def __len__(self) -> int:
        return len(self.models)

    @cached_property
    def candidates(self) -> Candidates:
        """Every pair."""
        order = np.argsort(self.count, kind="stable")
        pairs = order[np.column_stack(np.triu_indices(len(self), 1))]
        return Candidates(pairs, pair_features(self, pairs))

    def merged(self, into: np.ndarray) -> Self:
        """Class k becomes a part of class `into[k]`."""
        member = np.eye(into.max() + 1)[into]
        tables = (
            member.T @ t @ member for t in (self.contacts, self.edges, self.jumps, self.midway)
        )
        gap = np.full((member.shape[1],) * 2, np.inf)
        np.minimum.at(gap, (into[:, None], into), self.gap)
        return type(self)(self.models.merged(into), add_rows(self.gradient, into), *tables, gap)  # type: ignore[call-arg]
