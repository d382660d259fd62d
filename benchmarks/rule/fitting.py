"""The weights under which each class most likely joins its own texture, and no other."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.rule.choices import Choices
from gabor_legion.models.evidence import Rule

_RIDGE = 2e-4
_LEANING = 0.7
"""Taken off the evidence: a class has many rounds in which to join, but also to stay apart."""


def fit(rounds: Sequence[Choices], emphasis: Mapping[str, float], ridge: float = _RIDGE) -> Rule:
    """`emphasis` is the weight of each kind of lesson."""
    names = [list(cues) for cues in rounds[0].cues]
    tables = [np.vstack([np.column_stack([*r.cues[k].values()]) for r in rounds]) for k in (0, 1)]
    scalings = [_scaling(table) for table in tables]
    tables = [(t @ s).astype(np.float32) for t, s in zip(tables, scalings, strict=True)]
    loss = _Loss(rounds, emphasis)

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        parts = np.split(flat.reshape(-1, 3).astype(np.float32), [len(names[0])])
        opening, one, other = np.vstack([t @ p for t, p in zip(tables, parts, strict=True)]).T
        gate = expit(opening)
        value, slope = loss(gate * one + (1 - gate) * other)
        slopes = slope * np.stack([gate * (1 - gate) * (one - other), gate, 1 - gate])
        slopes = np.split(slopes.astype(np.float32), [len(tables[0])], axis=1)
        gradient = np.vstack([(s @ t).T for t, s in zip(tables, slopes, strict=True)])
        return value + ridge * flat @ flat, gradient.ravel() + 2 * ridge * flat

    start = np.random.default_rng(0).normal(0, 0.05, 3 * sum(map(len, names)))
    best = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": 250}).x
    weights = []
    for cues, scaling, part in zip(
        names, scalings, np.split(best.reshape(-1, 3), [len(names[0])]), strict=True
    ):
        part[0, 1:] -= _LEANING
        weights.append(dict(zip(cues, (scaling @ part).round(4).tolist(), strict=True)))
    return Rule(*weights)


class _Loss:
    """A class errs if it would join another texture, or if it would join none of its own."""

    def __init__(self, rounds: Sequence[Choices], emphasis: Mapping[str, float]) -> None:
        firsts = np.cumsum([0, *(len(each.stake) for each in rounds)])
        chooser = np.concatenate([r.chooser + k for r, k in zip(rounds, firsts, strict=False)])
        apart = [np.arange(len(r.same)) >= len(r.cues[0]["constant"]) for r in rounds]
        order = np.argsort(np.concatenate(apart), kind="stable")
        same = np.concatenate([each.same for each in rounds])[order]
        self.chooser = chooser[order]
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


def _scaling(table: np.ndarray) -> np.ndarray:
    """The matrix that gives each cue a mean of 0 and a spread of 1. The first is the constant."""
    spread = np.r_[1, table[:, 1:].std(axis=0) + 1e-6]
    scaling = np.diag(1 / spread)
    scaling[0, 1:] = -(table.mean(axis=0) / spread)[1:]
    return scaling
