"""Agglomerative merging: the two classes that are least likely to differ become one, repeatedly."""

import math
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from gabor_legion.classes.log_odds import Features, log_odds, probability
from gabor_legion.config import LinksConfig

_CLEAR = 1.0
"""Log-odds. Merges this far below the threshold are safe enough to be made in the same step."""
_CLEAR_SHARE, _CLOSE_SHARE = 0.25, 0.05
"""The most merges in one step, as shares of the classes: clear ones, and close calls."""
_SMALL_FIRST = 1.0
"""Log-odds per log of size. Where a count forces a merge, a small class costs fewer pixels."""
_CLASSES_IN_A_PART = 8
"""A block of a large image keeps at least this many of the classes that were asked for."""


class Mergeable(Protocol):
    """The statistics of some classes, kept as sums that add when classes merge."""

    @property
    def decision(self) -> str:
        """The name of the weights of its merge classifier."""

    @property
    def count(self) -> np.ndarray:
        """The size of each class."""

    @property
    def candidates(self) -> "Candidates": ...

    def __len__(self) -> int: ...

    def merged(self, into: np.ndarray) -> Self:
        """Class k becomes a part of class `into[k]`."""


Classes = TypeVar("Classes", bound=Mergeable)


class Candidates(NamedTuple):
    """The pairs of classes that might merge."""

    pairs: np.ndarray
    """Shaped (pairs, 2), the smaller class first."""
    features: Features


class Stop(NamedTuple):
    """When merging ends."""

    threshold: float = 0
    """Classes stay apart if the log-odds that they differ are above this."""
    fewest: int = 1
    most: float = np.inf

    @classmethod
    def of(cls, config: LinksConfig, *, parts: int | None = None) -> Self:
        """For a whole, or for one of so many `parts`, which need not hold every class."""
        if config.classes is None:
            return cls(-config.detail)
        if parts is None:
            return cls(-config.detail, config.classes, config.classes)
        return cls(
            -config.detail, min(config.classes, _CLASSES_IN_A_PART + config.classes // parts)
        )


def merge(classes: Classes, stop: Stop, *, pause_at: int = 1) -> tuple[Classes, np.ndarray, float]:
    """The classes that are left, the one that each old class has become, and the risk.

    The risk is the expected share of the image that was merged wrongly.
    """
    became, risk = np.arange(len(classes)), 0.0
    while len(classes) > max(stop.fewest, pause_at):
        pairs, features = classes.candidates
        odds = log_odds(classes.decision, features)
        chosen = _next_merges(pairs, odds, classes.count, stop)
        if not chosen:
            break
        one, other = pairs[chosen].T
        risk += float(probability(odds[chosen]) @ classes.count[one] / classes.count.sum())
        into = np.arange(len(classes))
        into[one] = other
        into = np.unique(into, return_inverse=True)[1]
        classes, became = classes.merged(into), into[became]
    return classes, became, risk


def _next_merges(pairs: np.ndarray, odds: np.ndarray, sizes: np.ndarray, stop: Stop) -> list[int]:
    """The indices of the pairs to merge in one step, which share no class."""
    count = len(sizes)
    few = math.ceil(_CLOSE_SHARE * count)
    if odds.min() < stop.threshold:
        clear, below = (int(np.sum(odds < stop.threshold - margin)) for margin in (_CLEAR, 0))
        tried = max(clear, min(few, below))
    elif count > stop.most:
        odds = odds + _SMALL_FIRST * np.log(sizes[pairs[:, 0]])
        tried = min(few, count - int(stop.most))
    else:
        return []
    most = min(max(int(_CLEAR_SHARE * count), 1), count - stop.fewest)
    chosen, taken = list[int](), set[int]()
    for index in np.argsort(odds, kind="stable")[:tried].tolist():
        if len(chosen) < most and taken.isdisjoint(pair := pairs[index].tolist()):
            chosen.append(index)
            taken.update(pair)
    return chosen
