"""The features from which the merge classifier tells whether two tones are different phases.

Two slices of one phase have no valley between them and meet along soft borders. Two phases meet
along sharp ones. A rim is thin, steep, and lies between others.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gabor_legion.classes.log_odds import Features, log

if TYPE_CHECKING:
    from gabor_legion.classes.tone.statistics import ToneStatistics


def pair_features(tones: ToneStatistics, pairs: np.ndarray) -> Features:
    """Each feature's value for each pair, of which the smaller class comes first."""
    features = {"constant": np.ones(len(pairs))}
    for group in (_distances, _borders, _shapes):
        features |= group(tones, pairs)
    return features


def _distances(tones: ToneStatistics, pairs: np.ndarray) -> Features:
    """How far apart the tones are, against their own spread and against the whole image's."""
    models, (one, other) = tones.models, pairs.T
    shares = models.count / models.count.sum()
    gap = models.mean[one] - models.mean[other]
    squared = np.square(gap).sum(axis=1)
    direction = gap / np.sqrt(squared + 1e-6)[:, None]
    centred = models.mean - shares @ models.mean
    total = models.pooled + (centred.T * shares) @ centred
    covariances = models.scatter / models.count[:, None, None]
    spreads = ((direction[:, None, None] @ covariances[pairs])[:, :, 0] * direction[:, None]).sum(2)
    overall = ((direction @ total) * direction).sum(axis=1)
    size = models.mean.shape[1]
    both = covariances[pairs].mean(axis=1) + np.eye(size) * (0.5 + 1e-5 * np.trace(total))
    separation = (np.linalg.solve(both, gap[..., None])[..., 0] * gap).sum(axis=1)
    loss = squared * shares[one] * shares[other] / (shares[one] + shares[other])
    midway = (tones.midway[one, other] + 0.5) / (models.count[pairs] + 2).T
    return {
        "distance": log(squared, 0.5),
        "nearest centres": log(tones.gap[one, other] ** 2, 0.5),
        "separation": log(separation, 0.5),
        "separation of the smaller": log(squared / (spreads[:, 0] + 0.5), 0.5),
        "separation of the larger": log(squared / (spreads[:, 1] + 0.5), 0.5),
        "distance against the whole": log(squared / (overall + 0.5), 0.02),
        "lost variance": log(loss / (np.trace(total) + 0.1), 1e-4),
        "lost against the within": log(loss / (np.trace(models.pooled) + 0.1), 0.01),
        "whole spread": np.full(len(pairs), log(np.trace(total), 0.5)),
        "chroma gap": log(np.square(gap[:, 1:-2]).sum(axis=1), 0.5),
        "has chroma": np.full(len(pairs), float(size > 3)),
        "relief gap": log(gap[:, -2] ** 2 / (squared + 0.5), 0.02),
        "roughness gap": log(gap[:, -1] ** 2, 0.1),
        "valley of the smaller": np.log(midway[0]),
        "valley of the larger": np.log(midway[1]),
    }


def _borders(tones: ToneStatistics, pairs: np.ndarray) -> Features:
    """Whether the two touch, and how sharply."""
    one, other = pairs.T
    features = {}
    for name, contacts in zip(("near", "middle", "far"), tones.contacts, strict=True):
        totals, between = contacts.sum(axis=1), contacts[one, other]
        outer = totals - np.diag(contacts)
        features[f"{name} mixing"] = log(
            (between + 0.5) / (totals[one] * totals[other] / totals.sum() + 0.5), 0.01
        )
        if name != "far":
            features[f"{name} border share"] = (between + 0.2) / (outer[one] + 1)
    length = tones.contacts[0, one, other]
    inner = (tones.gradient / tones.count)[pairs]
    # A border that is seldom seen is taken to be like the classes' insides.
    edge = (tones.edges[one, other] + 2 * inner.mean(axis=1)) / (length + 2)
    distance = np.log(np.linalg.norm(np.subtract(*tones.models.mean[pairs.T]), axis=1) + 0.3)
    jump = (tones.jumps[one, other] + 2 * distance) / (length + 2)
    return features | {
        "edge": edge,
        "edge against the insides": edge - inner.max(axis=1),
        "jump against the distance": jump - distance,
    }


def _shapes(tones: ToneStatistics, pairs: np.ndarray) -> Features:
    """How large, how thin and how flat each of the two is."""
    inside = np.diagonal(tones.contacts, axis1=1, axis2=2) / tones.contacts.sum(axis=2).clip(1)
    each = {
        "share": np.log(tones.count / tones.count.sum() + 1e-3),
        "thinness": log(1 - inside[0], 0.02),
        "fragmentation": log(1 - inside[1], 0.05),
        "gradient": tones.gradient / tones.count,
    }
    return {
        f"{name} of the {which}": values[pairs[:, column]]
        for name, values in each.items()
        for column, which in enumerate(("smaller", "larger"))
    }
