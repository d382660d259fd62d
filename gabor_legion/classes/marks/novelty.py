"""Which areas are unlike anything that was marked. A perceptron is sure of them all the same."""

import re

import numpy as np

from gabor_legion.arrays.grids import blur
from gabor_legion.features.context import Context

_UNITS = {r"tone 0 6": 0.9, r"tone \d 6": 0.4, r"energy \d+": 1.0, r"coherence \d+": 2.0}
"""The features that are compared, and the weights that make 1 a plain difference in each."""
_UNLIKE = 2.0
"""The distance from every prototype at which a cell is novel."""
_LEAST_SIGMA = 3
"""Cells. A border between two classes is also unlike both, but it is thinner than this."""


def novelty_weights(names: list[str]) -> tuple[list[int], np.ndarray]:
    """The indices of the features that are compared, and their weights."""
    matches = {
        index: next((unit for key, unit in _UNITS.items() if re.fullmatch(key, name)), 0)
        for index, name in enumerate(names)
    }
    columns = [index for index, unit in matches.items() if unit]
    return columns, np.array([matches[index] for index in columns], np.float32)


def novel_cells(context: Context, prototypes: np.ndarray) -> np.ndarray:
    """True in the wide areas of the grid of 4 pixels that are far from every prototype."""
    columns, units = novelty_weights(context.names)
    planes = np.array([context.coarse(context.names[k]) for k in columns]) * units[:, None, None]
    points = planes.reshape(len(planes), -1)
    least = np.full(points.shape[1], np.inf, np.float32)
    for part in np.array_split(prototypes, len(prototypes) // 64 + 1):
        distances = np.square(part).sum(axis=1)[:, None] - 2 * part @ points
        np.minimum(least, distances.min(axis=0), out=least)
    distance = np.sqrt(np.maximum(least + np.square(points).sum(axis=0), 0)).reshape(
        planes.shape[1:]
    )
    core = blur((distance > _UNLIKE).astype(np.float32), _LEAST_SIGMA) > 0.9
    # The area reaches out from its core for as long as the cells are still half as unlike.
    return (blur(core.astype(np.float32), _LEAST_SIGMA) > 0) & (distance > 0.6 * _UNLIKE)
