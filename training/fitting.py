"""Fit log-odds of the shipped form by L-BFGS, under a loss that suits each decision."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.optimize import minimize

from gabor_legion.classes.log_odds import Weights, hinged
from training.merges import Round

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]
"""From log-odds to the loss and its gradient."""


def fit(
    features: Mapping[str, np.ndarray], loss: Loss, *, hinges: int, ridge: float, leaning: float = 0
) -> Weights:
    """With so many `hinges` for and against. The first feature is the constant."""
    table = np.array([*features.values()], np.float32)
    centre, spread = table.mean(axis=1, dtype=float), table.std(axis=1, dtype=float) + 1e-6
    centre[0], spread[0] = 0, 1
    table = ((table - centre[:, None]) / spread[:, None]).astype(np.float32)
    signs = np.float32([1, -1]).repeat(hinges)[:, None]

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        sums = flat.reshape(-1, len(table)).astype(np.float32) @ table
        value, slope = loss(hinged(sums))
        sums[0], sums[1:] = 1, signs * (1 + sums[1:] / np.sqrt(sums[1:] ** 2 + 1)) / 2
        gradient = (sums * slope.astype(np.float32)) @ table.T
        return value + ridge * flat @ flat, gradient.ravel() + 2 * ridge * flat

    start = np.random.default_rng(0).normal(0, 0.05, (1 + 2 * hinges) * len(table))
    best = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": 250}).x
    weights = best.reshape(-1, len(table)) / spread
    weights[:, 0] -= weights @ centre
    weights[0, 0] += leaning
    return dict(zip(features, weights.T.round(3).tolist(), strict=True))


def logistic_loss(targets: np.ndarray, weights: np.ndarray) -> Loss:
    """Cross-entropy with targets from 0 to 1."""
    weights = weights / weights.sum()

    def loss(odds: np.ndarray) -> tuple[float, np.ndarray]:
        value = weights @ (np.logaddexp(0, odds) - targets * odds)
        return value, weights * ((1 + np.tanh(odds / 2)) / 2 - targets)

    return loss


def merge_loss(rounds: Sequence[Round], emphasis: Mapping[str, float]) -> Loss:
    """A class errs if it would merge with another true class, or with none of its own."""
    firsts = np.cumsum([0, *(len(each.stake) for each in rounds)])
    chooser = np.concatenate([r.chooser + k for r, k in zip(rounds, firsts, strict=False)])
    same = np.concatenate([each.same for each in rounds])
    totals = Counter[str]()
    for each in rounds:
        totals[each.kind] += each.stake.sum()
    stake = np.concatenate([r.stake * emphasis[r.kind] / totals[r.kind] for r in rounds])
    stake /= stake.sum()
    # A class that is a mixture has no right answer, and counts for little.
    certainty, is_right = np.abs(2 * same - 1) ** 1.5, same >= 0.5
    is_wrong = certainty * ~is_right
    should_merge = np.zeros(len(stake))
    np.maximum.at(should_merge, chooser, certainty * is_right)

    def loss(log_odds: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(-np.clip(log_odds, -30, 30))
        wrong, right = (
            np.bincount(chooser, odds * each, len(stake)) + 1e-20 for each in (is_wrong, is_right)
        )
        value = stake @ (np.log1p(wrong) + should_merge * np.log1p(1 / right))
        pull = (stake * should_merge / (right * (1 + right)))[chooser] * is_right
        push = (stake / (1 + wrong))[chooser] * is_wrong
        return value, odds * (pull - push)

    return loss


def stacked(rounds: Sequence[Round]) -> dict[str, np.ndarray]:
    return {k: np.concatenate([each.features[k] for each in rounds]) for k in rounds[0].features}
