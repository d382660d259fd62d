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
from gabor_legion.classes.texture.clustering import Textures, cluster
from gabor_legion.classes.texture.settings import Settings, stop_for
from gabor_legion.classes.texture.statistics import TextureStatistics
from gabor_legion.config.schema import MOST_CLASSES
from gabor_legion.features.flat_phases import FlatPhases
from gabor_legion.features.subsample import scattered
from gabor_legion.features.textons import TextonBlock

_THINNED = 3 * MOST_CLASSES // 4
_FLAT_BLOCKS = 4


class _InBlock(NamedTuple):
    own: Textures
    seams: dict[int, np.ndarray]
    """By axis, the textons on both sides of the block's first edge, if another block is there."""


Fitted = dict[tuple[TextonBlock, Stop], _InBlock | None]
"""What blocks have found alone. A later fit that is given this does not repeat their work."""


def fit_textures(
    blocks: Sequence[TextonBlock], map: Map = map, fitted: Fitted | None = None
) -> Textures | None:
    """The textures of an image, or None if flat phases cover it all."""
    stop = stop_for(blocks[0], parts=None)
    if len(blocks) == 1:
        found = _fit_block(stop, blocks[0])
        return found.own if found else None
    if not (apart := fit_each_block(blocks, map, fitted)):
        return None
    cells, statistics, risk = apart
    statistics, became, added = merge_many(statistics, stop)
    return Textures(relabel(cells, became), statistics, risk + added)


def find_flat_phases(blocks: Sequence[TextonBlock], map: Map) -> FlatPhases | None:
    """Those of an image, judged by a few of its blocks."""
    some = [blocks[index] for index in scattered(len(blocks))[:_FLAT_BLOCKS]]
    found = [each for each in map(_flat_phases, some) if each]
    return FlatPhases.union(found) if found else None


def fit_each_block(
    blocks: Sequence[TextonBlock], map: Map, fitted: Fitted | None = None
) -> Textures | None:
    """The classes that each block finds alone, numbered on, with the seams among their borders."""
    stop = stop_for(blocks[0], parts=len(blocks))
    fitted = {} if fitted is None else fitted
    new = [block for block in blocks if (block, stop) not in fitted]
    for block, found in zip(new, map(partial(_fit_block, stop), new), strict=True):
        fitted[block, stop] = found
    cells = np.full(blocks[0].grid, -1, np.int32)
    parts: list[TextureStatistics] = []
    seams, first, risk = [], 0, 0.0
    for block in blocks:
        if (found := fitted[block, stop]) is None:
            continue
        parts.append(found.own.statistics)
        cells[block.cells] = relabel(found.own.cells, first + np.arange(len(parts[-1])))
        first, risk = first + len(parts[-1]), risk + found.own.risk / len(blocks)
        for axis, sides in found.seams.items():
            edge, along = block.cells[axis].start, block.cells[1 - axis]
            pairs = np.swapaxes(cells, 0, axis)[edge - 1 : edge + 1, along].T
            seams.append(Borders.along(pairs, sides))
    return Textures(cells, TextureStatistics.stack(parts, seams), risk) if parts else None


def merge_many(
    statistics: TextureStatistics, stop: Stop
) -> tuple[TextureStatistics, np.ndarray, float]:
    """As `merge`, but thousands of classes are first thinned out in groups, in linear time."""
    became = np.arange(len(statistics))
    thinning = stop._replace(fewest=min(stop.fewest, _THINNED), most=_THINNED)
    while len(statistics) > MOST_CLASSES:
        groups, kept = [], 0
        for first in range(0, len(statistics), MOST_CLASSES):
            rows = np.arange(first, min(first + MOST_CLASSES, len(statistics)))
            left, own, _ = merge(statistics[rows], thinning)
            groups.append(kept + own)
            kept += len(left)
        into = np.concatenate(groups)
        statistics, became = statistics.merged(into), into[became]
    statistics, into, risk = merge(statistics, stop)
    return statistics, into[became], risk


@one_blas_thread()
def _flat_phases(block: TextonBlock) -> FlatPhases | None:
    textons = block.features()
    if textons is None:
        return None
    return FlatPhases.among(textons.tone(), textons.roughness(), textons.has_data)


@one_blas_thread()
def _fit_block(stop: Stop, block: TextonBlock) -> _InBlock | None:
    textons = block.features()
    if textons is None or not textons.has_data[block.own].any():
        return None
    [(cells, statistics, risk)] = deque(cluster(textons, stop, Settings.of(block)), maxlen=1)
    if block.cells != block.seen:
        cells = renumber(cells[block.own])[0]
        statistics = TextureStatistics.of(textons, cells, block.own, variant=statistics.variant)
    seams = {
        axis: np.swapaxes(textons.vectors, axis, 1)[block.own[1 - axis], edge.start - 1 + SIDES]
        for axis, edge in enumerate(block.own)
        if edge.start
    }
    return _InBlock(Textures(cells, statistics, risk), seams)
