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
_UNKNOWN_NOISE, _UNKNOWN_EXTENT = 15, 0.25
"""An unknown tone is this far from all: in sigmas of the noise, and as a share of their extent."""
_RELIEF_WEIGHT = 1.5
"""Of relief against the lightness, in a grey image. It is shared out over more channels."""
_DRIFT_FLOOR = 0.02
"""Added to the variance of the drift, in units of the noise's."""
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
    reach: float | None = None
    """A tone further than this from every centre is unknown."""

    def __len__(self) -> int:
        return int(self.owner.max()) + 1

    def classes(self, values: np.ndarray) -> np.ndarray:
        """The class of each row of tones."""
        return self.owner[nearest(values @ self.metric, self.centres)]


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
    statistics, owner, risk = merge(
        ToneStatistics.of(sample, slices.metric, slices.centres)[0], stop
    )
    extent = np.linalg.norm(np.ptp(slices.centres, axis=0))
    reach = float(max(_UNKNOWN_NOISE, _UNKNOWN_EXTENT * extent))
    return FoundTones(Tones(slices.metric, slices.centres, owner, reach), statistics, risk)
