"""Gaussian models of classes, kept as sums so that they can be merged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from gabor_legion.arrays.jit import kernel

_COVARIANCE_SAMPLE = 1000
"""A covariance is taken from at most this many cells."""


class Regularisation(NamedTuple):
    """What makes a model wider than its own cells would say, since they are a small sample."""

    prior: float = 1000
    """The weight, in cells, of the pooled covariance in each model's own."""
    noise: np.ndarray | float = 0.01
    """Added to every variance."""
    tails: float = 20
    """The degrees of freedom of the Student distribution, which forgives the odd texton."""


@dataclass(frozen=True)
class Gaussians:
    """One row for each model. All float32."""

    count: np.ndarray
    mean: np.ndarray
    scatter: np.ndarray
    """The sum of (x - mean)(x - mean)^T. Raw sums would lose a flat area's spread to rounding."""

    @classmethod
    def fit(cls, vectors: np.ndarray, classes: np.ndarray) -> Self:
        """From textons (rows, columns, entries) and each cell's class from 0, or -1 for none."""
        vectors, cells = np.ascontiguousarray(vectors).reshape(classes.size, -1), members(classes)
        count = np.array([len(rows) for rows in cells], np.float32)
        mean = np.empty((len(cells), vectors.shape[1]), np.float32)
        scatter = np.empty((*mean.shape, vectors.shape[1]), np.float32)
        for model, rows in enumerate(cells):
            sample = _centred(vectors, rows, len(rows) // _COVARIANCE_SAMPLE + 1, mean[model])
            scatter[model] = sample.T @ sample * (len(rows) / len(sample))
        return cls(count, mean, scatter)

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate(each) for each in zip(*(p._parts for p in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.count)

    def __getitem__(self, models: np.ndarray) -> Self:
        return type(self)(*(each[models] for each in self._parts))

    def merged(self, into: np.ndarray) -> Self:
        """Model k becomes a part of model `into[k]`."""
        count = add_rows(self.count, into)
        mean = add_rows(self.count[:, None] * self.mean, into) / count[:, None]
        offsets = (self.mean - mean[into]) * np.sqrt(self.count)[:, None]
        scatter = add_rows(self.scatter + offsets[:, :, None] * offsets[:, None], into)
        return type(self)(count, mean, scatter)

    @cached_property
    def variance(self) -> np.ndarray:
        return np.diagonal(self.scatter, axis1=1, axis2=2) / self.count[:, None]

    @cached_property
    def pooled(self) -> np.ndarray:
        """The covariance within the models, all together."""
        return self.scatter.sum(axis=0) / self.count.sum()

    def covariance(self, prior: float) -> np.ndarray:
        """Each model's own, drawn towards the pooled one as far as its cells are few."""
        weight = (self.count + prior)[:, None, None]
        return (self.scatter + prior * self.pooled) / weight

    def whitener(self, floor: np.ndarray | float) -> np.ndarray:
        """For the pooled covariance, to which `floor` adds variance."""
        return whiten(self.pooled[None], floor)[0][0]

    def distances(self, vectors: np.ndarray, whitener: np.ndarray) -> np.ndarray:
        """The squared, whitened distance from each of the `vectors` to each model's mean."""
        points, means = vectors @ whitener.T, self.mean @ whitener.T
        lengths = np.square(points).sum(axis=1, keepdims=True) + np.square(means).sum(axis=1)
        return np.maximum(lengths - 2 * points @ means.T, 0)

    def nearest(self, vectors: np.ndarray, whitener: np.ndarray) -> np.ndarray:
        """The model with the least of the `distances`, found without whitening the vectors."""
        means = self.mean @ whitener.T
        return (vectors @ (means @ whitener).T - np.square(means).sum(axis=1) / 2).argmax(axis=-1)

    def costs(
        self, vectors: np.ndarray, rows: np.ndarray, ends: np.ndarray, widening: Regularisation
    ) -> np.ndarray:
        """The negative log-likelihood of some `rows`. Model k has `rows[ends[k]:ends[k + 1]]`."""
        counts = np.diff(ends)
        used = np.flatnonzero(counts)
        whiteners, log_spreads = whiten(self.covariance(widening.prior)[used], widening.noise)
        distances = np.empty(len(rows), np.float32)
        for model, whitener in zip(used.tolist(), whiteners, strict=True):
            own = slice(ends[model], ends[model + 1])
            white = vectors.take(rows[own], axis=0) @ whitener.T
            _squared_distances(white, whitener @ self.mean[model], distances[own])
        exponent = (widening.tails + vectors.shape[1]) / 2
        return exponent * np.log(widening.tails + distances) + log_spreads.repeat(counts[used])

    @property
    def _parts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.count, self.mean, self.scatter


def members(classes: np.ndarray) -> list[np.ndarray]:
    """The raster indices of each class's cells, in order."""
    order = np.argsort(classes.ravel().astype(np.int16), kind="stable")
    ends = np.cumsum(np.bincount(classes.ravel() + 1)).tolist()
    return [order[start:stop] for start, stop in pairwise(ends)]


def add_rows(array: np.ndarray, into: np.ndarray, count: int = 0) -> np.ndarray:
    """Sum the rows that go `into` the same place, of which there are at least `count`."""
    sums = np.zeros((max(into.max(initial=-1) + 1, count), *array.shape[1:]), np.float32)
    if array.size:
        rows = np.ascontiguousarray(array, np.float32).reshape(len(array), -1)
        _add_rows(rows, into.astype(np.intp), sums.reshape(len(sums), -1))
    return sums


def whiten(covariances: np.ndarray, floor: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """For each C + diag(floor), a W with W C W^T = I, and half the logarithm of its determinant."""
    whiteners = np.zeros(covariances.shape, np.float32)
    floors = np.full(covariances.shape[1], floor, np.float32)
    _inverse_cholesky(np.ascontiguousarray(covariances, np.float32), floors, whiteners)
    return whiteners, -np.log(np.diagonal(whiteners, axis1=1, axis2=2)).sum(axis=1)


@kernel
def _centred(vectors: np.ndarray, rows: np.ndarray, step: int, mean: np.ndarray) -> np.ndarray:
    """Every `step`th of these rows, less the mean of all, which is written to `mean`."""
    own, total = np.empty((rows[::step].size, mean.size), np.float32), np.zeros(mean.size)
    for row in rows:
        for k in range(mean.size):
            total[k] += vectors[row, k]
    for k in range(mean.size):
        mean[k] = total[k] / rows.size
    for place in range(len(own)):
        source, target = vectors[rows[place * step]], own[place]
        for k in range(mean.size):
            target[k] = source[k] - mean[k]
    return own


@kernel
def _squared_distances(points: np.ndarray, centre: np.ndarray, distances: np.ndarray) -> None:
    for row in range(len(points)):
        total = np.float32(0)
        for k in range(centre.size):
            total += (points[row, k] - centre[k]) * (points[row, k] - centre[k])
        distances[row] = total


@kernel
def _add_rows(rows: np.ndarray, into: np.ndarray, sums: np.ndarray) -> None:
    for row in range(into.size):
        source, target = rows[row], sums[into[row]]
        for k in range(source.size):
            target[k] += source[k]


@kernel
def _inverse_cholesky(covariances: np.ndarray, floor: np.ndarray, whiteners: np.ndarray) -> None:
    """Gaussian elimination, which tolerates the rounding of a flat area's covariance.

    With C = U^T U, the same row operations turn C into U and the identity into W. U is upper and W
    lower triangular, so one matrix holds their sum. np.linalg has no triangular inverse, and its
    general one adds over a tenth to an image's time.
    """
    size = floor.size
    both, row = np.zeros((size + 3, size), np.float32), np.empty(size, np.float32)
    for model in range(len(covariances)):
        both.fill(0)
        for i in range(size):
            for k in range(size):
                row[k] = covariances[model, i, k]
            for j in range(0, i, 4):  # Rows that are not yet made hold zeros.
                a, b, c, d = both[j], both[j + 1], both[j + 2], both[j + 3]
                ai, bi, ci, di = a[i], b[i], c[i], d[i]
                for k in range(size):
                    row[k] -= ai * a[k] + bi * b[k] + ci * c[k] + di * d[k]
            pivot = np.sqrt(max(row[i], np.float32(0)) + floor[i])
            row[i], scale = 1, np.float32(1) / pivot
            for k in range(size):
                both[i, k] = row[k] * scale
                whiteners[model, i, k] = row[k] * scale * np.float32(k <= i)
            both[i, i] += pivot
