"""Join the classes with the least evidence of being different, until all evidence is strong."""

import math
from typing import NamedTuple, Self

import numpy as np

from gabor_legion.config import LinksConfig
from gabor_legion.config.schema import MOST_CLASSES
from gabor_legion.models.comparison import Comparison
from gabor_legion.models.evidence import weigh
from gabor_legion.models.textures import Textures

_THINNED = 3 * MOST_CLASSES // 4
_CLEAR = 1.0
"""Joins whose evidence is this far below the bar are safe to make side by side."""
_AT_ONCE = 0.25
"""The most joins in one step, as a share of the classes."""
_DOUBTFUL = 0.05
"""The same for joins that are not clear."""
_SMALL_FIRST = 0.5
"""Where a count forces a join, small classes go first: a mistake then costs few pixels."""
_ENOUGH_FOR_A_PART = 8


class Goal(NamedTuple):
    """When joining ends."""

    bar: float = 0
    """Classes stay apart if the log-odds that they differ are above this."""
    fewest: int = 1
    most: float = np.inf
    fineness: float = 0
    """See `Comparison`."""

    @classmethod
    def of(cls, config: LinksConfig, fineness: float = 0, *, parts: int | None = None) -> Self:
        """For a whole, or for one of so many `parts`, which need not hold every class."""
        if config.classes is None:
            return cls(-config.detail, fineness=fineness)
        if parts is None:
            return cls(-config.detail, config.classes, config.classes, fineness)
        fewest = min(config.classes, _ENOUGH_FOR_A_PART + config.classes // parts)
        return cls(-config.detail, fewest, fineness=fineness)


def join(textures: Textures, goal: Goal, *, pause_at: int = 1) -> tuple[Textures, np.ndarray]:
    """The classes that are left, and the one that each old class has become."""
    became = np.arange(len(textures))
    while len(textures) > max(goal.fewest, pause_at):
        comparison = Comparison.of(textures, fineness=goal.fineness)
        pairs, evidence = comparison.pairs, weigh(comparison)
        few = math.ceil(_DOUBTFUL * len(textures))
        if evidence.min() < goal.bar:
            clear, below = (int(np.sum(evidence < goal.bar - margin)) for margin in (_CLEAR, 0))
            tried = max(clear, min(few, below))
        elif len(textures) > goal.most:
            evidence += _SMALL_FIRST * np.log(textures.models.count[pairs[:, 0]])
            tried = min(few, len(textures) - int(goal.most))
        else:
            break
        pairs = pairs[np.argsort(evidence, kind="stable")[:tried]]
        most = min(max(int(_AT_ONCE * len(textures)), 1), len(textures) - goal.fewest)
        into = _pair_off(pairs, len(textures), most)
        textures, became = textures.joined(into), into[became]
    return textures, became


def join_many(textures: Textures, goal: Goal) -> tuple[Textures, np.ndarray]:
    """As `join`, but thousands of classes are first thinned out in blocks, in linear time."""
    became = np.arange(len(textures))
    while len(textures) > MOST_CLASSES:
        blocks, kept = [], 0
        for first in range(0, len(textures), MOST_CLASSES):
            block = textures[np.arange(first, min(first + MOST_CLASSES, len(textures)))]
            left, own = join(block, goal._replace(fewest=min(goal.fewest, _THINNED), most=_THINNED))
            blocks.append(kept + own)
            kept += len(left)
        into = np.concatenate(blocks)
        textures, became = textures.joined(into), into[became]
    textures, into = join(textures, goal)
    return textures, into[became]


def _pair_off(pairs: np.ndarray, count: int, most: int) -> np.ndarray:
    """Join the first `most` pairs that share no class, and number the classes anew."""
    into, taken = np.arange(count), set[int]()
    for one, other in pairs.tolist():
        if len(taken) < 2 * most and taken.isdisjoint((one, other)):
            into[one] = other
            taken.update((one, other))
    return np.unique(into, return_inverse=True)[1]
