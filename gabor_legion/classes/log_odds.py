"""The form of every fitted decision: log-odds that are piecewise linear in named features.

    log-odds = w.x + sum_i h(a_i.x) - sum_i h(b_i.x),    h(s) = (s + sqrt(s^2 + 1)) / 2

Each hinge h is a reason for or against, which counts only as far as it is positive (Breiman 1993).
`python -m training` fits the files in weights/.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

WEIGHTS_FOLDER = Path(__file__).with_name("weights")

Features = dict[str, np.ndarray]
Weights = dict[str, list[float]]
"""For each feature, its weight in the linear term, in the hinges for, and in those against."""


@cache
def shipped_weights(decision: str) -> dict[str, np.ndarray]:
    weights = json.loads((WEIGHTS_FOLDER / f"{decision}.json").read_bytes())
    return {feature: np.array(own) for feature, own in weights.items()}


def log_odds(decision: str, features: Mapping[str, np.ndarray | float]) -> np.ndarray:
    """Under the shipped weights of a decision. The features are all of one shape."""
    weights = shipped_weights(decision)
    return hinged(np.array([*weights.values()]).T @ np.array([features[name] for name in weights]))


def hinged(sums: np.ndarray) -> np.ndarray:
    """The log-odds from the weighted sums, of which each row holds one."""
    reasons, half = (sums[1:] + np.sqrt(sums[1:] ** 2 + 1)) / 2, len(sums) // 2
    return sums[0] + reasons[:half].sum(axis=0) - reasons[half:].sum(axis=0)


def probability(odds: np.ndarray | float) -> np.ndarray:
    """The logistic function of log-odds."""
    return (1 + np.tanh(np.divide(odds, 2))) / 2


def log(values: np.ndarray | float, floor: float) -> np.ndarray:
    """Most features are logarithms, so that a weighted sum compares ratios.

    The `floor` is the level below which a value means nothing.
    """
    return np.log(np.maximum(values, 0) + floor)
