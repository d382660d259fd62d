"""Small oscillator networks whose right groups are known."""

import numpy as np

from gabor_legion.legion import Links
from gabor_legion.legion.network import pairs


def links_of(picture, neighbours=4):
    """Equal neighbours are linked, and 0 is not stimulated."""
    picture = np.asarray(picture)
    strength = np.zeros((neighbours // 2, *picture.shape), bool)
    for linked, (here, there) in zip(strength, pairs(neighbours), strict=True):
        linked[here] = picture[here] == picture[there]
    return Links(strength, picture > 0)


def blocks(rows, columns, side=6):
    """Squares numbered from 1 in raster order."""
    return np.kron(np.arange(rows * columns).reshape(rows, columns) + 1, np.ones((side, side), int))
