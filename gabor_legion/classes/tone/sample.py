"""The pixels that tone classes are fitted to, each with some of its neighbours."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from gabor_legion.arrays.sources import Map
from gabor_legion.arrays.threads import one_blas_thread
from gabor_legion.features.subsample import scattered
from gabor_legion.features.tone import ToneBlock

DISTANCES = 2, 6, 20
"""Pixels. Neighbours are looked at so far below and so far to the right."""
_FEWEST_PIXELS, _PER_CLASS, _MOST_PIXELS = 6000, 1500, 30_000
_MOST_BLOCKS = 24


class ToneSample(NamedTuple):
    values: np.ndarray
    """Each pixel's tone, shaped (pixels, entries)."""
    neighbours: np.ndarray
    """Theirs, shaped (pixels, distances, 2 directions, entries)."""
    gradient: np.ndarray
    """At the pixel and half way to its two nearest neighbours, shaped (pixels, 3)."""
    place: np.ndarray
    """The pixel's row and column."""

    @classmethod
    def of(cls, blocks: Sequence[ToneBlock], map: Map = map, classes: int = 1) -> Self:
        """Enough pixels for so many `classes`. A large image gives them from some of its blocks."""
        count = min(max(_PER_CLASS * classes, _FEWEST_PIXELS), _MOST_PIXELS)
        order, parts = scattered(len(blocks)), list[Self]()
        draw = partial(cls._of_block, math.ceil(count / min(len(blocks), _MOST_BLOCKS)))
        while order and len(parts) < _MOST_BLOCKS // 2:  # Many blocks may have no data.
            batch, order = order[:_MOST_BLOCKS], order[_MOST_BLOCKS:]
            parts += filter(None, map(draw, [blocks[index] for index in batch]))
        return cls.stack(parts)

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    @one_blas_thread()
    def _of_block(cls, count: int, block: ToneBlock) -> Self | None:
        tone = block.features()
        if tone is None:
            return None
        shape, rng = tone.plateau.shape, np.random.default_rng(0)
        picks = rng.integers(tone.plateau.size, size=min(count, tone.plateau.size))
        if tone.mask is not None:
            with_data = np.flatnonzero(tone.mask)
            picks = rng.choice(with_data, math.ceil(len(picks) * tone.mask.mean()))
        place = np.array(np.unravel_index(picks, shape))

        def ahead(distance: int) -> tuple[np.ndarray, np.ndarray]:
            """Rows and columns, shaped (pixels, 2). At the block's end they lie behind instead."""
            lengths = np.reshape(shape, (2, 1))
            moved = np.where(place + distance < lengths, place + distance, place - distance).clip(0)
            return np.c_[moved[0], place[0]], np.c_[place[1], moved[1]]

        neighbours = np.stack([tone.plateau[ahead(each)] for each in DISTANCES], axis=1)
        return cls(
            tone.values.T[tone.plateau[*place]],
            tone.values.T[neighbours],
            np.c_[tone.gradient[*place], tone.gradient[ahead(1)]],
            place.T + [axis.start for axis in block.pixels(block.cells)],
        )
