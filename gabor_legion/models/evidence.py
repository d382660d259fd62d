"""The evidence that two classes are different textures: their cues, weighed by a fitted rule."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from gabor_legion.models.comparison import Comparison
from gabor_legion.models.cues import Cues, border_cues, class_cues

RULE_FILE = Path(__file__).with_name("rule.json")

Weights = dict[str, list[float]]
"""For each cue, its weight in the gate and in the two sums that the gate blends."""


class Rule(NamedTuple):
    touching: Weights
    apart: Weights

    @classmethod
    @cache
    def fitted(cls) -> Self:
        """The one that ships. `python -m benchmarks.rule` fits it."""
        return cls(**json.loads(RULE_FILE.read_bytes()))

    def weigh(self, pairs: Comparison) -> np.ndarray:
        """The log-odds that each pair differs."""
        evidence = []
        for cues, weights in zip(cues_of(pairs), self, strict=True):
            table = np.column_stack([cues[name] for name in weights])
            evidence.append(blend(table @ np.array(list(weights.values()))))
        return np.concatenate(evidence)


def cues_of(pairs: Comparison) -> tuple[Cues, Cues]:
    """Those of the pairs that touch, and those of the rest."""
    cues, split = {"constant": np.ones(len(pairs.pairs))} | class_cues(pairs), pairs.touching.stop
    touching = {name: values[:split] for name, values in cues.items()}
    return touching | border_cues(pairs), {name: values[split:] for name, values in cues.items()}


def blend(sums: np.ndarray) -> np.ndarray:
    """From the three weighted sums of each pair."""
    gate = (1 + np.tanh(sums[:, 0] / 2)) / 2
    return gate * sums[:, 1] + (1 - gate) * sums[:, 2]
