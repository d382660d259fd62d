"""Which areas are unlike anything that was marked. A perceptron is sure of them all the same."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gabor_legion.arrays.grids import blur
from gabor_legion.classes.kmeans import kmeans
from gabor_legion.features.context import Context

_UNITS = {r"tone 0 6": 0.9, r"tone \d 6": 0.4, r"energy \d+": 1.0, r"coherence \d+": 2.0}
"""The features that are compared, and the weights that make 1 a plain difference in each."""
_PROTOTYPES, _PIXELS = 24, 512
"""For each class: how many prototypes, from how many of its marked pixels."""
_UNLIKE = 2.0
"""The distance from every prototype at which a cell is novel, if the marks are strokes."""
_DENSE_FACTOR, _LEAST_UNLIKE = 2.2, 0.7
"""Marks that cover their images show a class's whole variety. The distance is then this many
times the one within which 95% of the class lies, but no less than the second figure."""
_LEAST_SIGMA = 3
"""Cells. A border between two classes is also unlike both, but it is thinner than this."""


@dataclass(frozen=True)
class Novelty:
    prototypes: np.ndarray
    """Typical marked pixels, in the weighted features."""
    limits: np.ndarray
    """How far from each prototype a cell is still like it."""

    @classmethod
    def of(
        cls, classes: Sequence[np.ndarray], names: list[str], *, flat: bool, dense: bool
    ) -> Self:
        """From the features of each class's marked pixels."""
        columns, units = compared_features(names)
        prototypes, limits = [], []
        for rows in classes:
            points = rows[:: len(rows) // _PIXELS + 1, columns] * units
            prototypes.append(kmeans(points, _PROTOTYPES))
            spread = np.quantile(_distances(points.T, prototypes[-1], np.ones(1)), 0.95)
            # A flat phase's energies are those of its edges, which vary with its parts' sizes.
            limit = _DENSE_FACTOR * spread if dense and not flat else _UNLIKE
            limits.append(np.full(len(prototypes[-1]), np.clip(limit, _LEAST_UNLIKE, _UNLIKE)))
        return cls(np.concatenate(prototypes), np.concatenate(limits).astype(np.float32))

    def cells(self, context: Context) -> np.ndarray:
        """True in the wide areas of the grid of 4 pixels that are far from every prototype."""
        columns, units = compared_features(context.names)
        planes = np.array([context.plane(context.names[k]) for k in columns]) * units[:, None, None]
        points = planes.reshape(len(planes), -1)
        parts = np.array_split(np.arange(len(self.limits)), len(self.limits) // 64 + 1)
        distance = np.min(
            [_distances(points, self.prototypes[p], self.limits[p]) for p in parts], axis=0
        )
        distance = distance.reshape(planes.shape[1:])
        core = blur((distance > 1).astype(np.float32), _LEAST_SIGMA) > 0.9
        # The area reaches out from its core for as long as the cells are still half as unlike.
        return (blur(core.astype(np.float32), _LEAST_SIGMA) > 0) & (distance > 0.6)


def compared_features(names: list[str]) -> tuple[list[int], np.ndarray]:
    """The indices of the features that are compared, and their weights."""
    matches = {
        index: next((unit for key, unit in _UNITS.items() if re.fullmatch(key, name)), 0)
        for index, name in enumerate(names)
    }
    columns = [index for index, unit in matches.items() if unit]
    return columns, np.array([matches[index] for index in columns], np.float32)


def _distances(points: np.ndarray, prototypes: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """From each column of `points` to the nearest prototype, in units of that one's limit."""
    squares = np.square(prototypes).sum(axis=1)[:, None] - 2 * prototypes @ points
    squares += np.square(points).sum(axis=0)
    return np.sqrt((squares / np.square(limits)[:, None]).min(axis=0).clip(0))
