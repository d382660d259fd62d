"""Fit tone classes: k-means cuts the tones into many slices, which merge until all differ."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gabor_legion.classes.kmeans import kmeans, nearest
from gabor_legion.classes.merging import Stop, merge
from gabor_legion.classes.tone.sample import ToneSample
from gabor_legion.classes.tone.statistics import ToneStatistics
from gabor_legion.features.normalisation import Normalisation

_SLICES = 20
"""How many there are at first, or 10 more than the classes that are asked for."""
_KMEANS_PIXELS = 3000
_RELIEF_WEIGHT = 1.5
"""Of relief against the lightness, in a grey image. It is shared out over more channels."""
_DRIFT_FLOOR = 0.02
"""Added to the variance of the drift, in units of the noise's."""
_RIM_SHARE, _RIM_INSIDE = 0.02, 0.5
"""A rim covers less of the image, and fewer of its pixels have it 2 pixels away too."""
_RIM_DETOUR = 1.2
"""The way from one tone to another is at most this much longer by way of a mixture of the two."""
_TWIN_SHARE, _TWIN_GAP = 0.03, 2.0
"""A twin covers less of the image, and its tone is within so many sigmas of a larger class's."""
_ROUGHNESS_WEIGHT = 3.0
"""A factor of e in roughness counts as this many sigmas of the noise."""


@dataclass(frozen=True)
class Tones:
    """Classes of tone. Each is one or more slices, so a shaded phase can still be one class."""

    metric: np.ndarray
    """The matrix that turns a row of tones into units of the noise."""
    centres: np.ndarray
    """The slices' centres in those units."""
    owner: np.ndarray
    """Each slice's class, from 0."""

    def __len__(self) -> int:
        return int(self.owner.max()) + 1


class FoundTones(NamedTuple):
    tones: Tones
    statistics: ToneStatistics
    risk: float
    """The expected share of the pixels that were merged wrongly on the way."""


def slice_tones(sample: ToneSample, normalisation: Normalisation, fewest: int) -> Tones:
    """Each slice as a class of its own."""
    whitener = normalisation.noise_whitener()
    relief = _RELIEF_WEIGHT * whitener[0, 0] / len(whitener)
    weights = [*whitener[0], relief, _ROUGHNESS_WEIGHT]
    metric = np.diag(weights).astype(np.float32)
    metric[:-2, :-2] = whitener.T
    if (
        len(whitener) == 3
    ):  # Of many bands, most drift by nothing but noise, which would be stretched.
        metric[:-2, :-2] @= _drift_whitener(sample, whitener)
    points = sample.values @ metric
    centres = kmeans(points[:: len(points) // _KMEANS_PIXELS + 1], max(_SLICES, fewest + 10))
    centres = centres[np.unique(nearest(points, centres))]
    return Tones(metric, centres, np.arange(len(centres)))


def _drift_whitener(sample: ToneSample, whitener: np.ndarray) -> np.ndarray:
    """Shrinks the directions in which tone drifts within a phase, such as that of shading."""
    steps = (sample.neighbours[:, 1] - sample.values[:, None])[..., :-2].reshape(-1, len(whitener))
    steps = kept = steps @ whitener.T
    for _ in range(3):  # The largest steps cross borders, so they are left out.
        variances, axes = np.linalg.eigh(
            kept.T @ kept / len(kept) + _DRIFT_FLOOR * np.eye(len(whitener))
        )
        lengths = np.square(steps @ axes / np.sqrt(variances)).sum(axis=1)
        kept = steps[lengths <= np.quantile(lengths, 0.6)]
    return axes * (np.exp(np.log(variances).mean()) / variances) ** 0.5 @ axes.T


def fit_tones(sample: ToneSample, normalisation: Normalisation, stop: Stop) -> FoundTones:
    slices = slice_tones(sample, normalisation, stop.fewest)
    metric, centres = slices.metric, slices.centres
    while True:
        statistics, owner, risk = merge(ToneStatistics.of(sample, metric, centres)[0], stop)
        kept = ~np.isin(owner, _rims(statistics))
        if kept.all() or kept.sum() < stop.fewest:
            break
        centres, owner = centres[kept], owner[kept]
        # Rims must not use up a count that was asked for. If they did, the rest merge again.
        if len(np.unique(owner)) >= stop.fewest:
            break
    if len(np.unique(joined := _twins_joined(statistics)[owner])) >= stop.fewest:
        owner = joined
    tones = Tones(metric, centres, np.unique(owner, return_inverse=True)[1])
    if len(tones) < len(statistics):
        statistics = ToneStatistics.of(sample, metric, centres)[0].merged(tones.owner)
    return FoundTones(tones, statistics, risk)


def _twins_joined(statistics: ToneStatistics) -> np.ndarray:
    """What each class becomes. A twin differs only in relief, which a strong edge has lent it."""
    means, count = statistics.models.mean[:, :-2], statistics.count
    large = np.flatnonzero(count >= min(_TWIN_SHARE * count.sum(), count.max()))
    apart = np.linalg.norm(means[:, None] - means[large], axis=2)
    return np.where(apart.min(axis=1) < _TWIN_GAP, large[apart.argmin(axis=1)], range(len(count)))


def _rims(statistics: ToneStatistics) -> np.ndarray:
    """The small, thin classes whose tone is a mixture of two larger ones'."""
    means, count, near = statistics.models.mean[:, :-2], statistics.count, statistics.contacts[0]
    thin = (count < _RIM_SHARE * count.sum()) & (np.diag(near) < _RIM_INSIDE * near.sum(axis=1))
    apart = np.linalg.norm(means[:, None] - means, axis=2)
    direct = apart[np.ix_(~thin, ~thin)]
    by_way_of = (apart[k, ~thin][:, None] + apart[k, ~thin] for k in np.flatnonzero(thin))
    return np.flatnonzero(thin)[[np.any(each < _RIM_DETOUR * direct) for each in by_way_of]]
