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
"""How many there are at first, or twice the classes that are asked for and 8 more."""
_KMEANS_PIXELS = 3000
_UNKNOWN_NOISE, _UNKNOWN_EXTENT = 15, 0.25
"""An unknown tone is this far from all: in sigmas of the noise, and as a share of their extent."""
_RELIEF_WEIGHT = 1.5
"""Of relief against the lightness itself."""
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
    weights = [*whitener[0], _RELIEF_WEIGHT * whitener[0, 0], _ROUGHNESS_WEIGHT]
    metric = np.diag(weights).astype(np.float32)
    metric[:-2, :-2] = whitener.T
    points = sample.values @ metric
    centres = kmeans(points[:: len(points) // _KMEANS_PIXELS + 1], max(_SLICES, 2 * fewest + 8))
    centres = centres[np.unique(nearest(points, centres))]
    return Tones(metric, centres, np.arange(len(centres)))


def fit_tones(
    sample: ToneSample, normalisation: Normalisation, stop: Stop
) -> FoundTones:
    slices = slice_tones(sample, normalisation, stop.fewest)
    statistics, owner, risk = merge(ToneStatistics.of(sample, slices.metric, slices.centres)[0], stop)
    extent = np.linalg.norm(np.ptp(slices.centres, axis=0))
    reach = float(max(_UNKNOWN_NOISE, _UNKNOWN_EXTENT * extent))
    return FoundTones(Tones(slices.metric, slices.centres, owner, reach), statistics, risk)
