"""A 95% confidence interval for a proportion, from a stratified sample.

The usual estimate plus or minus 1.96 standard errors fails for a rare class: where a large
stratum has no point of it, that stratum's variance is taken as zero. A score interval instead
keeps every value that a test would not reject, with the variance that this value implies. For one
stratum it is Wilson's interval with a continuity correction.
"""

import numpy as np

Z = 1.959964
"""The 97.5% point of the normal distribution."""
_LOG_PULLS = -10.0, 40.0
"""The range that is searched for the logarithm of the Lagrange multiplier."""
_HALVINGS = 32


def score_interval(
    weights: np.ndarray, hits: np.ndarray, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The bounds of `hits / points @ weights`. The strata lie along the last axis of each."""
    lowest = _lower_bound(weights, np.stack([hits, points - hits]), points)
    return lowest[0], weights.sum() - lowest[1]


def _lower_bound(weights: np.ndarray, hits: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The least proportion that the score test accepts, found by bisection."""
    observed, steps = hits / points @ weights, weights / points
    accepted, rejected = (np.full(observed.shape, end) for end in _LOG_PULLS)
    for _ in range(_HALVINGS):
        middle = (accepted + rejected) / 2
        rates = _likeliest_rates(weights, hits, points, np.exp(middle))
        variances = weights * steps * rates * (1 - rates)
        variance = variances.sum(axis=-1)
        # Half of what one point adds, in the strata from which the variance comes.
        correction = np.vecdot(variances, steps) / np.maximum(2 * variance, np.finfo(float).tiny)
        fits = observed - rates @ weights <= correction + Z * np.sqrt(variance) + 1e-12
        accepted, rejected = np.where(fits, middle, accepted), np.where(fits, rejected, middle)
    return _likeliest_rates(weights, hits, points, np.exp(accepted)) @ weights


def _likeliest_rates(
    weights: np.ndarray, hits: np.ndarray, points: np.ndarray, pull: np.ndarray
) -> np.ndarray:
    """The strata's rates p that best explain the hits, while their weighted sum is pulled down.

    They solve hits / p - (points - hits) / (1 - p) = pull * weight, a quadratic equation.
    """
    force = pull[..., None] * weights
    root = np.sqrt((points - force) ** 2 + 4 * force * (points - hits))
    return np.minimum(2 * hits / (points + force + root), 1)
