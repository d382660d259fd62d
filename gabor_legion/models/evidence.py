"""The evidence that two classes are different textures: a piecewise linear function of cues."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from gabor_legion.models.comparison import Comparison
from gabor_legion.models.cues import cues_of

RULE_FILE = Path(__file__).with_name("rule.json")

Rule = dict[str, list[float]]
"""Each cue's weight in the linear term, in the reasons to part and in the reasons to join."""


@cache
def fitted_rule() -> Rule:
    """`python -m benchmarks.rule` fits it."""
    return json.loads(RULE_FILE.read_bytes())


def weigh(pairs: Comparison) -> np.ndarray:
    """The log-odds that each pair differs."""
    cues, rule = cues_of(pairs), fitted_rule()
    return log_odds(np.array([*rule.values()]).T @ np.array([cues[name] for name in rule]))


def log_odds(sums: np.ndarray) -> np.ndarray:
    """From the weighted sums, one in each row. A reason counts only as far as it is positive."""
    to_part, to_join = np.split((sums[1:] + np.sqrt(sums[1:] ** 2 + 1)) / 2, 2)
    return sums[0] + to_part.sum(axis=0) - to_join.sum(axis=0)
