"""Pairs of classes side by side, with the quantities that several features are made of."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from gabor_legion.classes.gaussians import Regularisation, whiten

if TYPE_CHECKING:
    from gabor_legion.classes.texture.statistics import TextureStatistics

_DRIFT = 0.05
"""Added to every variance: no texture is the same all over an image."""
_SHADING = 1.0
"""Added to the variance of the lightness instead, which uneven lighting moves far."""
_NEAREST = 2
"""Each class is compared with those it touches, and with this many of the likest others."""


@dataclass(frozen=True)
class Pairs:
    """One row for each pair. The pairs that touch come first, in the order of their borders."""

    textures: TextureStatistics
    pairs: np.ndarray
    whitener: np.ndarray
    distances: np.ndarray
    """The squared, whitened distance between the means of all classes."""

    @classmethod
    def of(cls, textures: TextureStatistics, pairs: np.ndarray | None = None) -> Self:
        """Without `pairs`, those that might merge."""
        whitener = textures.models.whitener(_floor(textures))
        distances = textures.models.distances(textures.models.mean, whitener)
        if pairs is None:
            pairs = np.concatenate([textures.borders.pairs, _likest(distances, textures)])
        smaller_first = np.argsort(textures.models.count[pairs], axis=1, kind="stable")
        pairs = np.take_along_axis(pairs, smaller_first, axis=1)
        return cls(textures, pairs, whitener, distances)

    @property
    def touching(self) -> slice:
        return slice(0, len(self.textures.borders.pairs))

    def between(self, table: np.ndarray) -> np.ndarray:
        """Each pair's entry in a table of all classes against all."""
        return table[self.pairs[:, 0], self.pairs[:, 1]]

    def difference(self, values: np.ndarray) -> np.ndarray:
        """The smaller class's values less the larger's."""
        return values[self.pairs[:, 0]] - values[self.pairs[:, 1]]

    def usual(self, table: np.ndarray) -> np.ndarray:
        """How far the pair's classes are from the rest of the image, in a table of distances."""
        count = self.textures.models.count
        return (table @ count / (count.sum() - count + 1))[self.pairs].mean(axis=1)

    @cached_property
    def gap(self) -> np.ndarray:
        return self.difference(self.textures.models.mean)

    @cached_property
    def variance(self) -> np.ndarray:
        """The mean of the two classes' variances of each entry."""
        return self.textures.models.variance[self.pairs].mean(axis=1)

    @cached_property
    def unevenness(self) -> np.ndarray:
        return self.textures.unevenness[self.pairs].mean(axis=1)

    @cached_property
    def perimeter(self) -> np.ndarray:
        """Of each class. The root of its area stands for what lies on the image's edge."""
        borders, count = self.textures.borders, self.textures.models.count
        inner = np.bincount(borders.pairs.ravel(), borders.length.repeat(2), len(count))
        return inner + np.sqrt(count)

    def covariance_gap(self) -> np.ndarray:
        """The lesser Kullback-Leibler divergence of each pair's Gaussians, had they one mean."""
        models, floor = self.textures.models, _floor(self.textures)
        covariances = models.covariance(Regularisation().prior)
        whiteners, spreads = whiten(covariances, floor)
        precisions = (whiteners.mT @ whiteners).reshape(len(models), -1)
        traces = precisions @ (covariances + np.diag(floor)).reshape(len(models), -1).T
        divergences = (traces - len(floor)) / 2 + spreads[:, None] - spreads
        return self.between(np.minimum(divergences, divergences.T))


def _floor(textures: TextureStatistics) -> np.ndarray:
    floor = np.full(textures.layout.size, _DRIFT, np.float32)
    floor[textures.layout.lightness] = _SHADING
    return floor


def _likest(distances: np.ndarray, textures: TextureStatistics) -> np.ndarray:
    """The pairs of a class and one of its likest, among those that it does not touch."""
    one, other = textures.borders.pairs.T
    distances = distances + np.diag(np.full(len(distances), np.inf, np.float32))
    distances[one, other] = distances[other, one] = np.inf
    chosen = np.zeros(distances.shape, bool)
    np.put_along_axis(
        chosen, np.argpartition(distances, _NEAREST - 1, axis=1)[:, :_NEAREST], True, axis=1
    )
    return np.argwhere(np.triu(chosen | chosen.T) & np.isfinite(distances))
