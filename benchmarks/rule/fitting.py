"""The weights under which each class most likely joins its own texture, and no other."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize

from benchmarks.rule.choices import Choices
from gabor_legion.models.evidence import Rule, log_odds

_REASONS = 3
"""How many there are to part, and how many to join."""
_RIDGE = 1e-4
_LEANING = 1.1
"""Taken off the evidence: a class has many rounds in which to join, but also to stay apart."""


def fit(rounds: Sequence[Choices], emphasis: Mapping[str, float]) -> Rule:
    """`emphasis` is the weight of each kind of lesson."""
    names = list(rounds[0].cues)
    table = np.hstack([np.array([*each.cues.values()], np.float32) for each in rounds])
    centre, spread = table.mean(axis=1, dtype=float), table.std(axis=1, dtype=float)
    centre[0], spread[0] = 0, 1  # The first cue is the constant.
    table = ((table - centre[:, None]) / spread[:, None]).astype(np.float32)
    loss, signs = _Loss(rounds, emphasis), np.float32([1, -1]).repeat(_REASONS)[:, None]

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        sums = flat.reshape(-1, len(names)).astype(np.float32) @ table
        value, slope = loss(log_odds(sums))
        sums[0], sums[1:] = 1, signs * (1 + sums[1:] / np.sqrt(sums[1:] ** 2 + 1)) / 2
        gradient = (sums * slope.astype(np.float32)) @ table.T
        return value + _RIDGE * flat @ flat, gradient.ravel() + 2 * _RIDGE * flat

    start = np.random.default_rng(0).normal(0, 0.05, (1 + 2 * _REASONS) * len(names))
    best = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": 300}).x
    weights = best.reshape(-1, len(names)) / spread
    weights[:, 0] -= weights @ centre
    weights[0, 0] -= _LEANING
    return dict(zip(names, weights.T.round(3).tolist(), strict=True))


class _Loss:
    """A class errs if it would join another texture, or if it would join none of its own."""

    def __init__(self, rounds: Sequence[Choices], emphasis: Mapping[str, float]) -> None:
        firsts = np.cumsum([0, *(len(each.stake) for each in rounds)])
        self.chooser = np.concatenate([r.chooser + k for r, k in zip(rounds, firsts, strict=False)])
        same = np.concatenate([each.same for each in rounds])
        self.stake = np.concatenate([each.stake * emphasis[each.kind] for each in rounds])
        self.stake /= self.stake.sum()
        # A class that is a mixture has no right answer, and counts for little.
        certainty = np.abs(2 * same - 1) ** 1.5
        self.wrong, self.right = certainty * (same < 0.5), same >= 0.5
        self.should_join = np.zeros(len(self.stake))
        np.maximum.at(self.should_join, self.chooser, certainty * self.right)

    def __call__(self, evidence: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(-np.clip(evidence, -30, 30).astype(float))
        wrong, right = (
            np.bincount(self.chooser, odds * each, len(self.stake)) + 1e-20
            for each in (self.wrong, self.right)
        )
        value = self.stake @ (np.log1p(wrong) + self.should_join * np.log1p(1 / right))
        pull = (self.stake * self.should_join / (right * (1 + right)))[self.chooser] * self.right
        push = (self.stake / (1 + wrong))[self.chooser] * self.wrong
        return value, odds * (pull - push)
