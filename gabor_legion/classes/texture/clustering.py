"""The textures of one block: from many seeds, labelling and merging alternate until all differ."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gabor_legion.arrays.grids import enlarge
from gabor_legion.classes.gaussians import Gaussians
from gabor_legion.classes.merging import Stop, merge
from gabor_legion.classes.numbering import relabel, renumber
from gabor_legion.classes.texture.mean_field import label_nearby
from gabor_legion.classes.texture.seeds import seed_classes
from gabor_legion.classes.texture.settings import Settings
from gabor_legion.classes.texture.statistics import TextureStatistics
from gabor_legion.features.textons import Textons

_SUBSAMPLE_FROM = 96 * 96
"""From this many cells on, one in four is enough for the opening round."""
_FINE_SEEDS_FROM = 0.15
"""Above this fineness, seeds are made of smaller squares."""
ROUND_SHARE = 0.7
"""The cells are labelled again whenever merging has left this share of the classes."""


class Textures(NamedTuple):
    """The textures that were found in an image, or in a block of it."""

    cells: np.ndarray
    """Each cell's class from 0, or -1 where it has no data."""
    statistics: TextureStatistics
    risk: float = 0
    """The expected share of the cells that were merged wrongly on the way."""


def cluster(textons: Textons, stop: Stop, settings: Settings) -> Iterator[Textures]:
    """The textures after each round. The last round is the answer."""
    vectors = textons.vectors
    seeds = seed_classes(
        vectors[..., ~textons.layout.blurred] if settings.specks else vectors,
        textons.has_data,
        at_least=2 * stop.fewest,
        fine=settings.variant.fineness > _FINE_SEEDS_FROM,
    )
    classes = _if_enough(_opening_round(textons, seeds, settings), seeds, stop)
    risk = 0.0
    while True:
        statistics = TextureStatistics.of(textons, classes, variant=settings.variant)
        yield Textures(classes, statistics, risk)
        merged, became, added = merge(statistics, stop, pause_at=int(ROUND_SHARE * len(statistics)))
        if len(merged) == len(statistics):
            return
        classes, risk = relabel(classes, became), risk + added
        classes = _if_enough(label_nearby(vectors, classes, merged.models, settings), classes, stop)


def _opening_round(textons: Textons, seeds: np.ndarray, settings: Settings) -> np.ndarray:
    """Seeds are made of squares. This bends their borders before any pair is judged."""
    roomy = (
        seeds.size >= _SUBSAMPLE_FROM and textons.has_data.all() and not settings.variant.fineness
    )
    stride = 2 if roomy else 1
    vectors = np.ascontiguousarray(textons.vectors[::stride, ::stride])
    classes = renumber(seeds[::stride, ::stride])[0]
    models = Gaussians.fit(vectors, classes)
    classes = label_nearby(vectors, classes, models, settings.coarser(stride))
    return enlarge(classes, stride)[: seeds.shape[0], : seeds.shape[1]]


def _if_enough(new: np.ndarray, old: np.ndarray, stop: Stop) -> np.ndarray:
    """The new classes, numbered without gaps, unless they are fewer than the user asked for."""
    new, used = renumber(new)
    return new if len(used) >= stop.fewest else old
