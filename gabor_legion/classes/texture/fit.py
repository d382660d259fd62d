"""Fit the textures of an image: each block finds its own, and those of all blocks are merged."""

from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gabor_legion.arrays.sources import Map
from gabor_legion.arrays.threads import one_blas_thread
from gabor_legion.classes.merging import Stop, merge
from gabor_legion.classes.numbering import relabel, renumber
from gabor_legion.classes.texture.borders import SIDES, Borders
from gabor_legion.classes.texture.clustering import cluster
from gabor_legion.classes.texture.settings import Settings, stop_for
from gabor_legion.classes.texture.statistics import TextureStatistics
from gabor_legion.config.schema import MOST_CLASSES
from gabor_legion.features.textons import TextonBlock

_THINNED = 3 * MOST_CLASSES // 4


class Textures(NamedTuple):
    """The textures that were found in one image."""

    cells: np.ndarray
    """Each cell's class from 0, or -1 where it has no data."""
    statistics: TextureStatistics


class _InBlock(NamedTuple):
    own: Textures
    seams: dict[int, np.ndarray]
    """By axis, the textons on both sides of the block's first edge, if another block is there."""


def fit_textures(blocks: Sequence[TextonBlock], map: Map = map, *, whole: bool = True) -> Textures:
    """The textures of an image, which is not the `whole` if other images share its classes."""
    stop = stop_for(blocks[0], parts=None if whole else 1)
    if len(blocks) == 1:
        found = _fit_block(stop, blocks[0])
        assert found is not None  # Normalising has refused an image without data.
        return found.own
    cells, statistics = fit_each_block(blocks, map)
    statistics, became = merge_many(statistics, stop)
    return Textures(relabel(cells, became), statistics)


def fit_each_block(blocks: Sequence[TextonBlock], map: Map) -> Textures:
    """The classes that each block finds alone, numbered on, with the seams among their borders."""
    stop = stop_for(blocks[0], parts=len(blocks))
    cells = np.full(blocks[0].grid, -1, np.int32)
    parts: list[TextureStatistics] = []
    seams, first = [], 0
    for block, found in zip(blocks, map(partial(_fit_block, stop), blocks), strict=True):
        if found is None:
            continue
        parts.append(found.own.statistics)
        cells[block.cells] = relabel(found.own.cells, first + np.arange(len(parts[-1])))
        first += len(parts[-1])
        for axis, sides in found.seams.items():
            edge, along = block.cells[axis].start, block.cells[1 - axis]
            pairs = np.swapaxes(cells, 0, axis)[edge - 1 : edge + 1, along].T
            seams.append(Borders.along(pairs, sides))
    return Textures(cells, TextureStatistics.stack(parts, seams))


def merge_many(statistics: TextureStatistics, stop: Stop) -> tuple[TextureStatistics, np.ndarray]:
    """As `merge`, but thousands of classes are first thinned out in groups, in linear time."""
    became = np.arange(len(statistics))
    thinning = stop._replace(fewest=min(stop.fewest, _THINNED), most=_THINNED)
    while len(statistics) > MOST_CLASSES:
        groups, kept = [], 0
        for first in range(0, len(statistics), MOST_CLASSES):
            rows = np.arange(first, min(first + MOST_CLASSES, len(statistics)))
            left, own = merge(statistics[rows], thinning)
            groups.append(kept + own)
            kept += len(left)
        into = np.concatenate(groups)
        statistics, became = statistics.merged(into), into[became]
    statistics, into = merge(statistics, stop)
    return statistics, into[became]


@one_blas_thread()
def _fit_block(stop: Stop, block: TextonBlock) -> _InBlock | None:
    textons = block.features()
    if textons is None:
        return None
    [(cells, statistics)] = deque(cluster(textons, stop, Settings.of(block)), maxlen=1)
    if block.cells != block.seen:
        cells = renumber(cells[block.own])[0]
        statistics = TextureStatistics.of(textons, cells, block.own, variant=statistics.variant)
    seams = {
        axis: np.swapaxes(textons.vectors, axis, 1)[block.own[1 - axis], edge.start - 1 + SIDES]
        for axis, edge in enumerate(block.own)
        if edge.start
    }
    return _InBlock(Textures(cells, statistics), seams)
