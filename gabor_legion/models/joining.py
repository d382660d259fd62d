"""Join the classes with the least evidence of being different, until all evidence is strong."""

from collections.abc import Callable

import numpy as np

from gabor_legion.config import LinksConfig
from gabor_legion.models.textures import Textures

Weigh = Callable[[Textures], tuple[np.ndarray, np.ndarray]]
"""Gives pairs of classes that might join, and the log-odds that each pair differs."""

_CLEAR = 1.0
"""Joins whose evidence is this far below the bar are safe to make side by side."""
_AT_ONCE = 0.25
"""The most joins in one step, as a share of the classes."""
TOLD = 0.5


def join(
    textures: Textures, config: LinksConfig, weigh: Weigh, *, down_to: int = 1
) -> tuple[Textures, np.ndarray]:
    """The classes that are left, and the one that each old class has become."""
    became = np.arange(len(textures))
    fewest = config.classes or 1
    while len(textures) > max(fewest, down_to):
        pairs, evidence = weigh(textures)
        bar = -config.detail
        most = min(max(int(_AT_ONCE * len(textures)), 1), len(textures) - fewest)
        if config.classes and evidence.min() > bar:
            smaller = textures.models.count[pairs].min(axis=1)
            pairs = pairs[[np.argmin(evidence + TOLD * np.log(smaller))]]
        elif evidence.min() > bar:
            break
        else:
            order = np.argsort(evidence, kind="stable")
            pairs = pairs[order[: max(np.count_nonzero(evidence < bar - _CLEAR), 1)]]
        into = _pair_off(pairs, len(textures), most)
        textures, became = textures.joined(into), into[became]
    return textures, became


def _pair_off(pairs: np.ndarray, count: int, most: int) -> np.ndarray:
    """Join the first `most` pairs that share no class, and number the classes anew."""
    into, taken = np.arange(count), set[int]()
    for low, high in pairs.tolist():
        if len(taken) < 2 * most and taken.isdisjoint((low, high)):
            into[high] = low
            taken.update((low, high))
    return np.unique(into, return_inverse=True)[1]
